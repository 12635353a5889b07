"""The far end of a simulated UART: bytes to pin levels and back, one level for each cycle."""

import math
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from thresyn.hdl.link.uart import BITS_A_BYTE

Waveform = NDArray[np.uint8]


class Pins(Protocol):
    """A simulated chip, seen only through its two UART pins."""

    busy: bool
    """False only if it is known to be waiting for a frame."""

    def run(self, rx: Waveform) -> Waveform: ...


class Wire:
    """Talks to `pins` at `cycles_a_bit`, which need not be whole nor match the chip's own."""

    def __init__(self, pins: Pins, cycles_a_bit: float) -> None:
        self.pins, self.cycles_a_bit = pins, cycles_a_bit
        self._bits: Waveform = np.empty(0, np.uint8)
        self._phase = 0.0
        """How much of the first waiting bit has been sent."""
        self._heard: Waveform = np.ones(1, np.uint8)
        """The end of the send pin's record, from just before any byte that is not yet whole."""
        self._quiet = 0
        """Cycles since either end last did anything."""

    @property
    def waiting(self) -> int:
        """Bytes not yet sent."""
        return -(-len(self._bits) // BITS_A_BYTE)

    @property
    def at_rest(self) -> bool:
        """Whether nothing will happen until more is sent, so that time may be skipped."""
        return self._quiet > 4 * BITS_A_BYTE * self.cycles_a_bit

    def send(self, data: bytes) -> None:
        framed = np.ones((len(data), BITS_A_BYTE), np.uint8)
        framed[:, 0] = 0
        framed[:, 1:9] = np.unpackbits(np.frombuffer(data, np.uint8)[:, None], 1, bitorder="little")
        self._bits = np.concatenate([self._bits, framed.ravel()])
        if data:
            self._quiet = 0

    def run(self, cycles: int) -> bytes:
        """Advance by `cycles`, and return the bytes that arrived."""
        places = (self._phase + np.arange(cycles) / self.cycles_a_bit).astype(int)
        rx = np.append(self._bits[: places[-1] + 1], np.uint8(1)).take(places, mode="clip")
        self._phase, done = math.modf(self._phase + cycles / self.cycles_a_bit)
        active, self._bits = len(self._bits) > 0, self._bits[int(done) :]
        if not len(self._bits):
            self._phase = 0.0
        # Work that has only just ended may have left a reply on its way to the pin.
        was_busy, tx = self.pins.busy, self.pins.run(rx)
        active = active or was_busy or self.pins.busy or not tx.all()
        self._quiet = 0 if active else self._quiet + cycles
        return self._decode(np.concatenate([self._heard, tx]))

    def _decode(self, line: Waveform) -> bytes:
        # Cycles from a byte's falling edge to the middle of each later bit.
        samples = np.rint((np.arange(1, BITS_A_BYTE) + 0.5) * self.cycles_a_bit - 0.5).astype(int)
        starts, free = [], 0
        for edge in (np.flatnonzero(line[:-1] > line[1:]) + 1).tolist():
            if edge > free:
                if edge + samples[-1] >= len(line):
                    self._heard = line[edge - 1 :]
                    break
                starts.append(edge)
                free = edge + int(samples[-1])
        else:
            self._heard = line[-1:]
        bits = line[np.array(starts, int)[:, None] + samples[:8]]
        return np.packbits(bits, axis=1, bitorder="little").tobytes()
