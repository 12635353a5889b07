"""Builds the system for the ULX3S. The firmware is in the bitstream, so the board needs no host."""

import json
import shutil
from pathlib import Path
from typing import Any

from litex.build.generic_platform import IOStandard, Misc, Pins, Subsignal
from litex.build.lattice import LatticeECP5Platform
from litex.gen import LiteXModule
from litex.soc.cores.clock import ECP5PLL
from migen import ClockDomain

from examples.soc.compiler import compile_firmware
from examples.soc.system import CLOCK_HZ, System
from thresyn.boards.build import run_step
from thresyn.boards.catalog import board_named
from thresyn.boards.families import ECP5, ECP5_LUTS
from thresyn.boards.nextpnr import place_and_route
from thresyn.common import progress
from thresyn.common.errors import ToolError

BOARDS = {f"ulx3s-{size}f": size for size in (25, 45, 85)}
BAUD = 115_200
_VOLTS = IOStandard("LVCMOS33")
PINS = [
    ("clk25", 0, Pins("G2"), _VOLTS),
    ("fire1", 0, Pins("R1"), _VOLTS, Misc("PULLMODE=DOWN")),
    ("serial", 0, Subsignal("tx", Pins("L4")), Subsignal("rx", Pins("M1")), _VOLTS),
    ("wifi_gpio0", 0, Pins("L2"), _VOLTS),
]


class Clock(LiteXModule):
    """The system's clock, from the board's 25 MHz. The button F1 resets it."""

    def __init__(self, platform: Any) -> None:
        self.cd_sys = ClockDomain()
        self.pll = ECP5PLL()
        self.pll.register_clkin(platform.request("clk25"), 25e6)
        self.pll.create_clkout(self.cd_sys, CLOCK_HZ, margin=0)
        self.comb += self.pll.reset.eq(platform.request("fire1"))
        # While this is low, the ESP32's stock firmware loads a bitstream of its own.
        self.comb += platform.request("wifi_gpio0").eq(1)


def build(folder: Path, board: str, seed: int) -> tuple[Path, float, dict[str, str]]:
    """The bitstream, its Fmax in MHz, and what it takes of the part."""
    size, gateware = BOARDS[board], folder / board
    platform = LatticeECP5Platform(f"LFE5U-{size}F-6BG381C", PINS, toolchain="trellis")
    system = System(platform, Clock(platform), BAUD, folder)
    system.init_rom("rom", compile_firmware(system, folder), auto_size=False)
    platform.build(system, build_dir=str(gateware.absolute()), build_name="soc", run=False)
    (bitstream := gateware / "soc.bit").unlink(missing_ok=True)

    # LiteX's own script names files by their whole paths, which YoWASP's tools may not see.
    sources = [Path(path) for path, *_ in platform.sources]
    for source in sources:
        if not source.parent.samefile(gateware):
            shutil.copy(source, gateware)
    read = f"read_verilog {' '.join(source.name for source in sources)}"
    with progress.task("Synthesising with Yosys"):
        first, last = "synth_ecp5 -top soc -run :map_luts", "synth_ecp5 -top soc -run map_cells:"
        script = f"{read}; {first}; {ECP5_LUTS}; {last} -json soc.json"
        run_step(["yosys", "-q", "-l", "yosys.log", "-p", script], gateware)
    with progress.task(f"Placing and routing for {CLOCK_HZ / 1e6:g} MHz") as update:
        part = f"--{size}k --package CABGA381 --speed 6 --json soc.json --lpf soc.lpf"
        outputs = "--textcfg soc.config --report report.json --log nextpnr.log"
        timing = f"--freq {CLOCK_HZ / 1e6} --timing-allow-fail"
        options = f"{part} {outputs} {timing} --seed {seed}".split()
        command = ["nextpnr-ecp5", *options, *ECP5.nextpnr_options]
        place_and_route(command, board_named(board), gateware, update)

    report = json.loads((gateware / "report.json").read_text())
    fmax = min(clock["achieved"] for clock in report["fmax"].values())
    if fmax < CLOCK_HZ / 1e6:
        raise ToolError(
            f"The system misses timing: it reaches {fmax:.1f} MHz, and its clock is "
            f"{CLOCK_HZ / 1e6:g} MHz. Try another --seed, or lower CLOCK_HZ in system.py."
        )
    with progress.task("Packing the bitstream"):
        run_step(["ecppack", "--compress", "soc.config", bitstream.name], gateware)
    used = {
        name: "{used:,} of {available:,}".format(**report["utilization"][cell])
        for cell, name in ECP5.cells.items()
    }
    return bitstream, fmax, used
