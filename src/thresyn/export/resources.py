"""What an exported engine takes of an FPGA."""

import json
import re
import tempfile
from collections import Counter
from pathlib import Path

from thresyn.boards.toolchain import find_tool
from thresyn.common import progress
from thresyn.common.tools import run_tool

FAMILIES = {
    "ice40": (
        "synth_ice40 -dsp",
        {"LUTs": "SB_LUT4", "flip-flops": "SB_DFF.*", "block RAMs": "SB_RAM.*", "DSPs": "SB_MAC16"},
    ),
    "ecp5": (
        "synth_ecp5",
        {
            "LUTs": "LUT4",
            "carry cells": "CCU2C",
            "flip-flops": "TRELLIS_FF",
            "LUT RAMs": "TRELLIS_DPR16X4",
            "block RAMs": "DP16KD|PDPW16KD",
            "DSPs": "MULT18X18D",
        },
    ),
    "gowin": (
        "synth_gowin -nowidelut",
        {
            "LUTs": r"LUT\d",
            "carry cells": "ALU",
            "flip-flops": "DFF.*",
            "LUT RAMs": "RAM16.*",
            "block RAMs": "S?DP.*|SPX?9?",
            "DSPs": "MULT.*",
        },
    ),
    "xilinx": (
        "synth_xilinx -flatten -noiopad",
        {
            "LUTs": r"LUT\d|INV|SRL.*",
            "carry cells": "CARRY4",
            "flip-flops": "FD.*",
            "LUT RAMs": r"RAM\d.*",
            "RAMB18s": "RAMB18.*",
            "RAMB36s": "RAMB36.*",
            "DSPs": "DSP48.*",
        },
    ),
}
"""Yosys's command for each family, and our names for the cells that it maps to."""

_REGISTER = re.compile(r"^  reg (?:\[(\d+):0\] )?\S+ *(?:= .*)?;$", re.MULTILINE)
_MEMORY = re.compile(r"^  reg (?:\[(\d+):0\] )?\S+ +\[(\d+):0\];$", re.MULTILINE)
_PRODUCT = re.compile(r"^  assign .* \* ", re.MULTILINE)


def counted(verilog: str) -> dict[str, int]:
    """What can be read off the design at once. Synthesis removes some of the flip-flops."""

    def size(top_index: str) -> int:
        return int(top_index or 0) + 1

    return {
        "flip-flops": sum(map(size, _REGISTER.findall(verilog))),
        "bits of memory": sum(size(bit) * size(row) for bit, row in _MEMORY.findall(verilog)),
        "multipliers": len(_PRODUCT.findall(verilog)),
    }


def synthesised(verilog: str, name: str, family: str) -> dict[str, int]:
    """The cells that Yosys maps `verilog` to."""
    command, kinds = FAMILIES[family]
    script = f"read_verilog design.v; {command} -top {name}; tee -o cells.json stat -json"
    with (
        tempfile.TemporaryDirectory(prefix="thresyn-") as scratch,
        progress.task(f"Synthesising for {family} with Yosys"),
    ):
        folder = Path(scratch)
        (folder / "design.v").write_text(verilog)
        run_tool("Yosys", [*find_tool("yosys").command, "-q", "-p", script], folder, caches=True)
        cells = json.loads((folder / "cells.json").read_text())["design"]["num_cells_by_type"]
    used = Counter[str]()
    for kind, pattern in kinds.items():
        used[kind] += sum(count for cell, count in cells.items() if re.fullmatch(pattern, cell))
    return dict(+used)
