"""Runs the whole system, compiled by CXXRTL, and talks to it through its UART's two pins."""

import ctypes
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from litex.build.generic_platform import GenericPlatform, Pins, Subsignal
from litex.build.io import CRG

from examples.soc.compiler import compile_firmware
from examples.soc.system import CLOCK_HZ, System
from thresyn.boards.toolchain import find_tool
from thresyn.common import progress
from thresyn.common.errors import DeviceError
from thresyn.common.tools import run_tool
from thresyn.sim.cache import cached, digest
from thresyn.sim.cxxrtl.compile import load_netlist
from thresyn.sim.wire import Waveform, Wire

CYCLES_A_BIT = 8
"""At the board's 434, nearly all the time would go on waiting for the UART."""
CYCLES_A_CALL = 10_000
LONGEST_SILENCE = 200_000_000
PROMPT = "\n> "
PINS = [("clk", 0, Pins(1)), ("serial", 0, Subsignal("tx", Pins(1)), Subsignal("rx", Pins(1)))]

SCRIPT = (
    "read_verilog all.v; hierarchy -top top; proc -norom; memory_collect; opt_expr -undriven; "
    "opt_clean -purge; splitnets -driver; opt_clean -purge; attrmap -remove src; "
    "write_rtlil -readable design.il"
)
"""For the Yosys that has CXXRTL, which cannot read Verilog."""


class Chip:
    """The simulated system. Its ROM is filled here, so new firmware needs no new simulator."""

    busy = True

    def __init__(self, folder: Path) -> None:
        platform = GenericPlatform("simulation", PINS, name="simulation")
        system = System(platform, CRG(platform.request("clk")), CLOCK_HZ // CYCLES_A_BIT, folder)
        rom = np.array(compile_firmware(system, folder), np.uint32)
        top = platform.get_verilog(system, name="top")
        # LiteX's comments have the date.
        sources = [re.sub(r"/\*.*?\*/|//[^\n]*", "", top.main_source, flags=re.DOTALL)]
        sources += [Path(path).read_text() for path, *_ in platform.sources]
        self._library = _compiled({"all.v": "\n".join(sources), **top.data_files})
        self._top = ctypes.c_void_p(self._library.create())
        self._library.fill_rom(self._top, rom.ctypes, ctypes.c_size_t(len(rom)))
        self.run(np.ones(CYCLES_A_BIT, np.uint8))  # The send pin is low until reset has ended.

    def run(self, rx: Waveform) -> Waveform:
        tx = np.empty_like(rx)
        self._library.run(self._top, rx.ctypes, tx.ctypes, ctypes.c_size_t(len(rx)))
        return tx


def _compiled(texts: dict[str, str]) -> ctypes.CDLL:
    yosys = find_tool("yosys")

    def read_verilog(folder: Path) -> None:
        for name, text in texts.items():
            (folder / name).write_text(text)
        with progress.task("Reading the Verilog"):
            run_tool("Yosys", [*yosys.command, "-q", "-p", SCRIPT], folder, caches=True)

    key = digest(texts, SCRIPT, yosys.identity)
    netlist = cached("netlists", key, read_verilog) / "design.il"
    return load_netlist(netlist, key, harness=Path(__file__).with_name("harness.cc"))


def console(folder: Path, keys: str = "") -> Iterator[str]:
    """What the firmware prints. Each key is pressed at a prompt, and the next prompt is the end."""
    wire, waiting, latest, silence = Wire(Chip(folder), CYCLES_A_BIT), list(keys), "", 0
    while silence < LONGEST_SILENCE:
        text = wire.run(CYCLES_A_CALL).decode("latin-1").replace("\r", "")
        silence = 0 if text else silence + CYCLES_A_CALL
        yield text
        if (latest := (latest + text)[-len(PROMPT) :]) == PROMPT:
            if not waiting:
                return
            wire.send(waiting.pop(0).encode())
            latest = ""
    raise DeviceError(f"The firmware has printed nothing for {LONGEST_SILENCE:,} cycles.")
