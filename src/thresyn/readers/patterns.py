"""Files and folders as named patterns of one shape."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from thresyn.files import FilePath
from thresyn.model import progress
from thresyn.model.array.config import MAX_NEURONS
from thresyn.model.errors import InputError
from thresyn.readers import grids, pictures
from thresyn.readers.arrays import MAX_VALUES, as_levels, read_array
from thresyn.readers.pictures import Levels, Shape
from thresyn.readers.text import as_people_sort, listed, printable

LAYOUTS = ("picture", "rows")
SUFFIXES = pictures.SUFFIXES | grids.SUFFIXES | {".npy"}
FLAT = 0.015
"""A pattern with less contrast than this is one shade all over."""


@dataclass(frozen=True)
class Patterns:
    names: list[str]
    levels: Levels
    """One row a pattern, from 0 for paper to 1 for ink."""
    shape: Shape
    files: list[Path]
    notes: list[str]
    pictured: NDArray[np.bool_]
    """Which of them came from picture files."""

    def graded(self, rule: str | None) -> Levels:
        """Prototypes keep the levels as they are. For the other rules 0.5 has to divide ink from
        paper, so each picture is stretched to full contrast.
        """
        if rule == "prototype":
            return self.levels
        low = self.levels.min(axis=1, keepdims=True)
        span = np.ptp(self.levels, axis=1, keepdims=True)
        stretch = self.pictured[:, None] & (span >= FLAT)
        return np.where(stretch, (self.levels - low) / span.clip(FLAT), self.levels)

    @property
    def bits(self) -> NDArray[np.bool_]:
        """Ink is what is darker than halfway between a pattern's darkest and lightest."""
        low, high = self.levels.min(axis=1), self.levels.max(axis=1)
        return self.levels > np.where(high - low < FLAT, 0.5, (low + high) / 2)[:, None]


def read_patterns(
    paths: Sequence[FilePath],
    *,
    size: Shape | None = None,
    like: Shape | None = None,
    layout: str | None = None,
    invert: bool = False,
) -> Patterns:
    """Read pictures, .npy arrays, text grids, and folders of them.

    `size` is a height and width to resize to. `like` is the shape of a memory that the patterns
    must fit; larger pictures are shrunk to it. `layout` says whether an array or grid of two
    dimensions is one "picture", or "rows" of patterns.
    """
    if size and not 2 <= math.prod(size) <= MAX_NEURONS:
        raise InputError(
            f"--size {spell(size)} makes {math.prod(size):,} pixels, and a memory has from 2 to "
            f"{MAX_NEURONS:,}."
        )
    if size and like and not _fits(size, like):
        raise InputError(f"--size is {spell(size)}, but the memory's patterns are {spell(like)}.")
    files, passed_over = _find(list(map(Path, paths)))
    reader, found = _Reader(size, like, layout, alone=len(files) == 1), []
    pictured: list[bool] = []
    with progress.step("Reading") as update:
        for path, name in files.items():
            update(printable(name))
            try:
                read = reader.read(path, name)
            except grids.NoGridError:
                if path in map(Path, paths):
                    raise
                passed_over.append(name)
                continue
            found += read
            pictured += [path.suffix.lower() in pictures.SUFFIXES] * len(read)
    if not found:
        raise InputError(f"There are no pictures, arrays or grids in {listed([*map(str, paths)])}.")
    if passed_over:
        reader.notes.append(f"Passed over, as not patterns: {printable(listed(passed_over))}.")
    if reader.shrunk:
        reader.notes.append(f"Shrunk to the memory's size: {printable(listed(reader.shrunk))}.")
    levels = np.stack([pattern.ravel() for _, pattern in found])
    names, shape = [name for name, _ in found], like or found[0][1].shape
    levels = 1 - levels if invert else levels
    return Patterns(names, levels, shape, list(files), reader.notes, np.array(pictured))


def spell(shape: Shape) -> str:
    """Width first, as pictures' sizes are written."""
    return f"{shape[1]}x{shape[0]}" if len(shape) == 2 else f"{shape[0]:,} long"


def _fits(shape: Shape, other: Shape) -> bool:
    return shape == other if len(shape) == len(other) else math.prod(shape) == math.prod(other)


def _find(paths: list[Path]) -> tuple[dict[Path, str], list[str]]:
    """The files to read with a name for each, and the names of those that are not."""
    files, passed_over = {}, []
    for path in paths:
        if not path.is_dir():
            files[path] = path.name
            continue
        for each in sorted(path.rglob("*"), key=as_people_sort):
            inner = each.relative_to(path)
            if each.is_dir() or any(part.startswith(".") for part in inner.parts):
                continue
            if each.suffix.lower() in SUFFIXES:
                files[each] = inner.as_posix()
            else:
                passed_over.append(inner.as_posix())
    uses = Counter(files.values())
    named = {path: str(path) if uses[name] > 1 else name for path, name in files.items()}
    return named, passed_over


@dataclass
class _Reader:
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
        if self.size and not _fits(own, self.size) and len(own) == 1:
            raise InputError(f"{path} is {spell(own)}, with no height and width to resize from.")
        if self.like and not _fits(self.size or own, self.like):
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
        if _fits(levels.shape, shape):
            return levels.reshape(shape)
        return pictures.resized(Image.fromarray(levels), shape)

    def _require_alike(self, source: str, shape: Shape) -> None:
        self.first = self.first or (source, shape)
        first, usual = self.first
        if not _fits(shape, usual):
            raise InputError(
                f"{source} is {spell(shape)}, but {first} is {spell(usual)}."
                + (len(usual) == 2) * f" Pass --size {spell(usual)} to resize them all."
            )
