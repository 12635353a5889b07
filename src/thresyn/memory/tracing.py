"""A recall, step by step."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

from thresyn.common.errors import InputError
from thresyn.common.wording import counted
from thresyn.memory.coding import as_rows
from thresyn.memory.training import step_limit
from thresyn.model.array.interface import Bits, Recall

if TYPE_CHECKING:
    from thresyn.memory.memory import Memory

MAX_TRACE_STEPS = 1000
"""Each step is a recall of its own from the probe, so the time grows with the square."""


@dataclass(frozen=True, kw_only=True)
class Trace:
    """Row 0 of each array is the probe, and row k follows k steps: rounds, or single flips."""

    states: NDArray
    """In the probe's coding."""
    energy: NDArray[np.float64]
    """-1/2 sum over i and j of (0.5 - T_ij) s_i s_j, with s = +-1."""
    distances: NDArray[np.int64]
    """The Hamming distance to each stored pattern."""
    ending: str
    """One of "stored", "inverse" and "extraneous", or "unsettled" if the limit ended it."""
    pattern: int | None
    """The stored pattern that it ended in, or in the inverse of."""
    name: str | None
    """That pattern's name."""

    @property
    def steps(self) -> int:
        return len(self.states) - 1

    @property
    def flipped(self) -> NDArray[np.int64]:
        """How many neurons changed on the way to each row."""
        return np.append(0, (self.states[1:] != self.states[:-1]).sum(axis=1))

    def __str__(self) -> str:
        rows = enumerate(zip(self.flipped, self.energy, strict=True))
        ending = {
            "stored": f"Settled in {self.name}",
            "inverse": f"Settled in the inverse of {self.name}",
            "extraneous": "Settled in an extraneous state",
            "unsettled": "Had not settled",
        }[self.ending]
        return "\n".join(
            [
                "step  flipped      energy",
                *(f"{step:4}  {flipped:7}  {energy:10.3f}" for step, (flipped, energy) in rows),
                f"{ending} after {counted(self.steps, 'step')}.",
            ]
        )


def trace(
    memory: "Memory", probe: ArrayLike, *, order: str = "rounds", limit: int | None = None
) -> Trace:
    """Follow `memory.recall(probe, order=order, limit=limit)`. Every state is the device's own."""
    if memory.graded or memory.rule == "prototype":
        raise InputError("Only a memory with binary states can be traced.")
    array = as_rows(probe, memory.neurons, "probe")
    if array.ndim == 2 and len(array) != 1:
        raise InputError(f"A trace follows one probe, not {len(array):,}.")
    results = _follow(memory, array.reshape(-1), order, limit)
    states = np.array([result.states for result in results])
    bits, patterns = states > 0, memory.patterns > 0

    # Whole codes keep the sums exact, so that equal energies compare equal.
    scale, signs = 2 * memory.config.max_code, np.where(bits, 1.0, -1.0)
    codes = np.rint((0.5 - memory.thresholds) * scale)
    energy = 0.0 - ((signs @ codes) * signs).sum(axis=1) / (2 * scale)

    (ending,), (slot,) = endings(bits[-1:], np.array([results[-1].settled]), patterns)
    return Trace(
        states=states,
        energy=energy,
        distances=hamming_distances(bits, patterns),
        ending=str(ending),
        pattern=None if slot < 0 else int(slot),
        name=None if slot < 0 else memory.names[slot],
    )


def hamming_distances(states: Bits, patterns: Bits) -> NDArray[np.int64]:
    """One row for each state, and one column for each pattern."""
    overlaps = np.where(states, 1.0, -1.0) @ np.where(patterns, 1.0, -1.0).T
    return (states.shape[1] - overlaps.astype(np.int64)) // 2


def endings(states: Bits, settled: Bits, patterns: Bits) -> tuple[NDArray, NDArray[np.int64]]:
    """How each recall ended, as in `Trace.ending`, and the pattern's slot or else -1."""
    distances = hamming_distances(states, patterns)
    kinds, slots = np.where(settled, "extraneous", "unsettled"), np.full(len(states), -1)
    # "stored" comes last, and so wins where a pattern and its inverse were both stored.
    for kind, distance in (("inverse", states.shape[1]), ("stored", 0)):
        rows, matches = np.nonzero((distances == distance) & settled[:, None])
        rows, first = np.unique(rows, return_index=True)
        kinds[rows], slots[rows] = kind, matches[first]
    return kinds, slots


def _follow(memory: "Memory", probe: NDArray, order: str, limit: int | None) -> list[Recall]:
    results = [memory.recall(probe, order=order, limit=0)]
    limit = step_limit(memory.neurons, order, limit)
    too_long = limit > MAX_TRACE_STEPS
    if too_long and not memory.recall(probe, order=order, limit=MAX_TRACE_STEPS).settled:
        raise InputError(
            f"This recall takes more than the {MAX_TRACE_STEPS:,} steps that a trace can follow. "
            "Pass a smaller limit to follow its first steps."
        )
    while not results[-1].settled and len(results) <= limit:
        results.append(memory.recall(probe, order=order, limit=len(results)))
    return results
