"""Which stored pattern a probe stands for. The slot is -1 unless there is just one answer."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from thresyn.memory.coding import unit_levels
from thresyn.memory.endings import PROBES_AT_ONCE
from thresyn.memory.memory import Memory
from thresyn.model.array.interface import Bits, Counts

SUFFIX = re.compile(r"\.(png|jpe?g|bmp|gif|p[bgpn]m|tiff?|webp|txt|csv|npy|npz)(?= \(|$)", re.I)
COPY = re.compile(r" \(\d+\)$")
"""What `store` adds to a name that is taken."""


def agreed(first: Counts, second: Counts) -> Counts:
    """The slot that either gives, unless the other gives another."""
    disputed = (first >= 0) & (second >= 0) & (first != second)
    return np.where(disputed, -1, np.maximum(first, second))


def made_from(probes: NDArray, known: Bits, stored: NDArray, memory: Memory) -> Counts:
    """The pattern that equals each probe wherever it is known. Values are from 0 to 1."""
    slots, max_code = np.full(len(probes), -1), memory.config.max_code
    patterns = unit_levels(stored, "pattern", max_code).T.astype(float)
    squares = patterns**2
    for at in range(0, len(probes) if len(stored) else 0, PROBES_AT_ONCE):
        batch = slice(at, at + PROBES_AT_ONCE)
        seen = known[batch].astype(float)
        levels = unit_levels(probes[batch], "probe", max_code) * seen
        # The sum of (level - pattern)^2 over what is known. Floats hold such whole numbers exactly.
        equal = (levels**2).sum(axis=1, keepdims=True) - 2 * levels @ patterns + seen @ squares == 0
        slots[batch] = np.where(equal.sum(axis=1) == 1, equal.argmax(axis=1), -1)
    return slots


def named_after(names: Sequence[str], stored: Sequence[str]) -> Counts:
    """The pattern that has each name, or else has it but for a file's suffix."""
    whole, bare = defaultdict[str, set[int]](set), defaultdict[str, set[int]](set)
    taken = set(stored)
    for slot, name in enumerate(stored):
        # "cat.png (2)" beside "cat.png" came from another file of that name.
        for called in {name} | {COPY.sub("", name)} & taken:
            whole[called].add(slot)
            bare[SUFFIX.sub("", called)].add(slot)
    candidates = (whole[name] or bare[SUFFIX.sub("", name)] for name in names)
    return np.array([min(slots) if len(slots) == 1 else -1 for slots in candidates])
