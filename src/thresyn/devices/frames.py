"""The host's side of the link's frames, whatever carries them."""

import zlib
from typing import NamedTuple

from thresyn.model.link import HEADER, HEADER_HALVES, OVERHEAD, Kind, frame

KINDS = tuple(Kind)
SEQUENCES = 2 ** HEADER["sequence"]
RESIDUE = zlib.crc32(bytes(4))
"""The CRC-32 of anything that ends in its own CRC-32."""


class Frame(NamedTuple):
    kind: Kind
    nonce: int
    sequence: int
    payload: bytes

    def encode(self) -> bytes:
        return frame(*self)

    @staticmethod
    def decode(body: bytes) -> "Frame | None":
        """None unless `body` is an intact frame."""
        if len(body) < OVERHEAD or len(body) % 4 or zlib.crc32(body) != RESIDUE:
            return None
        nonce, rest = HEADER_HALVES.unpack_from(body)
        return Frame(KINDS[rest // SEQUENCES], nonce, rest % SEQUENCES, body[4:-4])
