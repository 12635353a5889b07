"""Verilog that a linter has nothing to say about.

Yosys leaves it to Verilog's rules to extend and cut the operands of its cells, and lint takes
each of those for a mistake. So the netlist is given explicit widths before it is written.
"""

import operator
import re
import tempfile
from itertools import count
from pathlib import Path

from amaranth.lib import wiring

from thresyn.common.tools import run_yosys
from thresyn.hdl.netlist import to_rtlil
from thresyn.hdl.verilog import LOWER

PREAMBLE = """\
// There are no delays here, so this file takes any timescale or none, and sets none for others.
/* verilator lint_off TIMESCALEMOD */
// One bit of a vector may follow another. There is no true loop: Amaranth refuses those.
/* verilator lint_off UNOPTFLAT */
"""
POSTAMBLE = "/* verilator lint_on UNOPTFLAT */\n/* verilator lint_on TIMESCALEMOD */\n"

ORDERINGS = {"lt": operator.lt, "le": operator.le, "gt": operator.gt, "ge": operator.ge}
COMPARISONS = {"eq", "ne", *ORDERINGS}
SHIFTS = {"shl", "shr", "sshr", "shift"}
ARITHMETIC = {"add", "sub", "neg", "not", "and", "or", "xor"}

_KINDS = "|".join([*COMPARISONS, *SHIFTS, *ARITHMETIC, "logic_not"])
_CELL = re.compile(
    rf"^(?:  attribute .*\n)*  cell \$({_KINDS}) (\S+)\n((?:    .*\n)*)  end\n", re.M
)
_SETTING = re.compile(r"(?:parameter|connect) \\(\w+) (.*)")
_CONSTANT = re.compile(r"\d+'([01]+)|(-?\d+)")
_ONE_HOT_ITEM = re.compile(r"^( +)\d+'b\?*1(\?*):$", re.M)


def lint_clean_verilog(design: wiring.Component, name: str) -> str:
    with tempfile.TemporaryDirectory(prefix="thresyn-") as scratch:
        netlist = Path(scratch, "design.il")
        netlist.write_text(to_rtlil(design, name=name))
        run_yosys(f"read_rtlil design.il; {LOWER}; write_rtlil design.il", Path(scratch))
        netlist.write_text(_CELL.sub(lambda cell: _Cell(cell).explicit(), netlist.read_text()))
        run_yosys("read_rtlil design.il; opt_clean; write_verilog design.v", Path(scratch))
        verilog = Path(scratch, "design.v").read_text()
    return PREAMBLE + _with_plain_cases(verilog) + POSTAMBLE


def _with_plain_cases(verilog: str) -> str:
    """Yosys writes a one-hot multiplexer as patterns that overlap, such as ?1 and 1?."""
    items = _ONE_HOT_ITEM.sub(lambda item: f"{item[1]}s[{len(item[2])}]:", verilog)
    return items.replace("casez (s)", "case (1'b1)")


class _Cell:
    """One cell in RTLIL's text. Its operands are the ports A and B, and its result is Y."""

    def __init__(self, found: re.Match[str]) -> None:
        self.kind, self.name = found[1], found[2]
        self.settings = dict(_SETTING.findall(found[3]))
        self.lines: list[str] = []
        self._numbers = count()

    def explicit(self) -> str:
        """The same logic, with operands and a result that are as wide as Verilog makes them."""
        settings = self.settings
        if self.kind == "logic_not":
            self.kind = "eq"
            settings |= {"B": "1'0", "B_WIDTH": "1", "B_SIGNED": settings["A_SIGNED"]}
        if self.kind in ORDERINGS and len(outcomes := self._outcomes()) == 1:
            return f"  connect {settings['Y']} {self._width('Y')}'{outcomes.pop():d}\n"

        ports = [port for port in ("A" if self.kind in SHIFTS else "AB") if port in settings]
        operand_width = max(map(self._width, ports))
        if self.kind not in COMPARISONS:
            operand_width = max(operand_width, self._width("Y"))
            self._widen_result(operand_width)
        for port in ports:
            self._extend(port, operand_width)
        body = [
            f"  {'parameter' if '_' in key else 'connect'} \\{key} {value}"
            for key, value in settings.items()
        ]
        lines = [*self.lines, f"cell ${self.kind} {self.name}", *body, "end"]
        return "".join(f"  {line}\n" for line in lines)

    def _width(self, port: str) -> int:
        return int(self.settings[f"{port}_WIDTH"])

    def _is_signed(self, port: str) -> bool:
        return self.settings[f"{port}_SIGNED"] == "1"

    def _outcomes(self) -> set[bool]:
        """What an ordering gives at the ends of its operands' ranges, and so anywhere."""
        return {ORDERINGS[self.kind](a, b) for a in self._ends("A") for b in self._ends("B")}

    def _ends(self, port: str) -> tuple[int, ...]:
        span = 2 ** self._width(port)
        low = -(span // 2) if self._is_signed(port) else 0
        if constant := _CONSTANT.fullmatch(self.settings[port]):
            value = int(constant[1], 2) if constant[1] else int(constant[2])
            return ((value - low) % span + low,)
        return low, low + span - 1

    def _new_wire(self, width: int) -> str:
        wire = f"$explicit{next(self._numbers)}{self.name}"
        self.lines.append(f"wire width {width} {wire}")
        return wire

    def _extend(self, port: str, width: int) -> None:
        if missing := width - (own := self._width(port)):
            wire = self._new_wire(own)
            self.lines.append(f"connect {wire} {self.settings[port]}")
            fill = f"{wire} [{own - 1}] " if self._is_signed(port) else "1'0 "
            self.settings |= {port: f"{{ {fill * missing}{wire} }}", f"{port}_WIDTH": str(width)}

    def _widen_result(self, width: int) -> None:
        if width > (own := self._width("Y")):
            wire = self._new_wire(width)
            self.lines.append(f"connect {self.settings['Y']} {wire} [{own - 1}:0]")
            self.settings |= {"Y": wire, "Y_WIDTH": str(width)}
