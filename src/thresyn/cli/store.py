"""Learn pictures, .npy arrays or text grids, and save the memory.

If the memory's file exists already, the patterns are added to it.
"""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from thresyn.cli.options import add_device_options, add_seed_option, chosen_device
from thresyn.cli.output import Outcome
from thresyn.cli.patterns import add_pattern_options, advising_options, chosen_patterns, gallery
from thresyn.common.errors import InputError
from thresyn.common.files import check_writable, holds_anything
from thresyn.common.wording import counted, listed, printable
from thresyn.io.patterns import Patterns
from thresyn.memory.matching import stored_levels
from thresyn.memory.memory import RULES, Memory
from thresyn.model.array.config import MAX_NEURONS

ANEW = "To start a new memory in its place, pass --replace."


def add_arguments(parser: ArgumentParser) -> None:
    add_pattern_options(parser)
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="MEMORY")
    parser.add_argument("--replace", action="store_true", help="start anew if MEMORY exists")
    parser.add_argument("--rule", choices=RULES, help="default: MEMORY's, or perceptron")
    parser.add_argument("--graded", action="store_true", help="keep grey, with 0.5 as unknown")
    parser.add_argument("--threshold-bits", "--bits", type=int, metavar="B", help="default: 8")
    parser.add_argument(
        "--no-strict", action="store_true", help="keep patterns even if they cannot be recalled"
    )
    add_device_options(parser, "model")
    add_seed_option(parser)


def run(args: Namespace) -> Outcome:
    check_writable(args.output, inputs=args.files)
    earlier = _earlier_memory(args)
    try:
        patterns = chosen_patterns(args, earlier)
    except InputError as error:
        adding = f" {args.output} exists, so these would be added to it. {ANEW}"
        raise InputError(f"{error}{adding * ('the memory' in str(error))}") from None
    check_writable(args.output, inputs=patterns.files)

    rule = args.rule or (earlier and earlier.rule) or "perceptron"
    graded = earlier.graded if earlier else args.graded
    values, notes = patterns.graded(rule) if graded else patterns.bits, list(patterns.notes)
    if graded and rule == "perceptron" and not np.array_equal(values, patterns.bits):
        values = patterns.bits
        notes.append(
            "The perceptron rule takes only black and white, so grey was rounded. "
            "--rule prototype keeps it."
        )
    new = _new_patterns(earlier, values, patterns.names, notes)
    held, lines, data = len(earlier.names) if earlier else 0, list(notes), {}
    with advising_options(), _open(args, earlier, patterns, rule, held + len(new)) as memory:
        if new:
            chosen = values[list(new.values())]
            report = memory.store(
                chosen, rule, names=list(new), strict=not args.no_strict, seed=args.seed
            )
            memory.save(args.output)
            lines = [gallery(chosen, patterns.shape), printable(listed(list(new))), "", *notes]
            lines.append(str(report))
            data = asdict(report) | {"survives": report.survives}
    if held:
        lines.append(f"Added {counted(len(new), 'pattern')} to the {held:,} in {args.output}.")
    else:
        lines.append(f"The memory is in {args.output}.")
    data |= {
        "patterns": len(memory.names),
        "neurons": memory.neurons,
        "shape": memory.shape,
        "names": memory.names,
        "added": len(new),
        "notes": notes,
        "memory": args.output,
    }
    return Outcome("\n".join(lines), data)


def _earlier_memory(args: Namespace) -> Memory | None:
    if args.replace or not holds_anything(args.output):
        return None
    try:
        memory = Memory.load(args.output)
    except InputError as error:
        raise InputError(f"{error} {ANEW}") from None
    for option, given, own in (
        ("--threshold-bits", args.threshold_bits, memory.threshold_bits),
        ("--rule", args.rule, memory.rule or args.rule),
    ):
        if given not in (None, own):
            raise InputError(f"{args.output} was made with {option} {own}, not {given}. {ANEW}")
    if args.graded and not memory.graded:
        raise InputError(f"{args.output} was made without --graded. {ANEW}")
    return memory


def _open(
    args: Namespace, earlier: Memory | None, patterns: Patterns, rule: str, count: int
) -> Memory:
    """A memory with room for `count` patterns, holding the earlier ones."""
    if earlier is not None and (rule != "prototype" or count <= earlier.neurons):
        return Memory.load(args.output, **chosen_device(args))
    inputs = patterns.levels.shape[1]
    if rule == "prototype" and count > MAX_NEURONS:
        raise InputError(f"That would make {count:,} prototypes, and the limit is {MAX_NEURONS:,}.")
    memory = Memory(
        max(2, count) if rule == "prototype" else inputs,
        earlier.threshold_bits if earlier else args.threshold_bits,
        graded=earlier.graded if earlier else args.graded,
        inputs=inputs,
        shape=(patterns.shape[0], patterns.shape[1]) if len(patterns.shape) == 2 else None,
        **chosen_device(args),
    )
    if earlier is not None and earlier.names:
        memory.store(earlier.patterns, rule, names=earlier.names)
    return memory


def _new_patterns(
    earlier: Memory | None, values: NDArray, names: list[str], notes: list[str]
) -> dict[str, int]:
    """The index of each pattern that is not held yet, by a name that is not taken."""
    steps = 2 * earlier.config.max_code if earlier else 2**16

    def key(row: NDArray) -> bytes:
        return np.rint((row.astype(float) - 0.5) * steps).astype(np.int32).tobytes()

    taken, new, repeats = set(earlier.names if earlier else ()), {}, []
    known = (
        dict(zip(map(key, stored_levels(earlier)), earlier.names, strict=True)) if earlier else {}
    )
    for index, (row, given) in enumerate(zip(values, names, strict=True)):
        if (twin := known.get(key(row))) is not None:
            repeats.append(given if twin == given else f"{given} (as {twin})")
            continue
        name, copy = given, 1
        while name in taken:
            copy += 1
            name = f"{given} ({copy})"
        taken.add(name)
        known[key(row)], new[name] = name, index
    if repeats:
        notes.append(f"Stored already: {printable(listed(repeats))}.")
    return new
