"""A recall, step by step."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from thresyn.common import progress
from thresyn.common.errors import DeviceError, InputError
from thresyn.common.wording import counted
from thresyn.memory.coding import as_unit
from thresyn.memory.endings import endings, hamming_distances
from thresyn.memory.notes import Notes
from thresyn.memory.probes import Probes
from thresyn.memory.stepping import states_of
from thresyn.model.array.interface import ArrayDevice, Bits, Contents, Recall

if TYPE_CHECKING:  # So annotations that name it keep their quotes, for `inspect.signature`.
    from matplotlib.figure import Figure

MAX_TRACE_STEPS = 10_000


@dataclass(frozen=True, kw_only=True)
class Trace:
    """Row 0 of each array is the probe, and row k follows k steps: rounds, or single flips."""

    states: NDArray
    """In the probe's coding and shape. Row 0 has any unknown states filled in."""
    energy: NDArray[np.float64]
    """-1/2 sum over i and j of (0.5 - T_ij) s_i s_j, with s = +-1."""
    distances: NDArray[np.int64]
    """The Hamming distance to each stored pattern."""
    ending: str
    """As in `Endings`."""
    pattern: int | None
    """The stored pattern that it ended in, or in the inverse of."""
    name: str | None
    """That pattern's name."""
    cycles: int | None
    """What the recall takes in one go. None on the model."""
    names: tuple[str, ...]
    """Those of all the stored patterns."""
    shape: tuple[int, ...] | None
    """The height and width of the states, if they are pictures."""

    @property
    def steps(self) -> int:
        return len(self.states) - 1

    @property
    def flipped(self) -> NDArray[np.int64]:
        """How many neurons changed on the way to each row."""
        rows = self.states.reshape(len(self.states), -1)
        return np.append(0, (rows[1:] != rows[:-1]).sum(axis=1))

    @property
    def verdict(self) -> str:
        ending = {
            "stored": f"Settled in {self.name}",
            "inverse": f"Settled in the inverse of {self.name}",
            "extraneous": "Settled in an extraneous state",
            "unsettled": "Had not settled",
        }[self.ending]
        return f"{ending} after {counted(self.steps, 'step')}."

    def plot(self) -> "Figure":  # noqa: UP037
        """The states with their changes marked, the energy, and the distance to each pattern."""
        from thresyn.memory.plots import plot_trace  # matplotlib is slow to import.

        states = as_unit(self.states).reshape(len(self.states), -1)
        return plot_trace(states, self.shape, self.energy, self.distances, self.names, self.verdict)

    def __str__(self) -> str:
        rows = enumerate(zip(self.flipped, self.energy, strict=True))
        return "\n".join(
            [
                "step  flipped      energy",
                *(f"{step:4}  {flipped:7}  {energy:10.3f}" for step, (flipped, energy) in rows),
                self.verdict,
            ]
        )


def follow(device: ArrayDevice, probe: Probes) -> tuple[Bits, Recall]:
    """The state at each step of a recall, and the device's result for the whole."""
    limit = probe.options.limit
    most = replace(probe.options, limit=min(limit, MAX_TRACE_STEPS))
    result = device.recall(probe.states, most, probe.free)
    if limit > MAX_TRACE_STEPS and not result.settled.item():
        raise InputError(
            f"This recall takes more than the {MAX_TRACE_STEPS:,} steps that a trace can follow. "
            "Pass a smaller limit to follow its first steps."
        )
    states: list[Bits] = []
    with progress.task("Tracing") as update:
        for state in islice(states_of(device, probe), most.limit + 1):
            update(f"step {len(states):,}")
            states.append(state)
    if not np.array_equal(states[-1], result.states[0]):
        raise DeviceError(
            "Step by step, this recall ends in another state than it does in one go. The device is "
            "faulty, and `thresyn hil` finds where."
        )
    return np.array(states), result


def follow_annealing(stages: Iterable[Recall]) -> tuple[Bits, Recall]:
    """As `follow`, where each temperature is a step."""
    results = list(stages)
    return np.concatenate([result.states for result in results]), results[-1]


def trace_of(bits: Bits, result: Recall, probe: Probes, held: Contents, notes: Notes) -> Trace:
    shape = probe.given.shape if probe.given.single else probe.given.shape[1:]
    max_code = 2 ** (held.threshold_bits - 1) - 1

    # Whole codes keep the sums exact, so that equal energies compare equal.
    signs = np.where(bits, 1.0, -1.0)
    energy = 0.0 - np.vecdot(signs @ held.weights, signs) / (4 * max_code)

    end = endings(result, held.patterns)
    slot = end.pattern.item()
    return Trace(
        states=probe.as_given(bits, max_code).reshape(-1, *shape),
        energy=energy,
        distances=hamming_distances(bits, held.patterns),
        ending=end.ending.item(),
        pattern=None if slot < 0 else slot,
        name=None if slot < 0 else notes.names[slot],
        cycles=None if result.cycles is None else result.cycles.item(),
        names=notes.names,
        shape=probe.given.picture,
    )
