"""Brings what each file holds to the one shape that all the patterns share."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from PIL import Image

from thresyn.common.errors import InputError
from thresyn.io import grids, pictures
from thresyn.io.arrays import MAX_VALUES, as_levels, read_array
from thresyn.io.pictures import Levels, Shape
from thresyn.model.array.config import MAX_NEURONS


def spell(shape: Shape) -> str:
    """Width first, as pictures' sizes are written."""
    return f"{shape[1]}x{shape[0]}" if len(shape) == 2 else f"{shape[0]:,} long"


def fits(shape: Shape, other: Shape) -> bool:
    return shape == other if len(shape) == len(other) else math.prod(shape) == math.prod(other)


@dataclass
class Shaper:
    """See `read_patterns`. `alone` says that only one file is read."""

    size: Shape | None
    like: Shape | None
    layout: str | None
    alone: bool
    notes: list[str] = field(default_factory=list)
    shrunk: list[str] = field(default_factory=list)
    first: tuple[str, Shape] | None = None
    values: int = 0

    def read(self, path: Path, name: str) -> list[tuple[str, Levels]]:
        found = []
        for title, pattern in self._patterns(path):
            self.values += max(pattern.size, 64)
            if self.values > MAX_VALUES:
                raise InputError(f"With {path}, the patterns pass {MAX_VALUES:,} pixels in all.")
            self._require_alike(f"{path}{title and f' ({title})'}", pattern.shape)
            found.append((title, pattern))
        if len(found) == 1:
            return [(name, found[0][1])]
        return [(f"{name} ({title or n})", pattern) for n, (title, pattern) in enumerate(found, 1)]

    def _patterns(self, path: Path) -> Iterator[tuple[str, Levels]]:
        """Each with its title in the file, if it has one."""
        suffix = path.suffix.lower()
        if suffix == ".npy":
            array = read_array(path)
            several = array.ndim == 3 or (array.ndim == 2 and self._is_rows(path, array.shape))
            own = array.shape[several:]
            self._shape_for(path, own)
            for levels in as_levels(array, path).reshape(-1, *own):
                yield "", self._sized(path, levels)
        elif suffix in pictures.SUFFIXES:
            for levels in pictures.read_frames(path, partial(self._picture_shape, path)):
                yield "", levels
        else:
            found = grids.read_grids(path)
            for grid in found:
                shape, first = grid.levels.shape, found[0].levels.shape
                if shape != first and not self.size:
                    raise InputError(
                        f"{path}: the grid at line {found[0].line} is {spell(first)}, but the one "
                        f"at line {grid.line} is {spell(shape)}. A blank line starts a new "
                        "pattern. Remove it, or pass --size to resize them all."
                    )
                picture = grid.drawn or len(found) > 1
                if len(grid.levels) == 1:
                    yield grid.title, self._sized(path, grid.levels[0])
                elif self._is_rows(path, shape, picture=picture):
                    yield from (("", self._sized(path, row)) for row in grid.levels)
                else:
                    yield grid.title, self._sized(path, grid.levels)

    def _is_rows(self, path: Path, shape: Shape, *, picture: bool = False) -> bool:
        """Whether two dimensions are a count and a length, not a height and a width."""
        (height, width), wanted = shape, self.like or self.size
        if self.layout or height == 1:
            return self.layout == "rows" or height == 1
        if wanted and (width == math.prod(wanted) or self.like):
            return width == math.prod(wanted)
        # Pictures are seldom twice as wide as high, and a memory's patterns are few and long.
        wide, doubtful = width > 2 * height, self.alone and path.suffix.lower() == ".npy"
        if picture or wanted or not (wide or (doubtful and width > height)):
            return False
        if wide and self.alone:
            self.notes.append(
                f"Read each row as a pattern. For a {spell(shape)} picture, pass --layout picture."
            )
            return True
        raise InputError(
            f"{path} could be one {spell(shape)} picture, or {height:,} patterns of {width:,} "
            "pixels. Pass --layout picture or --layout rows."
        )

    def _picture_shape(self, path: Path, own: Shape) -> Shape:
        like = self.like
        if self.size or not like or len(like) == 1 or own == like or min(own) < min(like):
            return self._shape_for(path, own)
        if path.name not in self.shrunk[-1:]:
            self.shrunk.append(path.name)
        return like

    def _shape_for(self, path: Path, own: Shape) -> Shape:
        if self.size and not fits(own, self.size) and len(own) == 1:
            raise InputError(f"{path} is {spell(own)}, with no height and width to resize from.")
        if self.like and not fits(self.size or own, self.like):
            offer = len(own) == len(self.like) == 2
            raise InputError(
                f"{path} is {spell(own)}, but the memory's patterns are {spell(self.like)}."
                + offer * f" Pass --size {spell(self.like)} to resize it."
            )
        if not self.size and not 2 <= math.prod(own) <= MAX_NEURONS:
            numbers = path.suffix.lower() not in pictures.SUFFIXES
            advice = " Pass --size, as in --size 32x32"
            advice += ", or --layout rows if each row is a pattern." if numbers else "."
            raise InputError(
                f"{path} is {spell(own)}, and a memory has from 2 to {MAX_NEURONS:,} pixels."
                + advice * (len(own) == 2)
            )
        return self.size or own

    def _sized(self, path: Path, levels: Levels) -> Levels:
        shape = self._shape_for(path, levels.shape)
        if fits(levels.shape, shape):
            return levels.reshape(shape)
        return pictures.resized(Image.fromarray(levels), shape)

    def _require_alike(self, source: str, shape: Shape) -> None:
        self.first = self.first or (source, shape)
        first, usual = self.first
        if not fits(shape, usual):
            raise InputError(
                f"{source} is {spell(shape)}, but {first} is {spell(usual)}."
                + (len(usual) == 2) * f" Pass --size {spell(usual)} to resize them all."
            )
