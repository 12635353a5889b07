"""Verilog for simulators and for other people's designs."""

import tempfile
from pathlib import Path

from amaranth.lib import wiring

from thresyn.common.tools import run_yosys
from thresyn.hdl.netlist import to_rtlil

# Amaranth's own script leaves `always @*` blocks, which Icarus holds at X until an input changes,
# and signals of no bits, which Verilog cannot declare. This one lowers the first to assignments
# and removes the second.
LOWER = (
    "proc -norom; opt_expr -keepdc; clean_zerowidth; opt_clean; "
    "memory_collect; attrmap -remove src -remove generator -remove top; "
    "attrmap -modattr -remove generator -remove top"
)


def to_verilog(design: wiring.Component, name: str, platform: object = None) -> str:
    with tempfile.TemporaryDirectory(prefix="thresyn-") as scratch:
        Path(scratch, "design.il").write_text(to_rtlil(design, name=name, platform=platform))
        run_yosys(f"read_rtlil design.il; {LOWER}; write_verilog design.v", Path(scratch))
        return Path(scratch, "design.v").read_text()
