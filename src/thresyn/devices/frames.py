"""The host's side of the link's frames, whatever carries them."""

import zlib
from typing import NamedTuple

from thresyn.model.link import CRC_RESIDUE, HEADER, HEADER_HALVES, OVERHEAD, Kind, frame

KINDS = tuple(Kind)
SEQUENCES = 2 ** HEADER["sequence"]


class Frame(NamedTuple):
    kind: Kind
    nonce: int
    sequence: int
    payload: bytes

    def encode(self) -> bytes:
        return frame(*self)

    @staticmethod
    def decode(body: bytes) -> Frame | None:
        """None unless `body` is an intact frame."""
        if len(body) < OVERHEAD or len(body) % 4 or zlib.crc32(body) != CRC_RESIDUE:
            return None
        return Frame.unpack(body)

    @staticmethod
    def unpack(body: bytes, start: int = 0) -> Frame:
        """The frame from `start` up to the CRC, which the caller has checked."""
        nonce, rest = HEADER_HALVES.unpack_from(body, start)
        return Frame(KINDS[rest // SEQUENCES], nonce, rest % SEQUENCES, body[start + 4 : -4])
