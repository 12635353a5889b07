"""Files and folders as named patterns of one shape."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from thresyn.common import progress
from thresyn.common.errors import InputError
from thresyn.common.files import FilePath
from thresyn.common.wording import as_people_sort, listed, printable
from thresyn.io import grids, pictures
from thresyn.io.pictures import Levels, Shape
from thresyn.io.shaping import Shaper, fits, spell
from thresyn.model.array.config import MAX_NEURONS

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
    if size and like and not fits(size, like):
        raise InputError(f"--size is {spell(size)}, but the memory's patterns are {spell(like)}.")
    files, passed_over = _find(list(map(Path, paths)))
    reader, found = Shaper(size, like, layout, alone=len(files) == 1), []
    pictured: list[bool] = []
    with progress.task("Reading") as update:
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
