"""What `store`, `recall` and `forget` share: the options for reading patterns, and showing them."""

import re
import shutil
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from dataclasses import replace
from pathlib import Path

from numpy.typing import NDArray

from thresyn.cli.flags import with_flags
from thresyn.common.errors import require_int
from thresyn.drawing import as_pictures, as_text
from thresyn.io.arrays import MAX_VALUES
from thresyn.io.patterns import LAYOUTS, Patterns, read_patterns
from thresyn.io.pictures import Shape
from thresyn.memory.memory import Memory

MOST_DRAWN = 32


def add_pattern_options(parser: ArgumentParser, files: str = "+") -> None:
    """`files` is how many there may be, in argparse's terms."""
    parser.add_argument(
        "files", nargs=files, type=Path, metavar="FILE", help="picture, array, text grid or folder"
    )
    parser.add_argument("--size", type=_size, metavar="WxH", help="resize to this, as in 16x16")
    parser.add_argument("--first", type=int, metavar="N", help="only so many from each file")
    parser.add_argument("--invert", action="store_true", help="swap ink and paper")
    parser.add_argument(
        "--layout", choices=LAYOUTS, help="whether an array or grid is one picture, or one a row"
    )


def add_strict_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--no-strict", action="store_true", help="keep patterns even if they cannot be recalled"
    )


def chosen_first(args: Namespace) -> int | None:
    return None if args.first is None else require_int("--first", args.first, 1, MAX_VALUES)


def chosen_patterns(args: Namespace, memory: Memory | None) -> Patterns:
    like = None if memory is None else memory.shape or (memory.inputs,)
    first = chosen_first(args)
    patterns = read_patterns(
        args.files, size=args.size, like=like, layout=args.layout, invert=args.invert, first=first
    )
    return replace(patterns, notes=[with_flags(note, vars(args)) for note in patterns.notes])


def gallery(patterns: NDArray, shape: Shape) -> str:
    """The first few patterns, in as many strips as the terminal needs."""
    pictures = list(as_pictures(patterns[:MOST_DRAWN], shape))
    across = max(1, shutil.get_terminal_size().columns // (pictures[0].shape[1] + 1))
    strips = (as_text(pictures[at : at + across]) for at in range(0, len(pictures), across))
    return "\n\n".join(strips)


def _size(text: str) -> Shape:
    if not (match := re.fullmatch(r"([1-9]\d*)(?:[xX,\N{MULTIPLICATION SIGN}]([1-9]\d*))?", text)):
        raise ArgumentTypeError(f"must be a width and height, as in 16x12, not {text!r}")
    return int(match[2] or match[1]), int(match[1])
