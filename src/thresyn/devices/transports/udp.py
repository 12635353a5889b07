"""Frames over UDP, one in each datagram. model/ethernet.py gives their form."""

import errno
import secrets
import socket
import struct
import time
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Protocol
from urllib.parse import urlsplit

from thresyn.common.errors import DeviceError, InputError
from thresyn.devices.frames import SEQUENCES, Frame
from thresyn.devices.link import QUIET, Link, SilentError
from thresyn.model.ethernet import (
    DEFAULT_ADDRESS,
    LONGEST_DATAGRAM,
    LONGEST_PAYLOAD,
    SERIAL_BITS,
    UDP_PORT,
    is_later,
)
from thresyn.model.link import CRC_RESIDUE, HEADER_HALVES, Kind, sealed

READ_TIMEOUT = 0.02
OPENING_SILENCE = 2.0
LEAD = 2**16
"""A new host starts this far past the board's serial, beyond all that an old one has in flight."""
RECEIVE_BUFFER = 2**22
"""A window of short requests can bring long replies. The system may grant less."""
BYTES_A_SECOND = 125_000_000
NO_ROOM = (errno.EAGAIN, errno.ENOBUFS)
ADVICE = (
    "Check the cable, and that the board is powered and holds an `ethernet` build. "
    "`thresyn doctor` checks this computer's side."
)

SERIAL, SERIALS = struct.Struct("<I"), struct.Struct("<II")
WITH_NO_FRAME = SERIALS.size + 4


def datagram(serial: int, frame: Frame | None = None) -> bytes:
    if frame is None:
        return sealed(SERIAL.pack(serial))
    header = HEADER_HALVES.pack(frame.nonce, frame.sequence + frame.kind * SEQUENCES)
    return sealed(SERIAL.pack(serial) + header + frame.payload)


def opened(data: bytes) -> tuple[int, int, Frame | None] | None:
    """The two serials and the frame in a board's datagram, if it is intact."""
    if len(data) < WITH_NO_FRAME or len(data) % 4 or zlib.crc32(data) != CRC_RESIDUE:
        return None
    accepted, serial = SERIALS.unpack_from(data)
    return accepted, serial, Frame.unpack(data, SERIALS.size) if len(data) > WITH_NO_FRAME else None


class Socket(Protocol):
    """As much of a connected UDP socket as is needed."""

    def send(self, data: bytes, /) -> int: ...

    def recv(self, size: int, /) -> bytes: ...

    def settimeout(self, seconds: float, /) -> None: ...

    def close(self) -> None: ...


class UdpTransport:
    """Begins by asking the board for its serials, which changes nothing on it."""

    frame_bytes = LONGEST_PAYLOAD

    def __init__(
        self, connected: Socket, name: str, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._socket, self.name, self.clock, self.close = connected, name, clock, connected.close
        accepted, self._heard = self._ask()
        self._sent = accepted + LEAD + secrets.randbelow(LEAD)
        self._latest = Frame(Kind.HELLO, 0, 0, b"")

    def seconds_for(self, size: int) -> float:
        return size / BYTES_A_SECOND

    def transfer(self, frames: Sequence[Frame]) -> list[Frame]:
        outgoing, replies = [], []
        for self._latest in frames:
            self._sent = (self._sent + 1) % 2**SERIAL_BITS
            outgoing.append(datagram(self._sent, self._latest))
        for accepted, serial, frame in self._trade(outgoing):
            if is_later(accepted, self._sent):  # So the board drops all that we send.
                replies.append(
                    Frame(Kind.UNCONNECTED, self._latest.nonce, self._latest.sequence, b"")
                )
            elif frame is not None and is_later(serial, self._heard):
                self._heard = serial
                replies.append(frame)
            elif frame is not None and frame.kind == Kind.UNCONNECTED:
                replies.append(frame)  # A board that has been reset counts from the start again.
        return replies

    def _ask(self) -> tuple[int, int]:
        began, asked = self.clock(), None
        while (now := self.clock()) - began < OPENING_SILENCE:
            if again := asked is None or now - asked > QUIET:
                asked = now
            for accepted, serial, _ in self._trade([datagram(0)] * again):
                return accepted, serial
        raise SilentError(f"No thresyn board answers at {self.name}. {ADVICE}")

    def _trade(self, outgoing: list[bytes]) -> list[tuple[int, int, Frame | None]]:
        """Send, wait briefly for a datagram, and take all that have come."""
        connected, incoming = self._socket, []
        try:
            connected.settimeout(READ_TIMEOUT)
            for data in outgoing:
                connected.send(data)
            incoming.append(connected.recv(LONGEST_DATAGRAM))
            connected.settimeout(0)
            while len(incoming) < LEAD:  # A flood must not keep the link from its deadlines.
                incoming.append(connected.recv(LONGEST_DATAGRAM))
        except TimeoutError, BlockingIOError:
            pass
        except OSError as error:
            if error.errno not in NO_ROOM:
                raise DeviceError(f"Cannot reach {self.name}: {error.strerror}. {ADVICE}") from None
        return [found for data in incoming if (found := opened(data))]


def open_link(address: str) -> Link:
    """The board at HOST, or HOST:PORT."""
    name, where = f"udp://{address}", None
    with suppress(ValueError):
        url = urlsplit(name)
        if url.hostname and url.port != 0 and address.rstrip("/") == url.netloc.rpartition("@")[2]:
            where = url.hostname, url.port or UDP_PORT
    if where is None:
        raise InputError(
            f"Write a board's address as udp://HOST or udp://HOST:PORT, such as "
            f"udp://{DEFAULT_ADDRESS}, not {name!r}."
        )
    connected = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    try:
        with suppress(OSError):
            connected.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, RECEIVE_BUFFER)
        try:
            connected.connect(where)
        except (OSError, UnicodeError, TypeError) as error:
            raise DeviceError(f"Cannot reach {name}: {error}. {ADVICE}") from None
        return Link(UdpTransport(connected, name))
    except BaseException:
        connected.close()
        raise
