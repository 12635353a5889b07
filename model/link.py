"""The link's frames, and what a board says about itself.

A frame is a header word, payload words and a CRC-32, all little-endian. On a UART it is
COBS-encoded, and ends in a zero byte.
"""

import struct
import zlib
from dataclasses import astuple, dataclass
from enum import IntEnum
from typing import Self

from thresyn.common.cobs import LONGEST_RUN
from thresyn.model.baud import OPENING_BAUD, RATES
from thresyn.model.commands import Layout
from thresyn.model.config import EngineConfig

PROTOCOL = 2
"""The version that gateware is built with. Raise it with any new command, field or framing."""
OLDEST_PROTOCOL = 1
"""The host talks to every version from this one up to its own."""

HEADER: Layout = {"nonce": 16, "sequence": 14, "kind": 2}
HEADER_HALVES = struct.Struct("<HH")
"""The nonce, and then the other two."""
OVERHEAD = 8
"""Bytes of header and CRC."""
CRC_RESIDUE = zlib.crc32(bytes(4))
"""The CRC of anything that ends in its own CRC."""


class Kind(IntEnum):
    HELLO = 0
    """Opens a connection under the header's nonce. The reply's payload is the identity."""
    RUN = 1
    """Whole commands, or their replies."""
    UNCONNECTED = 2
    """The reply to any other nonce: the board has been reset, or another host has taken it."""
    BUSY = 3
    """Sent unasked while the board is receiving or working, and has been quiet."""


def frame(kind: Kind, nonce: int = 0, sequence: int = 0, payload: bytes = b"") -> bytes:
    """A frame before COBS encoding."""
    return sealed(HEADER_HALVES.pack(nonce, sequence | kind << HEADER["sequence"]) + payload)


def sealed(body: bytes) -> bytes:
    return body + zlib.crc32(body).to_bytes(4, "little")


@dataclass(frozen=True, kw_only=True)
class LinkConfig:
    """The part of the link that is the same on every transport."""

    clock_hz: int
    heartbeat: int
    """Quiet cycles before a BUSY frame: a power of two."""
    window: int
    """Bytes in the buffer for frames received: a power of two."""
    reply_buffer: int
    """Bytes in the buffer for frames to send: a power of two."""
    single_ports: int = 0
    """How many of those two buffers, in that order, are in single-port RAM."""

    @property
    def memories(self) -> list[tuple[int, ...]]:
        return [
            (9, self.window, self.single_ports > 0),
            (8, self.reply_buffer, self.single_ports > 1),
        ]


VIRTUAL_CLOCK_HZ = 12_000_000
VIRTUAL_HEARTBEAT = 1024
"""The virtual board runs far slower than the clock that it announces, so it beats sooner."""
BYTES_A_HEARTBEAT = 20
"""A heartbeat is at least as long as this many bytes take on the line."""


def least_heartbeat(clock_hz: int) -> int:
    """The fewest cycles between the BUSY frames of a board that announces `clock_hz`."""
    return VIRTUAL_HEARTBEAT if clock_hz == VIRTUAL_CLOCK_HZ else clock_hz // 100


def encoded_size(payload_bytes: int) -> int:
    """The most bytes that a frame takes on the line."""
    return payload_bytes + OVERHEAD + (payload_bytes + OVERHEAD) // LONGEST_RUN + 2


def buffer_size(config: EngineConfig, at_least: int) -> int:
    """A buffer that holds the engine's longest frame."""
    return 2 ** max(at_least - 1, encoded_size(4 * config.longest_transfer) + 4).bit_length()


IDENTITY = struct.Struct("<BBBBII")
"""Protocol; engine, and in the high four bits the UART's top rate; log2 of the window and of the
reply buffer; clock in Hz; and build ID. The fields of the engine's configuration follow, 16 bits
each, padded to a whole word with zeros. So a new field goes last, and its default is zero."""


@dataclass(frozen=True, kw_only=True)
class Identity:
    """What a board says about itself."""

    version: int
    engine: int
    top_baud: int
    """The top of the UART's ladder. A UART with a fixed rate gives the opening rate."""
    window: int
    reply_buffer: int
    clock_hz: int
    build_id: int
    values: tuple[int, ...]
    """Of the configuration's fields, in order."""

    @classmethod
    def decode(cls, payload: bytes) -> Self:
        version, engine, window, reply_buffer, clock_hz, build_id = IDENTITY.unpack_from(payload)
        return cls(
            version=version,
            engine=engine % 16,
            top_baud=RATES[min(engine // 16, len(RATES) - 1)],
            window=2**window,
            reply_buffer=2**reply_buffer,
            clock_hz=clock_hz,
            build_id=build_id,
            values=tuple(value for (value,) in struct.iter_unpack("<H", payload[IDENTITY.size :])),
        )


def identity(
    engine: int, config: EngineConfig, link: LinkConfig, build_id: int, top_baud: int | None = None
) -> bytes:
    engine += 16 * RATES.index(top_baud or OPENING_BAUD)
    buffers = (size.bit_length() - 1 for size in (link.window, link.reply_buffer))
    values = astuple(config)
    fields = struct.pack(f"<{len(values)}H", *values) + bytes(len(values) % 2 * 2)
    return IDENTITY.pack(PROTOCOL, engine, *buffers, link.clock_hz, build_id) + fields
