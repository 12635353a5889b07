"""Learn pictures, .npy arrays or text grids, and save the memory.

If the memory's file exists already, the patterns are added to it.
"""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from thresyn.cli.options import add_device_options, add_seed_option, chosen_device
from thresyn.cli.output import Outcome
from thresyn.cli.patterns import add_pattern_options, add_strict_option, chosen_patterns, gallery
from thresyn.common.errors import InputError
from thresyn.common.files import check_writable, holds_anything, locked
from thresyn.common.wording import counted, listed, printable
from thresyn.io.patterns import Patterns
from thresyn.memory.coding import as_unit, first_copies
from thresyn.memory.file import read_memory
from thresyn.memory.location import Place
from thresyn.memory.memory import Memory
from thresyn.memory.report import refuse_near_duplicates
from thresyn.memory.rules import CUSTOM, RULES
from thresyn.model.array.config import MAX_NEURONS, MAX_PATTERNS

ANEW = "To start a new memory in its place, pass --replace."


def add_arguments(parser: ArgumentParser) -> None:
    add_pattern_options(parser)
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="MEMORY")
    parser.add_argument("--replace", action="store_true", help="start anew if MEMORY exists")
    parser.add_argument("--rule", choices=RULES, help="default: MEMORY's, or perceptron")
    parser.add_argument("--graded", action="store_true", help="keep grey, with 0.5 as unknown")
    parser.add_argument("--threshold-bits", "--bits", type=int, metavar="B", help="default: 8")
    add_strict_option(parser)
    add_device_options(parser, "model")
    add_seed_option(parser)


def run(args: Namespace) -> Outcome:
    check_writable(args.output, inputs=args.files)
    with locked(args.output):
        return _store(args)


def _store(args: Namespace) -> Outcome:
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
    if graded and RULES[rule].on_levels is None and not np.array_equal(values, patterns.bits):
        values = patterns.bits
        notes.append(
            f"The {rule} rule takes only black and white, so grey was rounded. "
            "--rule prototype keeps it."
        )
    new = _new_patterns(earlier, values, patterns.names, notes)
    chosen = values[list(new.values())]
    held, lines, data = len(earlier.names) if earlier else 0, list(notes), {}
    if RULES[rule].converges and not args.no_strict and not earlier and len(new) <= MAX_PATTERNS:
        refuse_near_duplicates(chosen > 0.5, list(new))  # Before a board is made blank for them.
    with _open(args, earlier, patterns, rule, held + len(new)) as memory:
        if new:
            report = memory.store(
                chosen, rule, names=list(new), strict=not args.no_strict, seed=args.seed
            )
            memory.save(args.output)
            lines = [gallery(chosen, patterns.shape), printable(listed(list(new))), "", *notes]
            lines.append(str(report))
            data = asdict(report) | {"survives": report.survives}
    added = len(memory.names) - held
    if held:
        lines.append(f"Added {counted(added, 'pattern')} to the {held:,} in {args.output}.")
    else:
        lines.append(f"The memory is in {args.output}.")
    data |= {
        "patterns": len(memory.names),
        "neurons": memory.neurons,
        "shape": memory.shape,
        "names": memory.names,
        "added": added,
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
    if memory.rule == CUSTOM:
        raise InputError(
            f"{args.output} learned by a function, so only Python can add to it, with that "
            f"function as the rule. {ANEW}"
        )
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
    prototypes = RULES[rule].on_bits is None
    if earlier is not None and (not prototypes or count <= earlier.neurons):
        return Memory.load(args.output, **chosen_device(args))
    if prototypes and count > MAX_NEURONS:
        raise InputError(f"That would make {count:,} prototypes, and the limit is {MAX_NEURONS:,}.")
    if earlier is not None and earlier.names:
        saved = read_memory(args.output)
        grown = replace(saved, notes=replace(saved.notes, neurons=count))
        return Memory.holding(grown, Place(**chosen_device(args)))
    inputs = patterns.levels.shape[1]
    return Memory(
        max(2, count) if prototypes else inputs,
        earlier.threshold_bits if earlier else args.threshold_bits,
        graded=earlier.graded if earlier else args.graded,
        inputs=inputs,
        shape=patterns.shape if len(patterns.shape) == 2 else None,
        **chosen_device(args),
    )


def _new_patterns(
    earlier: Memory | None, values: NDArray, names: list[str], notes: list[str]
) -> dict[str, int]:
    """The index of each pattern that is not held yet, by a name that is not taken."""
    steps = 2 * earlier.config.max_code if earlier else 2**16
    held = as_unit(earlier.patterns) if earlier else values[:0]
    codes = (np.rint((rows - 0.5) * steps).astype(np.int32) for rows in (held, values))
    called = [*(earlier.names if earlier else ()), *names]
    taken, new, repeats = set(called[: len(held)]), {}, []
    for index, (first, given) in enumerate(zip(first_copies(*codes), names, strict=True)):
        if first < len(held) + index:
            repeats.append(given if called[first] == given else f"{given} (as {called[first]})")
            continue
        name, copy = given, 1
        while name in taken:
            copy += 1
            name = f"{given} ({copy})"
        taken.add(name)
        called[first], new[name] = name, index
    if repeats:
        notes.append(f"Stored already: {printable(listed(repeats))}.")
    return new
