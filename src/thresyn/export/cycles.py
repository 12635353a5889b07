"""The cycles that an exported engine takes over its usual jobs, counted by the compiled RTL."""

from contextlib import closing

import numpy as np
from numpy.typing import NDArray

from thresyn.devices.array import as_graded
from thresyn.drivers.engines import driver_for
from thresyn.memory.kinds import kind_for, recall_options
from thresyn.memory.notes import Notes
from thresyn.memory.rules import hebb_step
from thresyn.model.array.config import ArrayConfig
from thresyn.model.array.interface import ArrayDevice, Contents
from thresyn.model.config import EngineConfig
from thresyn.model.layers.interface import LayersDevice, Network
from thresyn.preload import Preload
from thresyn.sim.checks.layers import largest_sizes
from thresyn.sim.cxxrtl.compiled import CompiledCore

TRIES = 8
NOISE = 0.1


def measure(config: EngineConfig, preload: Preload | None, seed: int) -> dict[str, int]:
    """For each job, from its first word to its last, with streams that never stall.

    The jobs are on the preloaded contents, or else on some as large as the build holds.
    """
    rng = np.random.default_rng(seed)
    with closing(driver_for(config, CompiledCore(config))) as device:
        if preload is not None:
            device.restore(preload.contents)  # type: ignore[arg-type]
        if isinstance(device, LayersDevice):
            return _layers(device, preload, rng)
        if (
            preload
            and isinstance(contents := preload.contents, Contents)
            and len(contents.patterns)
        ):
            return _array(device, contents, preload.notes, rng)
        return _array(device, _filled(device, rng), None, rng)


def _layers(
    device: LayersDevice, preload: Preload | None, rng: np.random.Generator
) -> dict[str, int]:
    formats = device.config.formats
    if preload is None:
        sizes = np.array(largest_sizes(device.config))
        most = formats.weight.one // 4
        device.restore(Network(sizes, rng.integers(-most, most + 1, (1 + sizes[:-1]) @ sizes[1:])))
    sizes = device.snapshot().sizes
    shape = "-".join(map(str, sizes))
    inputs = rng.integers(-formats.value.one, formats.value.one + 1, (1, sizes[0]))
    predicting = device.predict(inputs).cycles
    # The wrong targets, so that there is something to learn.
    device.write_samples(inputs, device.predict(inputs).sums < 0)
    learning = device.train("cross-entropy", formats.delta.one // 8, 1).cycles
    assert predicting is not None and learning is not None
    return {f"predict with {shape}": predicting.item(), "learn from one sample": learning}


def _filled(device: ArrayDevice, rng: np.random.Generator) -> Contents:
    """All the prototypes that it has room for, or a few patterns."""
    config = device.config
    if config.prototypes_only:
        shape = config.neurons, config.inputs
        levels = rng.integers(-config.max_code, config.max_code + 1, shape, np.int32)
        labels = np.arange(config.neurons)
        device.restore(Contents(config.threshold_bits, -levels, levels, "prototype", labels))
    else:
        count = min(config.patterns, 3, 1 + config.max_size // 20)
        device.clear(config.max_size)
        device.write_patterns(0, rng.random((count, config.max_size)) < 0.5)
        device.hold(count, "hebb")
        device.hebb(0, hebb_step(config), 1)
    return device.snapshot()


def _array(
    device: ArrayDevice, contents: Contents, notes: Notes | None, rng: np.random.Generator
) -> dict[str, int]:
    count, size = contents.patterns.shape
    patterns = contents.patterns[np.arange(1 + TRIES) % count]
    if contents.rule == "prototype":
        cycles = as_graded(device).match(patterns[:1]).cycles
        assert cycles is not None
        return {f"find the nearest of {count:,} prototypes": cycles.item()}

    notes = notes or Notes(neurons=size, sigmoid=None)
    probes = _noisy(patterns, device.config, rng, graded=notes.sigmoid is not None)
    recall = kind_for(device, contents.patterns, contents.rule, notes).recall
    # The first recall also works out the sums of the new weights.
    cycles = recall(probes, recall_options(size)).cycles[1:]
    jobs = {f"recall {size:,} states with {NOISE:.0%} flipped": round(cycles.mean())}
    if contents.patterns.dtype == bool:
        jobs["learn one pattern, once"] = device.hebb(count - 1, 1, 1).cycles
    return jobs


def _noisy(
    patterns: NDArray, config: ArrayConfig, rng: np.random.Generator, *, graded: bool
) -> NDArray:
    flipped = rng.random(patterns.shape) < NOISE
    if patterns.dtype != bool:
        return np.where(flipped, -patterns, patterns)
    bits = patterns ^ flipped
    return np.where(bits, config.max_code, -config.max_code) if graded else bits
