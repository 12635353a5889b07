"""Builds bitstreams with Yosys and nextpnr."""

import json
import shutil
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from amaranth.build import ResourceError
from amaranth.build.run import BuildPlan

from thresyn.boards.design import Design, slowed
from thresyn.boards.families import (
    ECP5,
    ECP5_LUTS,
    GOWIN,
    INTO_SPRAM,
    KEEP_COPIES,
    NO_COLLISIONS,
    family_of,
    is_up5k,
    merge_small_sets,
)
from thresyn.boards.nextpnr import place_and_route
from thresyn.boards.timing import REPORT, Domain, timed_domains
from thresyn.boards.toolchain import find_tool
from thresyn.boards.top import BoardTop
from thresyn.common import progress
from thresyn.common.errors import InputError, ToolError, option
from thresyn.common.tools import run_tool
from thresyn.hdl.netlist import collector_paused
from thresyn.sim.cache import cached, digest
from thresyn.sim.netlists import stamp

NAME = "thresyn"
SEEDS = 3
"""Placements to try while timing is missed by less than a tenth."""
SLOWING = 0.95
"""A new clock makes a new placement, whose Fmax differs by several percent."""


@dataclass(frozen=True, kw_only=True)
class Build:
    design: Design
    bitstream: Path
    """In the cache, beside the netlist and the tools' logs."""
    build_id: int
    seed: int
    domains: list[Domain]
    """The engine's is first."""
    resources: dict[str, tuple[int, int]]
    """What is used, and what there is."""

    @property
    def fmax_mhz(self) -> float:
        return self.domains[0].fmax_mhz

    @property
    def tightest(self) -> Domain:
        return min(self.domains, key=lambda domain: domain.headroom)

    @property
    def meets_timing(self) -> bool:
        return self.tightest.headroom >= 1


def prepare(design: Design, *, synth_options: str = "", then: str = "") -> tuple[BuildPlan, int]:
    """The tools' inputs, and the build ID, which is their hash. Yosys runs `then` last."""
    platform = design.board.new_platform()
    family = family_of(platform)
    first, options = (
        [NO_COLLISIONS, KEEP_COPIES] if family is ECP5 else [NO_COLLISIONS],
        f"{family.synth_options} {synth_options}",
    )
    if is_up5k(platform):
        first, options = [*first, INTO_SPRAM], f"{options} -dsp -device u"
    merge = merge_small_sets(family, asynchronous=design.ethernet is not None)
    synthesise, last_steps = f"synth_{family.name} {options} -top {NAME}", "map_ffs:"
    first += [f"{synthesise} -run :map_ffs", merge]
    if family is ECP5:
        first, last_steps = [*first, f"{synthesise} -run map_ffs:map_luts", ECP5_LUTS], "map_cells:"
    scripts = {
        "script_after_read": "; ".join(first),
        "synth_opts": f"{options} -run {last_steps}",
        "script_after_synth": then,
    }
    try:
        with progress.task("Elaborating the design"), collector_paused():
            plan = platform.prepare(BoardTop(design), NAME, emit_src=False, **scripts)
    except ResourceError as error:
        advice = f"Choose the UART's pins with {option('uart_pins', 'RX,TX')}."
        raise InputError(f"{error}. {advice}") from None
    build_id, rtlil = int.from_bytes(plan.digest(4)), f"{NAME}.il"
    plan.files[rtlil] = stamp(plan.files[rtlil], design.config, design.link, build_id)
    return plan, build_id


def commands(plan: BuildPlan) -> list[list[str]]:
    """Synthesis, place and route, and packing."""
    return json.loads(plan.files[f"build_{NAME}.json"])["commands"]


def run_step(command: list[str], folder: Path) -> None:
    name, *arguments = command
    run_tool(name, [*find_tool(name).command, *arguments], folder, caches=True)


def build(design: Design, *, seed: int = 1, may_slow: bool = False) -> Build:
    """Build `design`, or find it in the cache. The same inputs give the same bitstream.

    A design that misses timing is placed again: with further seeds, or if it `may_slow`, for a
    clock a little below the one that it reached.
    """
    attempt = partial(_attempt, design, *prepare(design))
    best = attempt(seed)
    if may_slow and best.fmax_mhz < design.clock_mhz:
        return build(slowed(design, SLOWING * best.fmax_mhz), seed=seed)
    for another in range(seed + 1, seed + SEEDS):
        if best.meets_timing or best.tightest.headroom < 0.9:
            break
        best = max(best, attempt(another), key=lambda each: each.tightest.headroom)
    if not best.meets_timing and (missed := best.tightest) is not best.domains[0]:
        raise ToolError(
            f"The {missed.name} clock misses timing on the {design.board.name}: it reaches "
            f"{missed.fmax_mhz:.1f} MHz of {missed.clock_mhz:g}. Try another {option('seed')}, or "
            "use fewer lanes."
        )
    if not best.meets_timing:
        raise ToolError(
            f"The design misses timing on the {design.board.name}: it reaches {best.fmax_mhz:.1f} "
            f"MHz, and its clock is {design.clock_mhz:g} MHz. Lower {option('clock')}, or use "
            "fewer lanes."
        )
    return best


def _attempt(design: Design, plan: BuildPlan, build_id: int, seed: int) -> Build:
    """One placement. If it misses timing, its report is cached, and it has no bitstream."""
    family = family_of(design.board.new_platform())
    synthesise, place, pack = commands(plan)
    if family is GOWIN:
        # Amaranth writes the options of the nextpnr that the Himbaechel one replaced.
        text = "\n".join(place).replace("--family\n", "--vopt\nfamily=")
        place = text.replace("--cst\n", "--vopt\ncst=").split("\n")
    place += ["--freq", str(design.clock_mhz), "--timing-allow-fail", "--report", REPORT]
    place += family.nextpnr_options
    if design.ethernet is not None:
        # Rerouting a near miss can take long, but the PHY's clock cannot be lowered instead.
        place.append("--tmg-ripup")

    def make_netlist(folder: Path) -> None:
        plan.extract(folder)
        with progress.task("Synthesising with Yosys"):
            run_step(synthesise, folder)

    def make(folder: Path) -> None:
        netlist = cached("synthesis", digest(plan.digest(), tools[0]), make_netlist)
        shutil.copytree(netlist, folder, dirs_exist_ok=True)
        title = f"Placing and routing for {design.clock_mhz:g} MHz, seed {seed}"
        with progress.task(title) as update:
            seeded = [*place, "--seed", str(seed)]
            place_and_route(seeded, design.board, folder, update)
        if all(each.headroom >= 1 for each in timed_domains(folder, design.clocks_mhz)):
            with progress.task("Packing the bitstream"):
                run_step(pack, folder)

    tools = [find_tool(command[0]).identity for command in (synthesise, place, pack)]
    folder = cached("bitstreams", digest(plan.digest(), tools, place, seed), make)
    used = json.loads((folder / REPORT).read_text())["utilization"]
    return Build(
        design=design,
        bitstream=folder / f"{NAME}{family.suffix}",
        build_id=build_id,
        seed=seed,
        domains=timed_domains(folder, design.clocks_mhz),
        resources={
            name: (used[cell]["used"], used[cell]["available"])
            for cell, name in family.cells.items()
            if cell in used
        },
    )
