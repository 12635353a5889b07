"""The measurements that are counted in simulated cycles."""

import numpy as np
from numpy.typing import NDArray
from sklearn.datasets import load_digits

from thresyn import Memory
from thresyn.boards.catalog import BOARDS
from thresyn.boards.design import Design, plan_design
from thresyn.devices.link import Link
from thresyn.hdl.engines import driver_for
from thresyn.model.array.trials import noise
from thresyn.model.commands import words_for
from thresyn.sim.line import SimulatedPort
from thresyn.sim.virtual import CompiledTop
from thresyn.sim.wire import FRAME_BITS, Wire

Table = list[list[str]]


def workload(seed: int, size: int, held: int, count: int) -> tuple[NDArray, NDArray, NDArray]:
    """Random patterns, probes of them in random order with 10% flipped, and the right answers."""
    rng = np.random.default_rng(seed)
    patterns = rng.random((held, size)) < 0.5
    answers = rng.choice(patterns, count)
    return patterns, answers ^ noise(size, round(size / 10), seed, np.arange(count)), answers


def design_of(board: str, preset: str = "default") -> Design:
    chosen = BOARDS[board].preset(preset)
    return plan_design(BOARDS[board], chosen.config, chosen.clock_mhz)


def hardware(seed: int) -> Table:
    table = [["What", "Build", "Cycles", "Clock", "Time", "Exact"]]

    def add(what: str, board: str, preset: str, cycles: float, exact: float | None) -> None:
        clock = design_of(board, preset).clock_mhz
        time = (
            f"{cycles / clock:,.3g} µs"
            if cycles < 1e3 * clock
            else f"{cycles / clock / 1e3:.3g} ms"
        )
        share = "" if exact is None else f"{exact:.1%}"
        table.append([what, f"{board} {preset}", f"{cycles:,.0f}", f"{clock:.4g} MHz", time, share])
        print(*table[-1], flush=True)

    for board, preset, held, count in (
        ("icebreaker", "default", 10, 2000),
        ("ulx3s-85f", "default", 20, 1000),
    ):
        config = design_of(board, preset).config
        patterns, probes, answers = workload(seed, config.neurons, held, count)
        model = Memory(config.neurons, config.threshold_bits)
        model.store(patterns)
        memory = Memory(config.neurons, on="sim", board=board, preset=preset)
        report, result = memory.store(patterns), memory.recall(probes)
        if (result.states != model.recall(probes).states).any() or (
            memory.thresholds != model.thresholds
        ).any():
            raise SystemExit(f"{board} {preset} differs from the model.")
        what = f"N={config.neurons}, {held} patterns"
        exact = (result.states == answers).all(axis=1).mean()
        add(f"Recall, {what}", board, preset, result.cycles.mean(), exact)
        add(f"Training, {what}", board, preset, report.cycles, None)
        if config.trials:
            tally = memory.trials(round(config.neurons / 10), 50, seed=seed)
            add(
                f"On-chip trial, {what}",
                board,
                preset,
                tally.cycles / (50 * held),
                tally.recalled.mean() / 50,
            )

    config = design_of("ulx3s-85f", "graded").config
    patterns, probes, answers = workload(seed, config.inputs, config.neurons, 50)
    memory = Memory(config.neurons, on="sim", board="ulx3s-85f", graded=True)
    memory.store(patterns, "prototype")
    result, what = (
        memory.recall(probes),
        f"Best of {config.neurons} prototypes of {config.inputs} bytes",
    )
    add(
        what,
        "ulx3s-85f",
        "graded",
        result.cycles.mean(),
        (result.states == answers).all(axis=1).mean(),
    )
    return table


def link(seed: int) -> Table:
    """The iCEBreaker's top level at its real clock and baud rate."""
    design, count = design_of("icebreaker"), 4000
    wire = Wire(CompiledTop(design.config, design.link), design.link.divisor)
    port = SimulatedPort(wire, design.link.clock_hz, latency=0.016)
    device = driver_for(design.config, Link(port, "the line", clock=port.clock))
    patterns, probes, answers = workload(seed, 100, 10, count)
    device.write_patterns(0, patterns)
    device.hold(len(patterns), "perceptron")
    device.perceptron(635, 100)
    start = port.clock()
    exact = (device.recall(probes, "rounds", 1000).states == answers).all(axis=1).mean()
    rate = count / (port.clock() - start)

    def line_limit(size: int) -> float:
        return design.baud / FRAME_BITS / (4 + 4 * words_for(size, 1))

    share = rate / line_limit(100)
    return [
        ["Through the UART", "Recalls a second", "Share of the line rate"],
        [f"N=100, simulated ({exact:.1%} exact)", f"{rate:,.0f}", f"{share:.0%}"],
        ["N=256, at that same share", f"{share * line_limit(256):,.0f}", ""],
    ]


def capacity(seed: int) -> Table:
    """Means over 20 draws. The RTL must give the same thresholds and states as the model."""
    digits, table = load_digits().data > 7, [["Patterns", "Flipped bits", "Recalled exactly"]]
    for what, size, held, flips in (("random", 100, 44, 10), ("digits", 64, 15, 6)):
        shares, rng = [], np.random.default_rng(seed)
        while len(shares) < 20:
            drawn = (
                rng.random((held, size)) < 0.5
                if what == "random"
                else rng.choice(digits, held, replace=False)
            )
            if np.isin((drawn[:, None] != drawn).sum(axis=2), (1, size - 1)).any():
                continue
            model, rtl = Memory(size), Memory(size, on="sim")
            tallies = []
            for memory in (model, rtl):
                memory.store(drawn)
                tallies.append(memory.trials(flips, 10, seed=seed + len(shares)).recalled)
            if (tallies[0] != tallies[1]).any() or (model.thresholds != rtl.thresholds).any():
                raise SystemExit("The RTL differs from the model.")
            shares.append(tallies[0].mean() / 10)
        table.append([f"{held} {what}, N={size}", str(flips), f"{np.mean(shares):.1%}"])
    return table
