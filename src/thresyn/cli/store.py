"""Learn pictures, .npy arrays or text grids, and save the memory.

If the memory's file exists already, the patterns are added to it.
"""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path

from numpy.typing import NDArray

from thresyn.cli.options import add_device_options, add_seed_option
from thresyn.cli.output import Outcome
from thresyn.cli.patterns import add_pattern_options, advising_options, chosen_patterns, gallery
from thresyn.files import check_writable
from thresyn.memory import Memory
from thresyn.model.array.commands import RULES
from thresyn.model.errors import InputError
from thresyn.readers.patterns import Patterns
from thresyn.readers.text import counted, listed, printable

ANEW = "To start a new memory in its place, pass --replace."


def add_arguments(parser: ArgumentParser) -> None:
    add_pattern_options(parser)
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="MEMORY")
    parser.add_argument("--replace", action="store_true", help="start anew if MEMORY exists")
    parser.add_argument("--rule", choices=RULES[1:], help="default: MEMORY's, or perceptron")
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

    with advising_options(), _open(args, earlier, patterns) as memory:
        held, values = len(memory.names), patterns.bits
        new, notes = _new_patterns(memory, values, patterns.names)
        lines, data = [*patterns.notes, *notes], {}
        if new:
            rule = args.rule or memory.rule or "perceptron"
            chosen = values[list(new.values())]
            report = memory.store(
                chosen, rule, names=list(new), strict=not args.no_strict, seed=args.seed
            )
            memory.save(args.output)
            lines = [gallery(chosen, patterns.shape), printable(listed(list(new))), "", *lines]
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
        "notes": patterns.notes + notes,
        "memory": args.output,
    }
    return Outcome("\n".join(lines), data)


def _earlier_memory(args: Namespace) -> Memory | None:
    if args.replace or not args.output.exists() or not args.output.stat().st_size:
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
    return memory


def _open(args: Namespace, earlier: Memory | None, patterns: Patterns) -> Memory:
    place = {"on": args.on, "board": args.board, "preset": args.preset}
    if earlier is not None:
        return Memory.load(args.output, **place)
    shape = (patterns.shape[0], patterns.shape[1]) if len(patterns.shape) == 2 else None
    return Memory(patterns.levels.shape[1], args.threshold_bits, shape=shape, **place)


def _new_patterns(
    memory: Memory, values: NDArray, names: list[str]
) -> tuple[dict[str, int], list[str]]:
    """The index of each pattern that is not held yet, by a name that is not taken, and notes."""
    held = memory.patterns > 0
    known = {row.tobytes(): name for row, name in zip(held, memory.names, strict=True)}
    taken, new, repeats = set(memory.names), {}, []
    for index, (row, given) in enumerate(zip(values, names, strict=True)):
        if (twin := known.get(row.tobytes())) is not None:
            repeats.append(given if twin == given else f"{given} (as {twin})")
            continue
        name, copy = given, 1
        while name in taken:
            copy += 1
            name = f"{given} ({copy})"
        taken.add(name)
        known[row.tobytes()], new[name] = name, index
    return new, [f"Stored already: {printable(listed(repeats))}."] * bool(repeats)
