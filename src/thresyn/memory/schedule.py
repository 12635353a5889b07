"""The margins that the perceptron rule trains at, and the passes that it makes at each.

Training ends with the first clean pass. Passes at a margin that is out of reach are not wasted:
they deepen the basins at the many easy neurons. Then the margin falls until the few hard ones meet
it. The numbers here were found by experiment, on random patterns and on handwritten digits.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from thresyn.common.progress import Update, unwatched
from thresyn.model.array.config import SPACINGS, spacing_for
from thresyn.model.array.interface import ArrayDevice, Bits, Training

PATIENT = 100
"""Passes at a margin that is expected to be met."""
PRESENTATIONS = 600
"""However few the patterns, a margin gets about this many."""
SMALL = 256
"""With up to this many neurons, a raised margin gains nothing."""
HEAVY_LOAD = 0.3
"""With more patterns a neuron than this, a raised margin only saturates the weights."""
OVERLOAD = 0.6
"""With more than this, next to no basins are left."""
EASY_PASSES = 20
"""Plain updates learn an easy load in about five."""


class Stage(NamedTuple):
    margin: int
    passes: int
    """The most to make."""
    spacing: int


class Earlier(NamedTuple):
    """What the weights have already learned: this many of the first patterns, to this margin."""

    patterns: int
    margin: int


def train(
    device: ArrayDevice,
    size: int,
    count: int,
    *,
    seed: int = 0,
    margin: int | None = None,
    passes: int | None = None,
    earlier: Earlier | None = None,
    easy: bool = False,
    update: Update = unwatched,
) -> tuple[Training, int]:
    """Train a device that holds `count` patterns. Returns all its training, and the last margin.

    A `margin` takes the place of the schedule, and `passes` is the most at each margin.
    See `is_easy` for `easy`.
    """
    max_code = device.config.max_code
    spacing = spacing_under_load(size, count, device.config.threshold_bits)
    if margin is not None:
        plan = [Stage(margin, PATIENT * spacing, spacing)]
    else:
        plan = [Stage(*each, spacing) for each in stages(size, count, max_code, spacing, earlier)]
        if easy and spacing > 1:
            plan.insert(0, Stage(math.isqrt(max_code**2 * size), EASY_PASSES, spacing=1))
    seeds, runs = np.random.default_rng(seed), []
    for last, most, spacing in plan:
        update(f"margin {last:,}")
        runs.append(device.perceptron(last, passes or most, spacing, int(seeds.integers(2**16))))
        if runs[-1].converged:
            break
    cycles = None if runs[0].cycles is None else sum(run.cycles or 0 for run in runs)
    return Training(runs[-1].converged, sum(run.passes for run in runs), cycles), last


def is_easy(patterns: Bits, max_code: int) -> bool:
    """Whether they are few, and no more alike than random ones.

    Then they need no fine updates, whose noise would cost each recall a second round.
    Below 4 bits no load is easy, and from 8 up there are no fine updates to spare it.
    """
    count, size = patterns.shape
    if not 7 <= max_code < 127 or count > min(size / 10, 3 * max_code):
        return False
    signs = np.where(patterns, 1.0, -1.0)
    crosstalk = ((signs @ signs.T) ** 2).sum(axis=1) - size**2
    return bool(crosstalk.max() <= 3 * count * size)  # Random ones have about count * size.


def spacing_under_load(size: int, count: int, threshold_bits: int) -> int:
    """Which synapses a fine update touches is noise, and a heavy load has little room for that."""
    bearable = max((k for k in SPACINGS if 3 * k * count**2 <= size**2), default=1)
    return min(bearable, spacing_for(size, threshold_bits))


def stages(
    size: int, count: int, max_code: int, spacing: int, earlier: Earlier | None
) -> Iterator[tuple[int, int]]:
    """Each margin, down to zero, and the most passes to make at it."""
    usual, passes = math.isqrt(max_code**2 * size) // 2, patience(size, count, spacing)
    if earlier is not None and count - earlier.patterns <= max(1, count // 8):
        # A few passes give new patterns basins like the others'. Patience keeps the margin up.
        margin, passes = min(earlier.margin, usual), PATIENT
        if margin < usual:
            yield usual, (3 + count - earlier.patterns) * spacing
        yield margin, passes
    elif spacing == 1 and size > SMALL and count < HEAVY_LOAD * size:
        # So light a load is hard only if its patterns are alike, as pictures are.
        for margin in (usual, usual * 3 // 2):
            yield margin, passes + PRESENTATIONS // count
    else:
        margin = usual
        yield margin, 3 * passes
    while margin:
        margin = margin * 4 // 5 if margin > usual // 16 else 0
        yield margin, passes


def patience(size: int, count: int, spacing: int) -> int:
    """The passes to make at each margin.

    They rise with the load, until weights have time to cross their range. An overload gets only as
    many as its size makes cheap, since it will be refused.
    """
    load = count / size
    passes = max(PRESENTATIONS / count, min(360 * load**2, 800 / math.sqrt(size)))
    if load > OVERLOAD:
        passes = min(passes, 2**30 / (count * size**2))
    return min(math.ceil(passes) * spacing, PATIENT)
