"""Rewrites CXXRTL's C++ for a harness that makes exactly one call for each clock edge.

CXXRTL puts a whole design in one function, with its own copy of the logic for every lane and a
test of the clock around every register. The time that compilers take over that grows much faster
than the design. Here the signals move into one array, so that loops can reach them, and the logic
stays as CXXRTL wrote it. The version of Yosys is pinned, so the layout of its text is known.
"""

import re
from collections.abc import Iterable, Mapping
from itertools import accumulate

from thresyn.sim.cxxrtl.rewriting.loops import WORD, Loop, find_loops, write_loop
from thresyn.sim.cxxrtl.rewriting.statements import Statement, parse

CHARACTERS_A_PART = 4000

_EVAL = re.compile(
    r"^bool p_top::eval\(.*?\n(.*?)\treturn converged;\n}\n", re.DOTALL | re.MULTILINE
)
_EDGE = re.compile(r"\b(?:pos|neg)edge_\w+")
_SIGNAL = re.compile(r"^\t(value|wire)<(\d+)> ([pi]_\w+);\n", re.MULTILINE)
_MEMORY = re.compile(r"^\tmemory<(\d+)> (\w+) ", re.MULTILINE)
_MEMORY_WRITE = re.compile(
    r"memory_\w+\.update\(.*, ([\w.]+(?:<\d+>\(\)\.val\(\))?)\.repeat<\d+>\(\)\.val\(\), \d+\);"
)
_COMMIT = re.compile(r"^\t\tif \((\w+)\.commit\(observer\)\) changed = true;\n", re.MULTILINE)
_INITIAL = re.compile(r"^\t(\w+) = (?:value|wire)(<\d+>)(\{.*\});\n", re.MULTILINE)
_CONTENTS = re.compile(r"^\tstatic const value<.*\n((?:\t\t.*\n)*)\t\};\n.*\n", re.MULTILINE)
_NOT_ZERO = re.compile(r"0x0*[1-9a-f]")


def streamline(source: str) -> str:
    """`source`, with `eval` in loops and always a rising edge. It then defines ONE_PASS.

    A design is left alone if it has an assertion, a print or any other clock edge, or if it needs
    several passes because a word depends on its own other bits.
    """
    found = _EVAL.search(source)
    if found is None or "bool converged = true;" not in found[1]:
        return source
    if "performer" in found[1] or set(_EDGE.findall(found[1])) != {"posedge_p_clk"}:
        return source
    signals = {
        name + suffix: int(width)
        for kind, width, name in _SIGNAL.findall(source)
        for suffix in ((".curr", ".next") if kind == "wire" else ("",))
    }
    widths = signals | {name: int(width) for width, name in _MEMORY.findall(source)}
    loops = find_loops(_needed([parse(cell, widths) for cell in _cells(found[1])], signals))
    places, size = _lay_out(loops, signals)
    parts = _parts(write_loop(loop, places) for loop in loops)
    calls = [f"part_{number}()" for number in range(len(parts))]
    declarations = "".join(f"__attribute__((noinline)) void {call};\n" for call in calls)
    head = _rehouse(source[: found.start()], places, size)
    return "".join(
        [
            '#define ONE_PASS\n#include "words.cc"\n',
            head.replace("}; // struct p_top", declarations + "};"),
            # Not inside the class: GCC would share their tables among all designs in a process.
            *(
                f"void p_top::{call} {{\n{part}}}\n"
                for call, part in zip(calls, parts, strict=True)
            ),
            f"bool p_top::eval(performer *) {{ {'; '.join(calls)}; return true; }}\n",
            source[found.end() :],
        ]
    )


def _cells(body: str) -> list[str]:
    """A comment at the outermost level starts each cell and each memory port."""
    body = re.sub(r"^\tbool (converged|posedge_p_clk) =.*\n", "", body, flags=re.MULTILINE)
    body = _SIGNAL.sub("", body).replace("if (posedge_p_clk) ", "")
    body = _MEMORY_WRITE.sub(r"if (\1) \g<0>", body)  # CXXRTL queues even a disabled write.
    return list(filter(None, re.split(r"^\t//.*\n", body, flags=re.MULTILINE)))


def _needed(statements: list[Statement], signals: Mapping[str, int]) -> list[Statement]:
    """Those that reach a register, a memory or a port."""
    unread = {name for name in signals if not name.endswith(".next")}
    needed = []
    for statement in reversed(statements):
        if not statement.writes or not unread.issuperset(statement.writes):
            unread.difference_update(statement.reads)
            needed.append(statement)
    return needed[::-1]


def _lay_out(loops: list[Loop], signals: Mapping[str, int]) -> tuple[dict[str, int], int]:
    """Each signal's first word, and the words in all.

    The registers come first, then their next values, then the rest, each in the order of writing.
    """
    written = [name for loop in loops for statement in loop for name in statement.writes]
    names = [name for name in dict.fromkeys([*written, *signals]) if name in signals]
    following = [name for name in names if name.endswith(".next")]
    order = [name.replace(".next", ".curr") for name in following] + following
    order += [name for name in names if "." not in name]
    *places, size = accumulate((-(-signals[name] // WORD) for name in order), initial=0)
    return dict(zip(order, places, strict=True)), size


def _rehouse(head: str, places: Mapping[str, int], size: int) -> str:
    """The class and its `reset`, with the signals in the array. All starts at zero anyway."""

    def initial(found: re.Match[str]) -> str:
        name, width, bits = found.groups()
        homes = [places[name + part] for part in ("", ".curr", ".next") if name + part in places]
        assignments = [f"at{width}({home}) = value{width}{bits};\n" for home in homes]
        return ("".join(assignments) or found[0]) if _NOT_ZERO.search(bits) else ""

    registers = min((places[name] for name in places if name.endswith(".next")), default=0)
    head = _CONTENTS.sub(lambda found: found[0] if _NOT_ZERO.search(found[1]) else "", head)
    head = _INITIAL.sub(initial, _SIGNAL.sub("", head))
    head = _COMMIT.sub(lambda found: "" if f"{found[1]}.next" in places else found[0], head)
    head = head.replace("public module {", f"public module, words<{size}> {{")
    commit = f"std::copy_n(word + {registers}, {registers}, word);"
    return head.replace("return changed;", f"{commit} return true;")


def _parts(pieces: Iterable[str]) -> list[str]:
    parts = [""]
    for piece in pieces:
        if len(parts[-1]) > CHARACTERS_A_PART:
            parts.append("")
        parts[-1] += piece
    return parts
