"""The form of every engine's command set, and the packing of values into 32-bit words.

A command is a header word, then its parameter words, then its data words. Its reply is its report
words, then its data words, then a trailer word. An engine takes no new command until it has sent
the trailer of the last. Decoder, driver, C header and the manual's tables all read these
definitions.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

WORD_BITS = 32
OPCODE_BITS = 8

Words = NDArray[np.uint32]
Layout = Mapping[str, int]
"""The fields of one word and their widths, from bit 0 up. All are unsigned."""

TRAILER: Layout = {"cycles": 30, "flag": 1, "refused": 1}
"""`cycles` runs from the header to the trailer, both included, and saturates at 2**29.
`flag` belongs to the command. `refused` marks an unknown opcode or an argument out of range, and
means that nothing was changed."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Command:
    name: str
    opcode: int
    summary: str
    arguments: Layout = field(default_factory=dict)
    """The header's fields above the opcode."""
    parameters: tuple[Layout, ...] = ()
    report: tuple[Layout, ...] = ()
    sends: str = ""
    """The command's data words, described for the manual."""
    returns: str = ""
    """The reply's data words, described for the manual."""
    once: bool = False
    """Running it twice differs from running it once. Its reply must be the trailer alone, which
    is all that the link keeps to answer a resend with."""
    since: int = 1
    """The first protocol version that has it."""

    @property
    def header(self) -> Layout:
        return {"opcode": OPCODE_BITS, **self.arguments}


def pack_fields(layout: Layout, values: Mapping[str, ArrayLike]) -> Words:
    """Pack the fields of `layout` into one word, or into one word for each element of arrays."""
    word: Any = 0
    offset = 0
    for name, bits in layout.items():
        # Plain numbers stay out of numpy, whose every call costs a microsecond.
        value: Any = values[name]
        plain = isinstance(value, int)
        value = value if plain else np.asarray(value, np.int64)
        if value >> bits if plain else (value >> bits).any():
            raise OverflowError(f"{name}={value} does not fit its field of {bits} bits")
        word = word | value << offset
        offset += bits
    return np.asarray(word, np.int64).astype(np.uint32)[()]


def unpack_fields(layout: Layout, words: Words) -> dict[str, NDArray[np.int64]]:
    fields, offset, wide = {}, 0, words.astype(np.int64)
    for name, bits in layout.items():
        fields[name] = wide >> offset & (1 << bits) - 1
        offset += bits
    return fields


def cell_bits(value_bits: int) -> int:
    """The room that a value takes in data words: 1, 8, 16 or 32 bits."""
    return next(bits for bits in (1, 8, 16, 32) if bits >= value_bits)


def words_for(count: int, value_bits: int) -> int:
    return -(-count * cell_bits(value_bits) // WORD_BITS)


def pack_values(values: NDArray, value_bits: int) -> Words:
    """Pack each row into words, first value lowest, in two's complement, padded with zeros."""
    rows, count = values.shape
    cell = cell_bits(value_bits)
    if cell == 1:
        packed = np.packbits(values, axis=1, bitorder="little")
    else:
        packed = values.astype(f"<u{cell // 8}", order="C").view(np.uint8)
    if packed.shape[1] % 4 == 0 and packed.size:
        return np.ascontiguousarray(packed).view("<u4")
    padded = np.zeros((rows, 4 * words_for(count, value_bits)), np.uint8)
    padded[:, : packed.shape[1]] = packed
    return padded.view("<u4")


def unpack_values(words: Words, count: int, value_bits: int) -> NDArray:
    """Undo `pack_values`: booleans for one bit, and otherwise signed integers."""
    cell = cell_bits(value_bits)
    words = np.ascontiguousarray(words, "<u4")
    if cell == 1:
        return np.unpackbits(words.view(np.uint8), 1, count, bitorder="little").view(np.bool_)
    return words.view(f"<i{cell // 8}")[:, :count].astype(np.int32)
