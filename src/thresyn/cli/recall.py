"""Recall from pictures, .npy arrays or text grids, and name the pattern that each ends in."""

from argparse import ArgumentParser, Namespace
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from thresyn.cli.options import add_device_options, add_seed_option, chosen_device, share
from thresyn.cli.output import Outcome
from thresyn.cli.patterns import MOST_DRAWN, add_pattern_options, chosen_patterns
from thresyn.common.errors import InputError, require_choice, require_int
from thresyn.common.files import check_writable, write_atomically
from thresyn.common.wording import counted, printable
from thresyn.drawing import as_pictures, as_sheet, as_text, save_animation
from thresyn.io.results import result_paths, write_results
from thresyn.memory.endings import endings
from thresyn.memory.memory import Memory
from thresyn.model.array.commands import ORDERS
from thresyn.model.array.interface import Recall
from thresyn.model.array.trials import noise

EVERY_STEP = 40
"""After this many steps, an animation shows a long recall less and less often."""


@dataclass(frozen=True, kw_only=True)
class Verdict:
    """How one recall ended, by the patterns' names. The fields are keys of the JSON."""

    settled: bool
    match: str | None
    inverse_of: str | None
    nearest: str | None
    distance: float

    def __str__(self) -> str:
        if self.match is not None:
            apart = f", at a distance of {self.distance:,g}" if self.distance else ""
            return f"matches {self.match}{apart}"
        text = "matches no stored pattern" if self.settled else "did not settle"
        if self.inverse_of is not None:
            return f"{text}, but is the inverse of {self.inverse_of}"
        if self.nearest is None:
            return text
        return f"{text}; the nearest is {self.nearest}, {counted(int(self.distance), 'pixel')} away"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("memory", type=Path, metavar="MEMORY", help="from `thresyn store`")
    add_pattern_options(parser)
    spoil = parser.add_mutually_exclusive_group()
    spoil.add_argument(
        "--noise", type=share, metavar="SHARE", help="first flip this share, as in 0.1 or 10%%"
    )
    spoil.add_argument("--flips", type=int, default=0, metavar="N", help="first flip N pixels")
    parser.add_argument("--order", choices=ORDERS, default=ORDERS[0], help="of the updates")
    parser.add_argument(
        "-o", "--output", type=Path, help="for the results: a picture, .npy, .txt or a folder"
    )
    parser.add_argument("--sheet", type=Path, metavar="PNG", help="probes beside their results")
    parser.add_argument("--animation", type=Path, metavar="GIF", help="the recall, step by step")
    add_device_options(parser, "model")
    add_seed_option(parser)


def run(args: Namespace) -> Outcome:
    # Everything is checked on the model first, since loading a board replaces what it holds.
    memory = Memory.load(args.memory)
    read, size = chosen_patterns(args, memory), memory.inputs
    flips = args.flips if args.noise is None else round(args.noise * size)
    require_int("--flips", flips, 0, size)
    outputs = result_paths(args.output, read.names)
    _check_outputs(args, outputs, [args.memory, *read.files])
    flipped = noise(size, flips, args.seed, np.arange(len(read.names)))
    probes = np.abs(flipped - read.graded(memory.rule)) if memory.graded else flipped ^ read.bits
    if (args.on, args.board, args.preset) != ("model", None, None):
        memory = Memory.load(args.memory, **chosen_device(args))
    with memory:
        result = memory.recall(probes, order=args.order)
        found = _verdicts(memory, result)
        if args.animation:
            steps = _steps(memory, probes[:MOST_DRAWN], args.order)
            with write_atomically(args.animation) as file:
                save_animation(
                    file, {n: as_pictures(step, read.shape) for n, step in steps.items()}
                )

    states = result.states.clip(0) if memory.graded else result.states
    before, after = as_pictures(probes, read.shape), as_pictures(states, read.shape)
    cycles = [None] * len(found) if result.cycles is None else result.cycles.tolist()
    spoiled = f" with {counted(flips, 'pixel')} flipped" if flips else ""
    verdicts = [
        printable(f"{name}{spoiled}: {outcome}{f' ({spent:,} cycles)' if spent else ''}")
        for name, outcome, spent in zip(read.names, found, cycles, strict=True)
    ]
    rows = [(verdicts[n], [before[n], after[n]]) for n in range(min(len(found), MOST_DRAWN))]
    write_results(outputs, after, states.reshape(-1, *read.shape))
    if args.sheet:
        with write_atomically(args.sheet) as file:
            as_sheet(rows).save(file, "PNG")

    written = [str(path) for path in (args.output, args.sheet, args.animation) if path]
    matched = sum(outcome.match is not None for outcome in found)
    lines = [f"{verdict}\n{as_text(pair, gap=4)}\n" for verdict, pair in rows]
    lines += [*verdicts[MOST_DRAWN:], *read.notes]
    lines.append(f"{matched:,} of {counted(len(found), 'probe')} ended in a stored pattern.")
    lines += [f"Wrote {', '.join(written)}."] * bool(written)
    results = [
        {"probe": name, **vars(outcome), "cycles": spent, "state": state}
        for name, outcome, spent, state in zip(read.names, found, cycles, states * 1, strict=True)
    ]
    data = {"results": results, "matched": matched, "flips": flips, "notes": read.notes}
    return Outcome("\n".join(lines), data)


def _verdicts(memory: Memory, result: Recall) -> list[Verdict]:
    ends, names = endings(result, memory.patterns), [*memory.names, None]  # Slot -1 is none.
    columns = ends.ending, ends.pattern, ends.nearest, ends.distance
    return [
        Verdict(
            settled=ending != "unsettled",
            match=names[slot] if ending == "stored" else None,
            inverse_of=names[slot] if ending == "inverse" else None,
            nearest=names[nearest],
            distance=distance,
        )
        for ending, slot, nearest, distance in zip(*(c.tolist() for c in columns), strict=True)
    ]


def _steps(memory: Memory, probes: NDArray, order: str) -> dict[int, NDArray]:
    """The states after each number of steps, until all are final or the limit is near."""
    final, steps, limit = memory.recall(probes, order=order).states, {0: probes}, 0
    while not np.array_equal(steps[limit], final) and limit < 2**15:
        limit += 1 if limit < EVERY_STEP else limit // 2
        steps[limit] = memory.recall(probes, order=order, limit=limit).states
    return steps


def _check_outputs(args: Namespace, results: list[Path], inputs: list[Path]) -> None:
    paths = list(results)
    for option, path, suffix in (
        ("sheet", args.sheet, ".png"),
        ("animation", args.animation, ".gif"),
    ):
        if path is not None:
            require_choice(f"The suffix of --{option}", path.suffix.lower(), (suffix,))
            paths.append(path)
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError("-o, --sheet and --animation must name different files.")
    if args.output and args.output not in results:
        args.output.mkdir(exist_ok=True)
    for path in paths:
        check_writable(path, inputs=inputs)
