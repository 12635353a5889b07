"""Rewrites CXXRTL's C++ for a harness that makes exactly one call for each clock edge.

CXXRTL puts a whole design in one function, with a test of the clock around every register. The
time that compilers take over that grows much faster than the design. The version of Yosys that
writes it is pinned, so its layout is known.
"""

import re
from collections import Counter

LINES_A_PART = 300

_EVAL = re.compile(
    r"^bool p_top::eval\(.*?\n(.*?)\treturn converged;\n}\n", re.DOTALL | re.MULTILINE
)
_LOCAL = re.compile(r"^\t(value<\d+> (\w+);)\n", re.MULTILINE)
_COMMIT = re.compile(r"if \(((?!memory_)\w+)\.commit\(observer\)\) changed = true;")


def streamline(source: str) -> str:
    """`source`, with `eval` in parts and always a rising edge. It then defines ONE_PASS.

    A design in which a word depends on its own other bits needs several passes, and is left alone.
    """
    found = _EVAL.search(source)
    if found is None or "bool converged = true;" not in found[1]:
        return source
    declared = {name: declaration for declaration, name in _LOCAL.findall(found[1])}
    body = re.sub(r"^\tbool (converged|posedge_p_clk) =.*\n", "", found[1], flags=re.MULTILINE)
    parts = _parts(_LOCAL.sub("", body).replace("(posedge_p_clk)", "(true)"))

    # A value that only one part uses stays local to it. The others become members.
    used = [declared.keys() & set(re.findall(r"\w+", part)) for part in parts]
    uses = Counter(name for names in used for name in names)
    members = [declared[name] for name in declared if uses[name] > 1]
    functions, calls = [], []
    for number, (part, names) in enumerate(zip(parts, used, strict=True)):
        own = "".join(declared[name] for name in sorted(names) if uses[name] == 1)
        members.append(f"__attribute__((noinline)) void part_{number}();")
        functions.append(f"void p_top::part_{number}() {{\n{own}\n{part}}}\n")
        calls.append(f"part_{number}();")

    head = _COMMIT.sub(r"\1.curr = \1.next;", source[: found.start()])
    head = head.replace("}; // struct p_top", "\n".join([*members, "};"]))
    whole = f"bool p_top::eval(performer *) {{ {' '.join(calls)} return true; }}\n"
    return "".join(["#define ONE_PASS\n", head, *functions, whole, source[found.end() :]])


def _parts(body: str) -> list[str]:
    """A comment at the outermost level starts each cell and each memory port."""
    parts = [""]
    for cell in re.split(r"^\t//.*\n", body, flags=re.MULTILINE):
        if parts[-1].count("\n") > LINES_A_PART:
            parts.append("")
        parts[-1] += cell
    return parts
