"""Learn the letters of THRESYN, recall them from noise, and complete them from their top halves.

The paper's rule is shown beside the default one. Every threshold and state is compared with the
golden model.
"""

from argparse import ArgumentParser, Namespace
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from thresyn.cli.options import add_device_options, add_seed_option
from thresyn.cli.output import Outcome
from thresyn.common.errors import require_int
from thresyn.common.files import check_writable, write_atomically
from thresyn.drawing import as_text, with_hidden
from thresyn.drivers.base import OldGatewareError
from thresyn.letters import LETTERS, NAMES
from thresyn.memory.memory import Memory
from thresyn.model.array.interface import Recall
from thresyn.model.array.trials import noise
from thresyn.sheets import Panel, as_sheet

TITLES = {"perceptron": "the perceptron rule (default)", "hebb": "the paper's Hebbian rule"}
PATTERNS = LETTERS.reshape(len(LETTERS), -1)
COUNT, SIZE = PATTERNS.shape
TOP_HALF = np.arange(SIZE) < SIZE // 2


def add_arguments(parser: ArgumentParser) -> None:
    add_device_options(parser, "sim")
    add_seed_option(parser)
    parser.add_argument("--flips", type=int, default=10, help="pixels of noise (default: 10)")
    parser.add_argument("-o", "--output", type=Path, default=Path("thresyn-demo.png"))


def run(args: Namespace) -> Outcome:
    check_writable(args.output)
    flips = require_int("--flips", args.flips, 0, SIZE)
    probes = PATTERNS ^ noise(SIZE, flips, args.seed, np.arange(COUNT))
    board = args.board or ("icebreaker" if args.on == "sim" else None)
    results = {rule: _learn_and_recall(args, board, rule, probes) for rule in TITLES}

    rows = [("Original", PATTERNS, ""), (f"Noisy: {flips} of {SIZE} pixels flipped", probes, "")]
    for rule, result in results.items():
        rows.append(_row(f"Recalled with {TITLES[rule]}", result, f"\n{result['summary']}"))
    if completed := results["perceptron"].get("completed"):
        rows.append(("Half hidden", with_hidden(PATTERNS, TOP_HALF), ""))
        rows.append(_row(f"Completed with {TITLES['perceptron']}", completed))
    sheet = [(title, _beside_originals(states)) for title, states, _ in rows]
    with write_atomically(args.output) as file:
        as_sheet(sheet, columns=2).save(file, "PNG")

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
        f"{title}\n{as_text(list(states.reshape(LETTERS.shape)))}{note}"
        for title, states, note in rows
    ]
    text.append(
        (f"{where} {verdict} {compared:,} thresholds and states.\n" if where else "")
        + f"The pictures are in {args.output}."
    )
    data = {"on": args.on, "board": board, "mismatches": mismatches, "picture": args.output}
    return Outcome("\n\n".join(text), data | {"rules": results}, ok=not mismatches)


def _beside_originals(states: NDArray) -> list[Panel]:
    pairs = zip(states.reshape(LETTERS.shape), LETTERS, strict=True)
    return [Panel(picture, original=letter) for picture, letter in pairs]


def _row(title: str, result: dict[str, Any], note: str = "") -> tuple[str, NDArray, str]:
    if result["cycles"] is not None:
        cycles = " ".join(f"{n:<10}" for n in result["cycles"])
        note = f"\n{cycles.rstrip()} cycles{note}"
    return f"{title}: {result['exact']} of {COUNT}", result["states"], note


def _learn_and_recall(
    args: Namespace, board: str | None, rule: str, probes: NDArray
) -> dict[str, Any]:
    with Memory(SIZE, on=args.on, board=board, preset=args.preset) as memory:
        model = Memory(SIZE, memory.threshold_bits)
        report = memory.store(PATTERNS, rule, names=list(NAMES), seed=args.seed, strict=False)
        model.store(PATTERNS, rule, seed=args.seed, strict=False)
        data = _facts(memory.recall(probes))
        differences = [
            memory.thresholds != model.thresholds,
            data["states"] != model.recall(probes).states,
        ]
        if rule == "perceptron":
            halves = PATTERNS & TOP_HALF
            with suppress(OldGatewareError):  # Such a board still shows the rest.
                data["completed"] = _facts(memory.recall(halves, known=TOP_HALF))
                expected = model.recall(halves, known=TOP_HALF).states
                differences.append(data["completed"]["states"] != expected)
    return data | {
        "report": asdict(report),
        "summary": str(report),
        "compared": sum(each.size for each in differences),
        "mismatches": sum(int(each.sum()) for each in differences),
    }


def _facts(result: Recall) -> dict[str, Any]:
    exact = int((result.states == PATTERNS).all(axis=1).sum())
    return {"states": result.states, "exact": exact, "cycles": result.cycles}
