"""A serial port in simulated time, with a USB bridge's latency and a bad cable's faults."""

import math
from collections import deque

import numpy as np

from thresyn.hdl.link.uart import BITS_A_BYTE
from thresyn.sim.wire import Wire

FAULTS = ("drop", "flip", "repeat", "insert")
LONGEST_SLICE = 8192
"""The most cycles that run between looks at what has arrived."""


class SimulatedPort:
    """Stands in for a pyserial port. Time passes only while the host waits in `read`.

    `latency` is added to each round trip. Each byte, in either direction, suffers one of `FAULTS`
    with probability `fault_rate`. Above `most_baud`, the bridge garbles one byte in ten.
    """

    def __init__(
        self,
        wire: Wire,
        clock_hz: float,
        *,
        latency: float = 0.0,
        timeout: float = 0.02,
        fault_rate: float = 0.0,
        most_baud: float = math.inf,
        seed: int = 0,
    ) -> None:
        self.wire, self.clock_hz, self.latency, self.timeout = wire, clock_hz, latency, timeout
        self.fault_rate, self.faults = fault_rate, dict.fromkeys(FAULTS, 0)
        self.most_baud, self._rng = most_baud, np.random.default_rng(seed)
        self._now = 0.0
        self._travelling: deque[tuple[float, bytes]] = deque()
        self._arrived = bytearray()

    def clock(self) -> float:
        return self._now

    @property
    def baudrate(self) -> int:
        return round(self.clock_hz / self.wire.cycles_a_bit)

    @baudrate.setter
    def baudrate(self, baud: int) -> None:
        self.wire.cycles_a_bit = self.clock_hz / baud

    @property
    def in_waiting(self) -> int:
        while self._travelling and self._travelling[0][0] <= self._now:
            self._arrived += self._travelling.popleft()[1]
        return len(self._arrived)

    def write(self, data: bytes) -> int:
        self.wire.send(self._damage(data))
        return len(data)

    def read(self, size: int) -> bytes:
        deadline = self._now + self.timeout
        while self.in_waiting < size and self._now < deadline:
            if self.wire.at_rest:
                self._now = min(deadline, self._travelling[0][0] if self._travelling else deadline)
                continue
            cycles = min(LONGEST_SLICE, int(16 * BITS_A_BYTE * self.wire.cycles_a_bit))
            data = self.wire.run(cycles)
            self._now += cycles / self.clock_hz
            if data:
                self._travelling.append((self._now + self.latency, self._damage(data)))
        data, self._arrived = bytes(self._arrived[:size]), self._arrived[size:]
        return data

    def close(self) -> None:
        """The simulated board stays powered."""

    def _damage(self, data: bytes) -> bytes:
        damaged = bytearray(data)
        rate = 0.1 if self.baudrate > self.most_baud else self.fault_rate
        for place in np.flatnonzero(self._rng.random(len(data)) < rate)[::-1].tolist():
            byte, fault = data[place], FAULTS[self._rng.integers(len(FAULTS))]
            self.faults[fault] += 1
            damaged[place : place + 1] = {
                "drop": [],
                "flip": [byte ^ (1 << int(self._rng.integers(8)))],
                "repeat": [byte, byte],
                "insert": [byte, int(self._rng.integers(256))],
            }[fault]
        return bytes(damaged)
