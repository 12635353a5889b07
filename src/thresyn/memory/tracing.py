"""A recall, step by step."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from thresyn.common.errors import InputError
from thresyn.common.wording import counted
from thresyn.memory.endings import endings, hamming_distances
from thresyn.memory.kinds import BinaryMemory
from thresyn.memory.probes import Probes
from thresyn.model.array.interface import Recall

MAX_TRACE_STEPS = 1000
"""Each step is a recall of its own from the probe, so the time grows with the square."""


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

    @property
    def steps(self) -> int:
        return len(self.states) - 1

    @property
    def flipped(self) -> NDArray[np.int64]:
        """How many neurons changed on the way to each row."""
        rows = self.states.reshape(len(self.states), -1)
        return np.append(0, (rows[1:] != rows[:-1]).sum(axis=1))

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


def trace(memory: BinaryMemory, names: Sequence[str], probe: Probes) -> Trace:
    """Every state is the device's own."""
    if len(probe.states) != 1:
        raise InputError(f"A trace follows one probe, not {len(probe.states):,}.")
    results, max_code = _follow(memory, probe), memory.device.config.max_code
    shape = probe.given.shape if probe.given.single else probe.given.shape[1:]
    bits = np.concatenate([result.states for result in results])

    # Whole codes keep the sums exact, so that equal energies compare equal.
    signs, scale = np.where(bits, 1.0, -1.0), 4 * max_code
    energy = 0.0 + ((signs @ memory.read_thresholds()) * signs).sum(axis=1) / scale

    end = endings(results[-1], memory.patterns)
    slot = end.pattern.item()
    return Trace(
        states=probe.as_given(bits, max_code).reshape(-1, *shape),
        energy=energy,
        distances=hamming_distances(bits, memory.patterns),
        ending=end.ending.item(),
        pattern=None if slot < 0 else slot,
        name=None if slot < 0 else names[slot],
    )


def _follow(memory: BinaryMemory, probe: Probes) -> list[Recall]:
    options = probe.options

    def after(steps: int) -> Recall:
        return memory.recall(probe.states, replace(options, limit=steps), probe.free)

    if options.limit > MAX_TRACE_STEPS and not after(MAX_TRACE_STEPS).settled.item():
        raise InputError(
            f"This recall takes more than the {MAX_TRACE_STEPS:,} steps that a trace can follow. "
            "Pass a smaller limit to follow its first steps."
        )
    results = [after(0)]
    while not results[-1].settled.item() and len(results) <= options.limit:
        results.append(after(len(results)))
    return results
