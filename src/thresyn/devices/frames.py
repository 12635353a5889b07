"""The host's side of the link's framing."""

import struct
import zlib
from dataclasses import dataclass

import numpy as np

from thresyn.common import cobs
from thresyn.model.commands import unpack_fields
from thresyn.model.link import HEADER, OVERHEAD, Kind, frame

LONGEST = 2**16
"""No frame is longer than this on the line."""


@dataclass(frozen=True)
class Frame:
    kind: Kind
    nonce: int
    sequence: int
    payload: bytes

    def encode(self) -> bytes:
        """The leading zero ends whatever junk, or whatever cut-off frame, came before."""
        return (
            b"\0" + cobs.encode(frame(self.kind, self.nonce, self.sequence, self.payload)) + b"\0"
        )


class FrameDecoder:
    """Finds the intact frames in a stream of bytes, however it is cut up."""

    def __init__(self) -> None:
        self._partial = b""

    def feed(self, data: bytes) -> list[Frame]:
        *whole, partial = (self._partial + data).split(b"\0")
        self._partial = partial[:LONGEST]
        return [found for encoded in whole if (found := _decode(encoded))]


def _decode(encoded: bytes) -> Frame | None:
    body = cobs.decode(encoded) or b""
    if (
        len(body) < OVERHEAD
        or len(body) % 4
        or body[-4:] != struct.pack("<I", zlib.crc32(body[:-4]))
    ):
        return None
    header = unpack_fields(HEADER, np.frombuffer(body, "<u4", 1))
    kind, nonce, sequence = (header[name].item() for name in ("kind", "nonce", "sequence"))
    return Frame(Kind(kind), nonce, sequence, body[4:-4])
