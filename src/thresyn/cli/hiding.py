"""The `--hide` option: which pixels of the probes are to be unknown."""

import re
from argparse import ArgumentTypeError, Namespace
from pathlib import Path

import numpy as np

from thresyn.cli.options import share
from thresyn.common.errors import InputError
from thresyn.common.wording import counted, quoted
from thresyn.drawing import as_pictures
from thresyn.io.patterns import Patterns, read_patterns
from thresyn.io.shaping import spell
from thresyn.model.array.interface import Bits
from thresyn.model.array.trials import noise

PARTS = (
    "top, bottom, left, right, a box as WxH+LEFT+TOP, a share at random as 30%, "
    "transparent, or a mask file whose ink marks the pixels"
)
HALVES = ("top", "bottom", "left", "right")
BOX = re.compile(r"(\d{1,9})[xX\N{MULTIPLICATION SIGN}](\d{1,9})\+(\d{1,9})\+(\d{1,9})")


def hidden_pixels(args: Namespace, probes: Patterns) -> tuple[Bits, list[Path]]:
    """All that the parts hide, with a row for each probe, and the mask files that were read."""
    hidden, files = np.zeros_like(probes.known), list[Path]()
    for part in args.hide:
        try:
            pixels = _named_part(part, probes, args.seed)
            if pixels is None:
                mask = _read_mask(Path(part), probes, args)
                pixels, files = mask.ink | ~mask.known, files + mask.files
            if not pixels.any():
                raise InputError("it hides no pixel.")
        except InputError as error:
            raise InputError(f"--hide {quoted(part)}: {error}") from None
        hidden |= pixels
    return hidden, files


def _named_part(part: str, probes: Patterns, seed: int) -> Bits | None:
    """None unless `part` is a half, a box, a share or "transparent"."""
    count, size = probes.known.shape
    picture = as_pictures(np.zeros(size, bool), probes.shape)[0]
    height, width = picture.shape
    if (word := part.lower()) == "transparent":
        return probes.transparent
    if word in HALVES:
        # Of an odd number of rows or columns, the middle one stays.
        lines = picture if word in ("top", "bottom") else picture.T
        (lines if word in ("top", "left") else lines[::-1])[: len(lines) // 2] = True
        return picture.ravel()
    if box := BOX.fullmatch(part):
        wide, high, left, top = map(int, box.groups())
        if left + wide > width or top + high > height:
            raise InputError(f"that box reaches outside the patterns, of {width}x{height}.")
        picture[top : top + high, left : left + wide] = True
        return picture.ravel()
    try:
        # With the noise's own seed, the same pixels would be picked for both.
        return noise(size, round(share(part) * size), seed ^ 2**30, np.arange(count))
    except ArgumentTypeError:
        return None


def _read_mask(path: Path, probes: Patterns, args: Namespace) -> Patterns:
    if not path.exists():
        raise InputError(f"there is no such file. Give {PARTS}.")
    mask = read_patterns([path], size=args.size, like=probes.shape, layout=args.layout)
    for shape in mask.shrunk_from - probes.shrunk_from:
        raise InputError(
            f"the mask is {spell(shape)}, but the memory's patterns are {spell(probes.shape)}, "
            "and no probe is as large as the mask."
        )
    if len(mask.names) not in (1, len(probes.names)):
        raise InputError(
            f"it holds {len(mask.names):,} masks, for {counted(len(probes.names), 'probe')}. "
            "Give one mask for all, or one for each."
        )
    return mask
