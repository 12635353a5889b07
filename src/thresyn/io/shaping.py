"""Brings what each file holds to the one shape that all the patterns share."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from thresyn.common.errors import InputError, option
from thresyn.io import pictures
from thresyn.io.arrays import as_levels, read_arrays
from thresyn.io.grids import read_grids
from thresyn.io.pictures import Pattern, Shape
from thresyn.io.text import is_binary
from thresyn.model.array.config import MAX_NEURONS


def spell(shape: Shape) -> str:
    """Width first, as pictures' sizes are written."""
    return f"{shape[1]}x{shape[0]}" if len(shape) == 2 else f"{shape[0]:,} long"


def fits(shape: Shape, other: Shape) -> bool:
    return shape == other if len(shape) == len(other) else math.prod(shape) == math.prod(other)


def is_pictured(path: Path) -> bool:
    return bool(re.search(pictures.SUFFIXES, path.name.lower()))


@dataclass
class Shaper:
    """See `read_patterns`. `alone` says that only one file is read."""

    size: Shape | None
    like: Shape | None
    layout: str | None
    alone: bool
    notes: list[str] = field(default_factory=list)
    shrunk: dict[str, Shape] = field(default_factory=dict)

    def read(self, path: Path) -> Iterator[Pattern]:
        if is_pictured(path):
            yield from pictures.read_frames(path, partial(self._picture_shape, path))
        elif path.suffix.lower() in (".npy", ".npz", ".gz") or is_binary(path):
            for title, array in (arrays := read_arrays(path)).items():
                whole = Pattern(title, as_levels(array, path), None, len(arrays) > 1)
                yield from self._split(path, whole, doubtful=self.alone)
        else:
            for grid in read_grids(path):
                yield from self._split(path, grid, doubtful=False)

    def _split(self, path: Path, whole: Pattern, *, doubtful: bool) -> Iterator[Pattern]:
        own = self._own_shape(path, whole, doubtful)
        if self.size and len(own) == 1 and own[0] % math.prod(self.size) == 0:
            own = self.size
        shape, stack = self._shape_for(path, own), whole.levels.reshape(-1, *own)
        masks = [None] * len(stack) if whole.hidden is None else whole.hidden.reshape(stack.shape)
        for number, (levels, hidden) in enumerate(zip(stack, masks, strict=True), 1):
            if not fits(own, shape):
                levels = pictures.resized(Image.fromarray(levels), shape)
                if hidden is not None:
                    hidden = pictures.resized(Image.fromarray(np.float32(hidden)), shape) >= 0.5
                    levels = np.where(hidden, np.float32(0.5), levels)
            numbered = f" {number}" * (len(stack) > 1)
            yield Pattern(whole.title and whole.title + numbered, levels, hidden)

    def _own_shape(self, path: Path, whole: Pattern, doubtful: bool) -> Shape:
        """The shape of each of the patterns that an array or a grid holds."""
        shape, wanted = whole.levels.shape, self.like or self.size
        if len(shape) != 2 or 1 in shape:
            return shape[1:] if len(shape) == 3 else (whole.levels.size,)
        (height, width), as_picture, size = shape, option("layout", "picture"), self.size
        if self.layout or shape == wanted:
            return (width,) if self.layout == "rows" else shape
        if wanted and width == math.prod(wanted):
            return (width,)
        whole_number = size and height * width % math.prod(size) == 0
        if size and whole_number and (height > size[0]) != (width > size[1]):
            if width != size[1] and width % math.prod(size):
                raise InputError(f"{path} is {spell(shape)}. To stretch it, pass {as_picture}.")
            self.notes.append(f"Read {path.name} as {spell(size)} pictures, one after another.")
            return size
        # Pictures are seldom twice as wide as high, and a memory's patterns are few and long.
        if whole.is_picture or wanted or width <= height * (1 if doubtful else 2):
            return shape
        if width > 2 * height and self.alone:
            self.notes.append(f"Read each row as a pattern. For one picture, pass {as_picture}.")
            return (width,)
        raise InputError(
            f"{path} could be one {spell(shape)} picture, or {height:,} patterns of {width:,} "
            f"pixels. Pass {as_picture} or {option('layout', 'rows')}."
        )

    def _picture_shape(self, path: Path, own: Shape) -> Shape:
        like = self.like
        if self.size or not like or len(like) == 1 or own == like or min(own) < min(like):
            return self._shape_for(path, own)
        self.shrunk[path.name] = own
        return like

    def _shape_for(self, path: Path, own: Shape) -> Shape:
        size, like, fault = self.size, self.like, ""
        if size and len(own) == 1:
            fault = f"which is no whole number of {spell(size)} pictures."
        elif like and not fits(size or own, like):
            fault = f"but the memory's patterns are {spell(like)}."
            if len(own) == len(like) == 2:
                fault += f" Pass {option('size', spell(like))} to resize it."
        elif not size and not 2 <= math.prod(own) <= MAX_NEURONS:
            fault = f"and a memory has from 2 to {MAX_NEURONS:,} pixels. Pass a size, as in "
            rows = f", or {option('layout', 'rows')} if each row is a pattern"
            fault += f"{option('size', '32x32')}{rows * (len(own) == 2 and not is_pictured(path))}."
        if fault:
            raise InputError(f"{path} is {spell(own)}, {fault}")
        return size or own
