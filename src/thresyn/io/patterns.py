"""Files and folders as named patterns of one shape."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from thresyn.common import progress
from thresyn.common.errors import InputError, option
from thresyn.common.files import FilePath
from thresyn.common.ink import FLAT, extremes, ink_in
from thresyn.common.wording import as_people_sort, listed, printable
from thresyn.io.arrays import MAX_VALUES, NoPatternsError
from thresyn.io.pictures import SUFFIXES, Levels, Pattern, Shape
from thresyn.io.shaping import Shaper, fits, is_pictured, spell
from thresyn.model.array.config import MAX_NEURONS

LAYOUTS = ("picture", "rows")
_NAMES = re.compile(rf"{SUFFIXES}|\.(txt|csv|tsv|dat|grid|pat|npz)$|(\.npy|idx\d?|ubyte)(\.gz)?$")


@dataclass(frozen=True)
class Patterns:
    names: list[str]
    levels: Levels  # One row a pattern, from 0 for paper to 1 for ink.
    known: NDArray[np.bool_]  # As `levels`. False where a grid has ?, and there the level is 0.5.
    transparent: NDArray[np.bool_]  # As `levels`. True where a picture is less than half opaque.
    shape: Shape
    files: list[Path]
    notes: list[str]
    pictured: NDArray[np.bool_]  # Which of them came from picture files.
    shrunk_from: frozenset[Shape] = frozenset()  # The shapes of the pictures that were too large.

    def graded(self, rule: str | None) -> Levels:
        """Except for prototypes, pictures are stretched to full contrast. Mid-grey stays 0.5."""
        if rule == "prototype":
            return self.levels
        centred = self.levels - np.float32(0.5)
        (low, high), grey = extremes(centred, self.known), np.abs(centred) < FLAT
        # An area of mid-grey has blurred edges, which a stretch about any other shade makes ink.
        even = (grey & self.known).mean(axis=1, keepdims=True) > 0.05
        reach, unknown = np.maximum(high, -low), grey | ~self.known
        low, span = np.where(even, -reach, low), np.where(even, 2 * reach, high - low)
        stretched = np.where(span < FLAT, self.levels, (centred - low) / span.clip(FLAT))
        return np.where(self.pictured[:, None], np.where(unknown, 0.5, stretched), self.levels)

    @property
    def ink(self) -> NDArray[np.bool_]:
        """What is known, and darker than halfway between a pattern's darkest and lightest."""
        return ink_in(self.levels, self.known)

    @property
    def bits(self) -> NDArray[np.bool_]:
        """`ink`, for a use that needs every pixel to be known."""
        for at in np.flatnonzero(~self.known.all(axis=1))[:1]:
            raise InputError(
                f"{printable(self.names[at])} has ? in it, and every pixel of a pattern to store "
                "must be ink or paper. A probe can have ?."
            )
        return self.ink


def read_patterns(
    paths: Sequence[FilePath],
    *,
    size: Shape | None = None,
    like: Shape | None = None,
    layout: str | None = None,
    invert: bool = False,
    first: int | None = None,
) -> Patterns:
    """Read pictures, arrays, text grids, and folders of them: of each file, the `first` few or all.

    `size` is a height and width to resize to. `like` is the shape of a memory that the patterns
    must fit; larger pictures are shrunk to it. `layout` says whether an array or grid of two
    dimensions is one "picture", or "rows" of patterns.
    """
    if size and not 2 <= math.prod(size) <= MAX_NEURONS:
        raise InputError(f"{option('size', spell(size))} must make 2 to {MAX_NEURONS:,} pixels.")
    if size and like and not fits(size, like):
        given = f"{option('size')} is {spell(size)}"
        raise InputError(f"{given}, but the memory's patterns are {spell(like)}.")
    files, passed_over = _find(list(map(Path, paths)))
    shaper, found = Shaper(size, like, layout, len(files) == 1), list[tuple[str, Path, Pattern]]()
    with progress.task("Reading") as update:
        for path, name in list(files.items()):
            update(printable(name))
            read: list[Pattern] = []
            try:
                for pattern in islice(shaper.read(path), first):
                    read.append(pattern)
                    if (len(found) + len(read)) * max(pattern.levels.size, 64) > MAX_VALUES:
                        raise InputError(f"With {path}, the patterns pass {MAX_VALUES:,} pixels.")
            except NoPatternsError:
                if path in map(Path, paths):
                    raise
                passed_over.append(files.pop(path))
            for n, each in enumerate(read, 1):
                found.append((f"{name} ({each.title or n})" if len(read) > 1 else name, path, each))
    if not found:
        raise InputError(f"There are no pictures, arrays or grids in {listed([*map(str, paths)])}.")
    names, shape = [name for name, _, _ in found], size or found[0][2].levels.shape
    levels = np.empty((len(found), math.prod(shape)), np.float32)
    hidden = np.zeros(levels.shape, bool)
    for at, (name, _, (_, own, mask, _)) in enumerate(found):
        if not fits(own.shape, shape):
            both = f"{name} is {spell(own.shape)}, but {names[0]} is {spell(shape)}."
            both += f" Pass {option('size', spell(shape))} to resize them all." * (len(shape) == 2)
            raise InputError(printable(both) + " In text, a blank line starts a new pattern.")
        levels[at], hidden[at] = own.ravel(), False if mask is None else mask.ravel()
    lists = {"Passed over, as not patterns": passed_over, "Shrunk to fit": [*shaper.shrunk]}
    notes = shaper.notes + [f"{x}: {printable(listed(of))}." for x, of in lists.items() if of]
    pictured = np.array([is_pictured(path) for _, path, _ in found])
    known, transparent = ~hidden | pictured[:, None], hidden & pictured[:, None]
    levels = 1 - levels if invert else levels
    shape, shrunk = like or shape, frozenset(shaper.shrunk.values())
    return Patterns(names, levels, known, transparent, shape, [*files], notes, pictured, shrunk)


def _find(paths: list[Path]) -> tuple[dict[Path, str], list[str]]:
    """The files to read with a name for each, and the names of those that are not."""
    files, others = {}, dict[Path, str]()
    for path in paths:
        if not path.is_dir():
            files[path] = path.name
        for each in sorted(path.rglob("*"), key=as_people_sort):
            inner = each.relative_to(path)
            if not each.is_dir() and not any(part.startswith(".") for part in inner.parts):
                (files if _NAMES.search(each.name.lower()) else others)[each] = inner.as_posix()
    uses = Counter(files.values())
    named = {path: str(path) if uses[name] > 1 else name for path, name in files.items()}
    return named, list(others.values())
