"""Learn the letters of THRESYN and recall them from noise, with the default rule and the paper's.

Every threshold and state is compared with the golden model.
"""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from thresyn.cli.options import add_device_options, add_seed_option
from thresyn.cli.output import Outcome
from thresyn.common.errors import require_int
from thresyn.common.files import check_writable, write_atomically
from thresyn.drawing import as_sheet, as_text
from thresyn.letters import LETTERS, NAMES
from thresyn.memory.memory import Memory
from thresyn.model.array.trials import noise

TITLES = {"perceptron": "the perceptron rule (default)", "hebb": "the paper's Hebbian rule"}
PATTERNS = LETTERS.reshape(len(LETTERS), -1)


def add_arguments(parser: ArgumentParser) -> None:
    add_device_options(parser, "sim")
    add_seed_option(parser)
    parser.add_argument("--flips", type=int, default=10, help="pixels of noise (default: 10)")
    parser.add_argument("-o", "--output", type=Path, default=Path("thresyn-demo.png"))


def run(args: Namespace) -> Outcome:
    check_writable(args.output)
    count, size = PATTERNS.shape
    flips = require_int("--flips", args.flips, 0, size)
    probes = PATTERNS ^ noise(size, flips, args.seed, np.arange(count))
    board = args.board or ("icebreaker" if args.on == "sim" else None)
    results = {rule: _learn_and_recall(args, board, rule, probes) for rule in TITLES}

    rows = [("Original", PATTERNS), (f"Noisy: {flips} of {size} pixels flipped", probes)]
    notes = ["", ""]
    for rule, result in results.items():
        rows.append(
            (f"Recalled with {TITLES[rule]}: {result['exact']} of {count}", result["states"])
        )
        cycles = "" if result["cycles"] is None else " ".join(f"{n:<10}" for n in result["cycles"])
        notes.append((cycles and f"\n{cycles.rstrip()} cycles") + f"\n{result['summary']}")
    sheet = [(title, list(states.reshape(LETTERS.shape))) for title, states in rows]
    with write_atomically(args.output) as file:
        as_sheet(sheet).save(file, "PNG")

    mismatches = sum(result["mismatches"] for result in results.values())
    where = {"sim": f"The simulated RTL of the {board} build", "model": None}.get(
        args.on, "The board"
    )
    verdict = (
        f"differs from the golden model in {mismatches:,} of"
        if mismatches
        else "matches the golden model in all"
    )
    compared = sum(result["compared"] for result in results.values())
    text = [
        f"{title}\n{as_text(row)}{note}" for (title, row), note in zip(sheet, notes, strict=True)
    ]
    text.append(
        (f"{where} {verdict} {compared:,} thresholds and states.\n" if where else "")
        + f"The pictures are in {args.output}."
    )
    data = {"on": args.on, "board": board, "mismatches": mismatches, "picture": args.output}
    return Outcome("\n\n".join(text), data | {"rules": results}, ok=not mismatches)


def _learn_and_recall(
    args: Namespace, board: str | None, rule: str, probes: np.ndarray
) -> dict[str, Any]:
    size = PATTERNS.shape[1]
    with Memory(size, on=args.on, board=board, preset=args.preset) as memory:
        report = memory.store(PATTERNS, rule, names=list(NAMES), seed=args.seed, strict=False)
        result, thresholds = memory.recall(probes), memory.thresholds
    model = Memory(size, memory.threshold_bits)
    model.store(PATTERNS, rule, seed=args.seed, strict=False)
    differences = np.append(
        thresholds != model.thresholds, result.states != model.recall(probes).states
    )
    return {
        "report": asdict(report),
        "summary": str(report),
        "states": result.states,
        "exact": int((result.states == PATTERNS).all(axis=1).sum()),
        "cycles": result.cycles,
        "compared": differences.size,
        "mismatches": int(differences.sum()),
    }
