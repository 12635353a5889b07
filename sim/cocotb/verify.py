"""Runs the cocotb bench on an engine's generated Verilog."""

import json
import re
import shutil
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from cocotb_tools.runner import get_runner

from thresyn.common import progress
from thresyn.common.errors import InputError, ToolError, require_choice, require_int
from thresyn.common.files import can_write_in
from thresyn.common.tools import run_tool, tail
from thresyn.hdl.engines import core_for
from thresyn.hdl.verilog import to_verilog
from thresyn.model.config import EngineConfig
from thresyn.sim.faults import StrictPlatform

TOP = "thresyn_core"
WAVES = {"icarus": ".fst", "verilator": ".vcd"}
"""The format that each writes. Verilator's FST needs headers that few machines have."""
SIMULATORS = tuple(WAVES)
OLDEST_VERILATOR = (5, 36)
"""The oldest that cocotb 2 supports."""
ASSERTED = " Asserted in "


@dataclass(frozen=True, kw_only=True)
class Verification:
    simulator: str
    commands: int
    values: int
    """How many states, thresholds and other values were compared."""
    cycles: int
    failure: str | None = None
    """What went wrong first. The bench stops there."""
    mismatch: dict[str, Any] | None = None


def missing(simulator: str) -> str | None:
    """Why `simulator` cannot be used, if it cannot."""
    if simulator == "icarus":
        if shutil.which("iverilog"):
            return None
        return (
            "Icarus Verilog is not installed. "
            "Run `sudo apt install iverilog`, or `brew install icarus-verilog` on macOS."
        )
    if not shutil.which("verilator"):
        return "Verilator is not installed."
    banner = run_tool("Verilator", ["verilator", "--version"], Path())
    if tuple(map(int, re.findall(r"\d+", banner)[:2])) < OLDEST_VERILATOR:
        return "cocotb needs Verilator {}.{:03} or later. This is {}.".format(
            *OLDEST_VERILATOR, banner.strip()
        )
    return None


def run_cocotb(
    verilog: str,
    top: str,
    bench: str,
    folder: Path,
    *,
    simulator: str = "icarus",
    environment: Mapping[str, str] | None = None,
    waves: bool = False,
) -> str:
    """Run the cocotb module `bench` in `folder`, and return the log.

    The runner does not report failed tests reliably: the caller reads what the bench wrote.
    """
    if reason := missing(require_choice("simulator", simulator, SIMULATORS)):
        raise ToolError(reason)
    source, log = folder / f"{top}.v", folder / "bench.log"
    source.write_text(verilog)
    runner = get_runner(simulator)
    runner.log.disabled = True
    shared: dict[str, Any] = {"hdl_toplevel": top, "waves": waves, "log_file": log}
    with suppress(RuntimeError, SystemExit):
        runner.build(
            sources=[source],
            build_dir=folder,
            build_args=["-Wno-fatal", "--no-timing"] if simulator == "verilator" else [],
            timescale=("1ns", "1ps"),
            **shared,
        )
        runner.test(test_module=bench, extra_env=environment or {}, **shared)
    return log.read_text(errors="replace")


def checked_verilog(config: EngineConfig) -> str:
    """The core on a strict platform. An assertion that fails only writes a line to the log, since
    one simulator would otherwise abort and the other carry on.
    """
    verilog = to_verilog(core_for(config), TOP, StrictPlatform(checks_states=True))
    return re.sub(r"assert (\(.*\));", rf'if (!\1) $display("{ASSERTED}%m");', verilog)


def _scratch_parent(simulator: str) -> Path:
    """Verilator builds with make, which refuses a folder that has a space in its path."""
    for parent in (Path(each).resolve() for each in (tempfile.gettempdir(), "/tmp", ".")):
        if simulator != "verilator" or (can_write_in(parent) and not re.search(r"\s", str(parent))):
            return parent
    raise ToolError("Verilator cannot build where a path has a space. Set $TMPDIR to one without.")


def verify(
    config: EngineConfig,
    *,
    seed: int = 0,
    commands: int | None = None,
    simulator: str | None = None,
    waves: Path | None = None,
    verilog: str | None = None,
) -> Verification:
    """Compare the RTL with the model over a seeded random sequence of commands, and then
    over refused commands and resets.

    By default there are at least 40 `commands`, and more for a small build.
    The default simulator is Verilator if a recent one is installed, and otherwise Icarus.
    `waves` is a file to write, whose suffix picks the simulator: see `WAVES`.
    `verilog` replaces the generated module `TOP`.
    """
    if commands is not None:
        require_int("commands", commands, 1, 1_000_000)
    require_int("seed", seed, 0, 2**32 - 1)
    if waves is not None:
        writers = [name for name in WAVES if WAVES[name] == waves.suffix.lower()]
        if not writers or simulator not in (None, *writers):
            raise InputError("Waveforms go in a .fst file under Icarus, or a .vcd under Verilator.")
        simulator = writers[0]
    simulator = simulator or ("icarus" if missing("verilator") else "verilator")
    with (
        tempfile.TemporaryDirectory(prefix="thresyn-", dir=_scratch_parent(simulator)) as scratch,
        progress.task(f"Running the cocotb bench under {simulator.title()}"),
    ):
        folder = Path(scratch)
        outcome = folder / "outcome.json"
        job = {"engine": config.engine, "config": asdict(config), "outcome": str(outcome)}
        log = run_cocotb(
            verilog or checked_verilog(config),
            TOP,
            "thresyn.sim.cocotb.bench",
            folder,
            simulator=simulator,
            environment={"THRESYN_BENCH": json.dumps(job | {"seed": seed, "commands": commands})},
            waves=waves is not None,
        )
        if not outcome.exists():
            raise ToolError(f"The bench did not finish under {simulator.title()}:\n{tail(log)}")
        if waves is not None:
            shutil.move(next(folder.glob(f"*{WAVES[simulator]}")), waves)
        found = json.loads(outcome.read_text())
        if broken := next((line for line in log.splitlines() if ASSERTED in line), None):
            found["failure"] = f"An assertion failed: {broken.strip()}."
        return Verification(simulator=simulator, **found)
