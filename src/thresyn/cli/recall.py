"""Recall from pictures, .npy arrays or text grids, and name the pattern that each ends in.

Without FILE, the probes are the stored patterns, for --noise or --hide to spoil. Without MEMORY,
the memory is the one that the board --on holds, which stays as it is.
"""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from contextlib import suppress
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from thresyn.cli.options import add_device_options, add_seed_option, chosen_device
from thresyn.cli.output import Outcome
from thresyn.cli.patterns import MOST_DRAWN, add_pattern_options
from thresyn.cli.probes import Probes, add_spoiling_options, chosen_probes
from thresyn.cli.slides import Slides
from thresyn.cli.verdicts import summary, verdicts
from thresyn.common.errors import InputError, require_choice
from thresyn.common.files import archive_kind, check_writable, write_atomically
from thresyn.common.wording import printable
from thresyn.drawing import as_pictures, as_text, with_hidden
from thresyn.io.results import result_paths, write_results
from thresyn.memory.coding import as_unit
from thresyn.memory.memory import Memory
from thresyn.memory.temperature import SWEEPS
from thresyn.model.array.commands import ORDERS


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "memory", nargs="?", type=Path, metavar="MEMORY", help="from `thresyn store`"
    )
    add_pattern_options(parser, files="*")
    add_spoiling_options(parser)
    parser.add_argument("--hold", action="store_true", help="never change the known pixels")
    parser.add_argument("--order", choices=ORDERS, default=ORDERS[0], help="of the updates")
    parser.add_argument(
        "--temperature", type=_temperatures, metavar="T", help="or several, as 4,2,1, to anneal"
    )
    parser.add_argument("--sweeps", type=int, metavar="N", help=f"at each (default: {SWEEPS})")
    parser.add_argument(
        "-o", "--output", type=Path, help="for the results: a picture, .npy, .txt or a folder"
    )
    parser.add_argument("--sheet", type=Path, metavar="PNG", help="original, probe and result")
    parser.add_argument("--animation", type=Path, metavar="GIF", help="the recall, step by step")
    add_device_options(parser, "model")
    add_seed_option(parser)


def run(args: Namespace) -> Outcome:
    if args.animation and args.temperature:
        raise InputError("--animation follows steps, and a recall at a --temperature has none.")
    if _names_no_memory(args):
        args.files = [args.memory, *args.files] if args.memory else []
        with Memory.attach(**chosen_device(args)) as memory:
            return _recall(args, memory, *_prepare(args, memory))
    # Everything is checked on the model first, since loading a board replaces what it holds.
    memory = Memory.load(args.memory)
    probes, outputs = _prepare(args, memory)
    if (args.on, args.board, args.preset) != ("model", None, None):
        memory = Memory.load(args.memory, **chosen_device(args))
    with memory:
        return _recall(args, memory, probes, outputs)


def _names_no_memory(args: Namespace) -> bool:
    """Whether a board's own memory is meant. No file is both a saved memory and a probe."""
    if args.on in ("model", "sim"):
        if args.memory is None:
            raise InputError("Name a saved memory, or pass --on for the one that a board holds.")
        return False
    with suppress(InputError):
        return args.memory is None or not archive_kind(args.memory)
    return True


def _prepare(args: Namespace, memory: Memory) -> tuple[Probes, list[Path]]:
    """The probes, and the files for their results."""
    probes = chosen_probes(args, memory)
    if args.hold and probes.known.all():
        raise InputError("With every pixel known, --hold leaves none to change. Pass --hide.")
    outputs = result_paths(args.output, probes.names)
    _check_outputs(args, outputs, [*filter(None, [args.memory]), *probes.files])
    return probes, outputs


def _recall(args: Namespace, memory: Memory, probes: Probes, outputs: list[Path]) -> Outcome:
    result = memory.recall(probes.values, **_options(args, probes.known))
    found, states = verdicts(result.endings, probes.expected, memory.names), as_unit(result.states)
    shown = with_hidden(probes.values[:MOST_DRAWN], probes.known[:MOST_DRAWN])
    before, after = as_pictures(shown, probes.shape), as_pictures(states, probes.shape)
    cycles = [None] * len(found) if result.cycles is None else result.cycles.tolist()
    titles = [
        printable(f"{title}: {verdict}{f' ({spent:,} cycles)' if spent else ''}")
        for title, verdict, spent in zip(probes.titles, found, cycles, strict=True)
    ]
    rows = [(titles[n], [before[n], after[n]]) for n in range(len(before))]

    slides = Slides(memory, probes, before)
    if args.animation:
        with write_atomically(args.animation) as file:
            slides.save_animation(file, _options(args, probes.known[:MOST_DRAWN]), titles)
    write_results(outputs, after, states.reshape(-1, *probes.shape))
    if args.sheet:
        with write_atomically(args.sheet) as file:
            slides.save_sheet(file, titles, after)

    written = [str(path) for path in (args.output, args.sheet, args.animation) if path]
    lines = [f"{title}\n{as_text(pair, gap=4)}\n" for title, pair in rows]
    lines += [*titles[MOST_DRAWN:], *probes.notes, *summary(found)]
    lines += [f"Wrote {', '.join(written)}."] * bool(written)
    columns = probes.names, found, (~probes.known).sum(axis=1), probes.flips, cycles, states * 1
    results = [
        {"probe": name, **vars(verdict), "hidden": hidden, "flips": flips}
        | {"cycles": spent, "state": state}
        for name, verdict, hidden, flips, spent, state in zip(*columns, strict=True)
    ]
    data = {
        "results": results,
        "matched": sum(verdict.match is not None for verdict in found),
        "paired": sum(verdict.right is not None for verdict in found),
        "right": sum(verdict.right is True for verdict in found),
        "flips": probes.flips.max(),
        "notes": probes.notes,
    }
    return Outcome("\n".join(lines), data)


def _options(args: Namespace, known: NDArray) -> dict[str, Any]:
    """As `Memory.recall` takes them."""
    options = {name: getattr(args, name) for name in ("order", "temperature", "sweeps", "seed")}
    return options if known.all() else options | {"known": known, "hold": args.hold}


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


def _temperatures(text: str) -> list[float]:
    try:
        return [float(each) for each in text.split(",")]
    except ValueError:
        raise ArgumentTypeError(f"must be a number or several, as 4,2,0.5, not {text!r}") from None
