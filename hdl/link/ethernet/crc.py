"""CRC-32 a word at a time. Amaranth's own has twenty times the cells, which slows simulation."""

import zlib

from amaranth.hdl import Cat, Value

from thresyn.model.commands import WORD_BITS
from thresyn.model.link import CRC_RESIDUE

_EFFECTS = [zlib.crc32((1 << bit).to_bytes(4, "little")) ^ CRC_RESIDUE for bit in range(WORD_BITS)]
"""The bits of the CRC that each bit of the word flips."""
_TAPS = [
    sum((effect >> out & 1) << bit for bit, effect in enumerate(_EFFECTS))
    for out in range(WORD_BITS)
]


def crc32(word: Value, crc: Value) -> Value:
    """As `zlib.crc32`: the CRC after `word`, given that of the words before it, or 0."""
    mixed = word ^ crc
    return Cat((mixed & taps).xor() for taps in _TAPS) ^ CRC_RESIDUE
