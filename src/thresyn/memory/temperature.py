"""Recall at a temperature, and annealing through several."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from thresyn.common.errors import InputError, require_int
from thresyn.devices.array import require_temperature
from thresyn.memory.kinds import BinaryMemory, MemoryKind
from thresyn.memory.probes import Probes
from thresyn.model.array.commands import MAX_STEPS
from thresyn.model.array.interface import ArrayDevice, Recall
from thresyn.model.array.sampling import temperature_code

HOTTEST = 256
SWEEPS = 20


def anneal(
    device: ArrayDevice, probes: Probes, temperatures: ArrayLike, sweeps: int | None, seed: int
) -> Iterator[Recall]:
    """The probes, with unknown states completed cold, and then after `sweeps` at each temperature.

    Each result's cycles are those of all so far.
    """
    stages, free, (count, size) = _read_temperatures(temperatures), probes.free, probes.states.shape
    sweeps = require_int("sweeps", SWEEPS if sweeps is None else sweeps, 1, MAX_STEPS)
    require_temperature(device.config, size)
    result = Recall(probes.states, None)
    if free is not None:
        result = device.recall(probes.states, replace(probes.options, hold=True), free)
    yield result
    if free is None or not probes.options.hold:
        free = np.ones((1, size), bool)
    for stage, temperature in enumerate(stages):
        # A probe's noise depends on its place in the batch, and not on the batch's length.
        seeds = np.random.default_rng([seed, stage]).integers(2**32, size=(count,))
        code, spent = temperature_code(temperature, device.config), result.cycles
        result = device.sample(result.states, free, code, sweeps, seeds)
        if spent is not None:
            result = replace(result, cycles=result.cycles + spent)
        yield result


def check_choices(memory: MemoryKind, temperature: object, order: str, limit: int | None) -> None:
    """For a recall that was given a temperature or sweeps."""
    if temperature is None:
        raise InputError("sweeps applies only at a temperature.")
    if not isinstance(memory, BinaryMemory):
        raise InputError(
            "Only a memory with binary states recalls at a temperature, and not one with graded "
            "states or prototypes."
        )
    if order != "rounds" or limit is not None:
        raise InputError(
            "order and limit do not apply at a temperature, where each sweep visits every neuron "
            "in turn."
        )


def _read_temperatures(given: ArrayLike) -> list[float]:
    wanted = f"temperature must be from 0 to {HOTTEST}, or up to {MAX_STEPS:,} such in a sequence"
    try:
        values = np.atleast_1d(given)
    except ValueError:
        values = np.empty(0)
    if values.dtype.kind not in "iuf" or values.ndim > 1 or not 1 <= len(values) <= MAX_STEPS:
        raise InputError(f"{wanted}, not {given!r:.60}.")
    for value in values[~((values >= 0) & (values <= HOTTEST))][:1]:
        raise InputError(f"{wanted}, not {value:g}.")
    return values.tolist()
