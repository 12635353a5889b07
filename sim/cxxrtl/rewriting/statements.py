"""Reads one cell of CXXRTL's C++, and separates what it does from the signals that it uses."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

BLANK = "@"

_SIGNAL = r"\b[pi]_\w+(?:\.curr|\.next)?"
_OPERAND = re.compile(rf"(\bmemory_[pi]_\w+|{_SIGNAL})(\.slice<(\d+)(?:,(\d+))?>\(\))?")
_ASSIGNED = re.compile(r"^\t+[pi]_.*? = ", re.MULTILINE)
_TEMPORARY = re.compile(r"\btmp_\d+")


class Operand(NamedTuple):
    """`width` bits of a signal, from bit `low`, or a memory of that width."""

    name: str
    width: int
    low: int = 0
    written: bool = False

    @property
    def is_memory(self) -> bool:
        return self.name.startswith("memory_")


@dataclass(frozen=True)
class Statement:
    """`shape` is the text, with a `BLANK` for each operand. Ports stay in it by name."""

    shape: str
    operands: list[Operand]
    reads: list[str]
    writes: list[str]


def parse(cell: str, widths: Mapping[str, int]) -> Statement:
    """`widths` has every memory, and every signal that is not a port."""
    operands, reads, writes = [], list[str](), list[str]()
    assigned = [range(*found.span()) for found in _ASSIGNED.finditer(cell)]

    def take_out(found: re.Match[str]) -> str:
        name, sliced, high, low = found.groups("")
        written = any(found.start() in span for span in assigned)
        (writes if written else reads).append(name)
        if name not in widths:
            return found[0]
        if written or not sliced:
            operands.append(Operand(name, widths[name], written=written))
            return BLANK + sliced
        operands.append(Operand(name, int(high) - int(low or high) + 1, int(low or high)))
        return BLANK

    temporaries = list(dict.fromkeys(_TEMPORARY.findall(cell)))
    shape = _OPERAND.sub(take_out, cell)
    shape = _TEMPORARY.sub(lambda found: f"tmp_{temporaries.index(found[0])}", shape)
    return Statement(shape, operands, reads, writes)
