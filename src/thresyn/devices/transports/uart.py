"""Frames over a serial port, each COBS-encoded and ended by a zero byte."""

import errno
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Protocol

import serial

from thresyn.common import cobs
from thresyn.common.errors import DeviceError, InputError
from thresyn.devices.frames import Frame
from thresyn.devices.ladder import Ladder
from thresyn.devices.link import SILENCE, InUseError, Link, SilentError
from thresyn.devices.ports import candidate_ports, refuse_port_a
from thresyn.hdl.link.uart import BITS_A_BYTE
from thresyn.model.baud import OPENING_BAUD, ladder
from thresyn.model.link import sealed

BAUD_RATES = (OPENING_BAUD, 3_000_000)
"""Gateware of protocol version 1 has one of these as its fixed rate."""
FRAME_BYTES = 240
"""This keeps framing under 5%, and a resend cheap."""
CHECKED_FRAME_BYTES = 480
"""At a rate that is left if it loses frames."""
READ_TIMEOUT = 0.02
BYTES_A_WRITE = 1024
"""Nothing is read during a write, and Linux keeps only 4 KB of what comes meanwhile."""
LONGEST = 2**16
"""No frame is longer than this on the line."""
IN_USE = (errno.EAGAIN, errno.EBUSY)
NOT_OPEN = {
    errno.ENOENT: 'There is no serial port {0!r}. Use "model", "sim", "auto" or a port\'s path.',
    errno.EACCES: "No permission to use {0}. `thresyn doctor` says how to get it.",
    **dict.fromkeys(
        IN_USE,
        "{0} is in use by another program, or by a memory that has not been closed.",
    ),
}


def delimited(frame: Frame) -> bytes:
    """The leading zero ends whatever junk, or whatever cut-off frame, came before."""
    return b"\0%b\0" % cobs.encode(frame.encode())


class FrameDecoder:
    """Finds the intact frames in a stream of bytes, however it is cut up."""

    def __init__(self) -> None:
        self._partial = b""

    def feed(self, data: bytes) -> list[Frame]:
        *whole, partial = (self._partial + data).split(b"\0")
        self._partial = partial[:LONGEST]
        return [found for encoded in whole if (found := Frame.decode(cobs.decode(encoded) or b""))]


class Port(Protocol):
    """As much of a pyserial port as is needed. Reads time out after `READ_TIMEOUT`."""

    baudrate: int

    @property
    def in_waiting(self) -> int: ...

    def read(self, size: int, /) -> bytes: ...

    def write(self, data: bytes, /) -> int | None: ...

    def close(self) -> None: ...


class UartTransport:
    def __init__(self, port: Port, name: str, clock: Callable[[], float] = time.monotonic) -> None:
        self._port, self.name, self.clock, self.close = port, name, clock, port.close
        self._decoder, self.frame_bytes = FrameDecoder(), FRAME_BYTES

    def fall_back(self) -> None:
        try:
            self._set_baud(OPENING_BAUD, FRAME_BYTES)
        except Exception as error:  # termios has an exception of its own.
            raise self._lost(error) from None

    def select(self, rung: int, baud: int) -> bool:
        try:
            self._port.write(b"\0%b\0" % cobs.encode(sealed(bytes(rung))))
            # Not every bridge says when it has sent all, so wait for as long as a read does.
            self._port.read(LONGEST)
            self._set_baud(baud, CHECKED_FRAME_BYTES)
        except Exception:  # Each system refuses a rate in its own way. Falling back finds a loss.
            return False
        return True

    def _set_baud(self, baud: int, frame_bytes: int) -> None:
        self._port.baudrate = baud
        self._decoder, self.frame_bytes = FrameDecoder(), frame_bytes

    def seconds_for(self, size: int) -> float:
        return size * BITS_A_BYTE / self._port.baudrate

    def transfer(self, frames: Sequence[Frame]) -> list[Frame]:
        port, outgoing, incoming = self._port, b"".join(map(delimited, frames)), b""
        try:
            for start in range(0, len(outgoing), BYTES_A_WRITE):
                if start:
                    incoming += port.read(port.in_waiting)
                port.write(outgoing[start : start + BYTES_A_WRITE])
            incoming += port.read(port.in_waiting or int(not incoming))
        except OSError as error:
            raise self._lost(error) from None
        return self._decoder.feed(incoming)

    def _lost(self, error: Exception) -> DeviceError:
        return DeviceError(f"Lost {self.name}: {error}. Is the board still plugged in?")


def link_over(transport: UartTransport, most_baud: int | None = None) -> Link:
    """Greet the board, and go on to the fastest rate that works, up to `most_baud`."""
    link = Link(transport)
    offered = ladder(link.identity.clock_hz, link.identity.top_baud)
    if rates := {rung: baud for rung, baud in offered.items() if baud <= (most_baud or baud)}:
        link.ladder = Ladder(transport, rates)
        link.ladder.climb()
    return link


def open_link(address: str) -> Link:
    """The board on a port, which may be written PORT@BAUD, or "auto"."""
    name, at, baud = address.partition("@")
    if at and not (baud.isdecimal() and 0 < int(baud) < 2**31):
        raise InputError(f"Write a port's baud rate as PORT@BAUD, not {address!r}.")
    most_baud = int(baud) if at else None
    if name == "auto":
        return _only_board(most_baud)
    refuse_port_a(name)
    return greet(name, most_baud)


def greet(name: str, most_baud: int | None = None) -> Link:
    """Open the port and shake hands, at each rate in turn that a board may be listening at."""
    rates: Sequence[int] = BAUD_RATES
    if most_baud is not None:
        rates = (most_baud, OPENING_BAUD) if most_baud > OPENING_BAUD else (most_baud,)
    silent, refusal = [], None
    for baud in rates:
        # A write may have to wait for the system's own buffer, of about 4 KB, to drain.
        write_timeout = SILENCE + 5 * BYTES_A_WRITE * BITS_A_BYTE / baud
        try:
            port = serial.Serial(
                name, baud, timeout=READ_TIMEOUT, write_timeout=write_timeout, exclusive=True
            )
        except Exception as error:  # Each system refuses a rate with an exception of its own.
            if isinstance(error, OSError) and error.errno in NOT_OPEN:
                kind = InUseError if error.errno in IN_USE else DeviceError
                raise kind(NOT_OPEN[error.errno].format(name)) from None
            refusal = f"Cannot use {name} as a serial port at {baud:,} baud: {error}"
            continue
        # This cuts an FTDI bridge's 16 ms wait to 1 ms. Other ports and systems lack it.
        with suppress(AttributeError, NotImplementedError, ValueError):
            port.set_low_latency_mode(True)
        try:
            return link_over(UartTransport(port, name), most_baud)
        except BaseException as error:
            port.close()
            if not isinstance(error, SilentError):
                raise
            silent.append(f"{baud:,}")
    if not silent:
        raise DeviceError(refusal)
    raise SilentError(
        f"No thresyn board answers on {name} at {' or '.join(silent)} baud. Load one with "
        "`thresyn program`, or give another rate as PORT@BAUD."
    )


def _only_board(most_baud: int | None) -> Link:
    links, reasons = [], []
    for port in candidate_ports():
        try:
            links.append(greet(port.device, most_baud))
        except DeviceError as error:
            reasons.append(str(error))
    if len(links) == 1:
        return links[0]
    for link in links:
        link.close()
    if links:
        names = " and ".join(link.name for link in links)
        raise DeviceError(f"There are thresyn boards on {names}. Name the port that you mean.")
    raise DeviceError(
        " ".join(reasons)
        or "No serial port has the USB ID of a supported board. Plug one in, or name its port; "
        "`thresyn virtual-board` serves a simulated one."
    )
