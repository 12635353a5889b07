"""Finds the statements that CXXRTL repeats for every lane, and writes each kind once, as a loop."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

from thresyn.sim.cxxrtl.rewriting.statements import BLANK, Operand, Statement

WORD = 32
SHORTEST_LOOP = 3
LONG_RUN = 8

Loop = list[Statement]

_CONCATENATION = re.compile(rf"(?:\.concat\({BLANK}\)){{2,{WORD}}}(?!.* = )")


def find_loops(statements: Iterable[Statement]) -> list[Loop]:
    """Statements that differ only in their instance, in an order that puts writes before reads."""
    depths: dict[str, int] = defaultdict(int)
    kinds = defaultdict(list)
    for statement in statements:
        depth = 1 + max((depths[name] for name in statement.reads), default=0)
        depths |= {name: max(depth, depths[name]) for name in statement.writes}
        clocked = all(name.endswith(".next") for name in statement.writes)
        role = re.sub(r"\d+", "", "".join(statement.writes))
        widths = tuple(operand.width for operand in statement.operands)
        kinds[math.inf if clocked else depth, role, statement.shape, widths].append(statement)
    loops = []
    for _, alike in sorted(kinds.items()):
        # With every loop in the order of the lanes, most operands follow each other in memory.
        alike.sort(key=lambda each: [*map(int, re.findall(r"\d+", str(each.writes or each.reads)))])
        loops += [alike] if len(alike) >= SHORTEST_LOOP else [[each] for each in alike]
    return loops


def write_loop(loop: Loop, places: Mapping[str, int]) -> str:
    """C++ for `loop`. `places` has the first word of each signal."""
    columns = list(zip(*(statement.operands for statement in loop), strict=True))
    each = f"for (int i = 0; i < {len(loop)}; i++)"
    setup, expressions = "", {}
    for number, column in enumerate(dict.fromkeys(columns)):
        needed, expressions[column] = _reach(column, places, f"operand_{number}", each)
        setup += needed
    # The time to compile a chain of concatenations grows faster than the square of its length.
    shape = _CONCATENATION.sub(
        lambda found: f".concat(join({', '.join(BLANK * found[0].count(BLANK))}))", loop[0].shape
    )
    if len(loop) > 1:
        shape = f"{each} {{\n{_without_branches(shape)}}}"
    operands = (expressions[column] for column in columns)
    return f"{{\n{setup}{re.sub(BLANK, lambda _: next(operands), shape)}}}\n"


def _reach(
    column: tuple[Operand, ...], places: Mapping[str, int], name: str, each: str
) -> tuple[str, str]:
    """What must come before the loop, and then the expression for `column[i]`."""
    first, width, count = column[0], column[0].width, len(column)
    if first.is_memory:
        pointers = ",".join(f"&{memory.name}" for memory in column)
        return (
            f"memory<{width}> *{name}[] = {{{pointers}}};\n",
            f"(*{name}[{'i' if count > 1 else 0}])",
        )

    def access(word: str, shift: object) -> str:
        return f"at<{width}>({word})" if first.written else f"read<{width}>({word}, {shift})"

    words, shifts = zip(
        *(divmod(WORD * places[at.name] + at.low, WORD) for at in column), strict=True
    )
    step = words[1] - words[0] if count > 1 else 0
    runs = _runs([WORD * places[at.name] + at.low for at in column])
    if not first.written and count >= LONG_RUN * len(runs) and (len(runs) > 1 or runs[0][2] % WORD):
        # Lanes take their shares of a group's signals: that is quick with places that are constant.
        setup, done = f"value<{width}> {name}[{count}];\n", 0
        for length, start, stride in runs:
            setup += f"spread<{width}, {length}, {start}, {stride}>({name} + {done});\n"
            done += length
        return setup, f"{name}[i]"
    setup, word, shift = "", f"{words[0]} + {step} * i" if step else str(words[0]), str(shifts[0])
    if any(at != words[0] + step * i for i, at in enumerate(words)):
        setup += f"static const uint32_t {name}_word[] = {{{','.join(map(str, words))}}};\n"
        word = f"{name}_word[i]"
    if len(set(shifts)) > 1:
        setup += f"static const uint8_t {name}_shift[] = {{{','.join(map(str, shifts))}}};\n"
        shift = f"{name}_shift[i]"
    if first.written or not setup:
        return setup, access(word, shift)
    # Scattered operands are collected first, so that the loop itself can be vectorised.
    setup += f"value<{width}> {name}[{count}];\n{each} {name}[i] = {access(word, shift)};\n"
    return setup, f"{name}[i]"


def _runs(places: list[int]) -> list[tuple[int, int, int]]:
    """`places` as runs in equal strides: the length, the first place and the stride of each."""
    runs: list[tuple[int, int, int]] = []
    for place in places:
        length, start, stride = runs[-1] if runs else (0, 0, 0)
        if length == 1 or (length and place == start + length * stride):
            runs[-1] = length + 1, start, (place - start) // length
        else:
            runs.append((1, place, 0))
    return runs


def _without_branches(shape: str) -> str:
    """Each `(a ? b : c)` as `mux(a, b, c)`, since lanes choose too differently to be predicted."""
    pieces, opened = re.split(r"([()?:])", shape), []
    for place, piece in enumerate(pieces):
        if piece == "(":
            opened.append(place)
        elif piece == ")":
            opened.pop()
        elif piece in ("?", ":"):
            pieces[opened[-1]], pieces[place] = "mux(", ","
    return "".join(pieces)
