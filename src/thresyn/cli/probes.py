"""The probes of `recall`: read from files or taken from the memory, then hidden and flipped."""

from argparse import ArgumentParser, Namespace
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from thresyn.cli.hiding import PARTS, hidden_pixels
from thresyn.cli.options import share
from thresyn.cli.pairing import agreed, made_from, named_after
from thresyn.cli.patterns import chosen_first, chosen_patterns
from thresyn.common.errors import InputError, require_int
from thresyn.common.wording import counted, printable
from thresyn.io.patterns import Patterns
from thresyn.io.pictures import Shape
from thresyn.memory.coding import as_unit
from thresyn.memory.memory import Memory
from thresyn.model.array.interface import Bits, Counts
from thresyn.model.array.trials import noise


@dataclass(frozen=True, kw_only=True)
class Probes:
    """The arrays have a row or a value for each probe."""

    names: list[str]
    titles: list[str]
    """The names, with what the options did to each."""
    values: NDArray
    known: Bits
    flips: Counts
    expected: Counts
    """The slot of the pattern that it should end in, or -1 if that is not certain."""
    shape: Shape
    files: list[Path]
    notes: list[str]


def add_spoiling_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--hide",
        action="append",
        default=[],
        metavar="PART",
        help=f"make unknown: {PARTS.replace('%', '%%')}. May be repeated",
    )
    flip = parser.add_mutually_exclusive_group()
    flip.add_argument(
        "--noise", type=share, metavar="SHARE", help="flip this share of the known pixels, as 10%%"
    )
    flip.add_argument("--flips", type=int, default=0, metavar="N", help="flip N known pixels")


def chosen_probes(args: Namespace, memory: Memory) -> Probes:
    stored = as_unit(memory.patterns)
    read = chosen_patterns(args, memory) if args.files else _stored_patterns(args, memory, stored)
    hidden, masks = hidden_pixels(args, read)
    holds_grey = bool(((stored > 0) & (stored < 1)).any())

    def values_of(patterns: Patterns, *, grey: bool) -> NDArray:
        return patterns.graded(memory.rule) if grey else patterns.ink

    # What is hidden has no say in a picture's contrast, unless the whole is a stored pattern.
    source = made_from(values_of(read, grey=holds_grey), read.known, stored, memory)
    visible = replace(read, known=read.known & ~(hidden & (source < 0)[:, None]))
    values, known = values_of(visible, grey=memory.graded or holds_grey), read.known & ~hidden
    if memory.graded and memory.rule != "prototype":
        known &= values != 0.5
    for at in np.flatnonzero(~known.any(axis=1))[:1]:
        raise InputError(f"No pixel of {printable(read.names[at])} is known.")
    expected = named_after(read.names, memory.names)
    if not known.all():
        in_part = made_from(values_of(visible, grey=holds_grey), known, stored, memory)
        expected = agreed(expected, in_part)

    flipped = _flipped(args, known)
    flips = flipped.sum(axis=1)
    return Probes(
        names=read.names,
        titles=list(map(_title, read.names, hidden.sum(axis=1), flips, strict=False)),
        values=values ^ flipped if values.dtype == bool else np.abs(flipped - values),
        known=known,
        flips=flips,
        expected=np.where((source >= 0) & read.known.all(axis=1), source, expected),
        shape=read.shape,
        files=read.files + masks,
        notes=read.notes,
    )


def _title(name: str, hidden: int, flips: int) -> str:
    faults = (hidden, "hidden"), (flips, "flipped")
    told = " and ".join(f"{counted(count, 'pixel')} {how}" for count, how in faults if count)
    return f"{name} with {told}" if told else name


def _stored_patterns(args: Namespace, memory: Memory, stored: NDArray) -> Patterns:
    if not memory.names:
        raise InputError("The memory holds no patterns to try. Name a file of probes.")
    levels = stored[: chosen_first(args)].astype(np.float32)
    return Patterns(
        names=list(memory.names[: len(levels)]),
        levels=1 - levels if args.invert else levels,
        known=np.ones(levels.shape, bool),
        transparent=np.zeros(levels.shape, bool),
        shape=memory.shape or (memory.inputs,),
        files=[],
        notes=[],
        pictured=np.zeros(len(levels), bool),
    )


def _flipped(args: Namespace, known: Bits) -> Bits:
    """The noise, which falls only on known pixels."""
    flipped, sizes = np.zeros_like(known), known.sum(axis=1)
    require_int("--flips", args.flips, 0, int(sizes.min()))
    for size in np.unique(sizes).tolist():
        alike = sizes == size
        flips = args.flips if args.noise is None else round(args.noise * size)
        chosen = noise(size, flips, args.seed, np.flatnonzero(alike))
        flipped[known & alike[:, None]] = chosen.ravel()
    return flipped
