"""The host's side of the link's frames, whatever carries them."""

import struct
import zlib
from dataclasses import dataclass
from typing import Self

import numpy as np

from thresyn.model.commands import unpack_fields
from thresyn.model.link import HEADER, OVERHEAD, Kind, frame


@dataclass(frozen=True)
class Frame:
    kind: Kind
    nonce: int
    sequence: int
    payload: bytes

    def encode(self) -> bytes:
        return frame(self.kind, self.nonce, self.sequence, self.payload)

    @classmethod
    def decode(cls, body: bytes) -> Self | None:
        """None unless `body` is an intact frame."""
        if (
            len(body) < OVERHEAD
            or len(body) % 4
            or body[-4:] != struct.pack("<I", zlib.crc32(body[:-4]))
        ):
            return None
        header = unpack_fields(HEADER, np.frombuffer(body, "<u4", 1))
        kind, nonce, sequence = (header[name].item() for name in ("kind", "nonce", "sequence"))
        return cls(Kind(kind), nonce, sequence, body[4:-4])
