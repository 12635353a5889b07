"""Runs post-synthesis netlists against the golden model, through their pins, under Icarus.

python bench/gates.py [icebreaker] [ecp5]
"""

import sys
import tempfile
from pathlib import Path

from builds_table import design_of

from thresyn.boards.catalog import BOARDS
from thresyn.boards.design import Design, plan_design
from thresyn.boards.gates import netlist_pins
from thresyn.devices.gate_check import check_gates
from thresyn.model.array.config import ArrayConfig


def design(name: str) -> Design:
    if name == "icebreaker":
        return design_of(name, "default")
    small = ArrayConfig(neurons=8, lanes=4, columns=2, patterns=4, threshold_bits=4)
    return plan_design(BOARDS["ulx3s-25f"], small, 25, baud=6_250_000)


if __name__ == "__main__":
    for name in sys.argv[1:] or ["icebreaker", "ecp5"]:
        with tempfile.TemporaryDirectory() as folder:
            values = check_gates(design(name), netlist_pins(design(name), Path(folder)), size=8)
        print(f"{name}: {values} values agree with the model", flush=True)
