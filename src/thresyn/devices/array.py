"""Choosing the array that a memory or a classifier runs on, and checking that it has room."""

from collections.abc import Callable

import numpy as np

from thresyn.common.errors import InputError, require_int
from thresyn.model.array.config import MAX_NEURONS, MAX_PATTERNS, ArrayConfig
from thresyn.model.array.interface import ArrayDevice, Contents, GradedDevice

SIM_LANES = {512: 256, 256: 128, 0: 32}
"""Lanes for more than so many neurons. Few compile sooner, and each step runs twice as quickly."""
SIM_GRAIN = 32
GRADED_PRESET = "graded"
MOST_NAMED = 3


def default_config(
    on: object,
    neurons: int,
    threshold_bits: int,
    lanes: int | None,
    *,
    inputs: int | None = None,
    graded: bool = False,
) -> ArrayConfig:
    """The build to model or simulate when no board decides it."""
    prototypes_only = graded and inputs not in (None, neurons)
    exact = ArrayConfig(
        neurons=neurons,
        threshold_bits=threshold_bits,
        inputs=0 if inputs is None else max(2, require_int("inputs", inputs, 1, MAX_NEURONS)),
        patterns=MAX_PATTERNS,
        graded=graded,
        prototypes_only=prototypes_only,
        temperature=not prototypes_only,
    )
    if lanes is not None:
        exact = exact.changed(lanes=require_int("lanes", lanes, 1, exact.lanes))
    if on != "sim":
        return exact
    # Rounding the sizes up lets nearby ones share one compiled simulator.
    neurons, inputs = (
        n if lanes else -(-n // SIM_GRAIN) * SIM_GRAIN for n in (exact.neurons, exact.inputs)
    )
    lanes = lanes or next(count for size, count in SIM_LANES.items() if neurons > size)
    patterns = max(256 if graded else 1024, 2 * neurons)
    return exact.changed(
        neurons=neurons,
        inputs=inputs,
        lanes=lanes,
        patterns=1 if exact.prototypes_only else min(MAX_PATTERNS, patterns),
        sums_in_ram=lanes if neurons > 4 * lanes else 0,
    )


def blank_memory(size: int, threshold_bits: int) -> Contents:
    weights = np.zeros((size, size), np.int32)
    return Contents(threshold_bits, weights, np.empty((0, size), bool), "none")


def as_graded(device: ArrayDevice) -> GradedDevice:
    require_graded(device.config)
    assert isinstance(device, GradedDevice)
    return device


def require_graded(config: ArrayConfig) -> None:
    if not config.graded:
        raise InputError(
            "This build has only binary states. Graded states and prototypes need a board's "
            f'"{GRADED_PRESET}" preset.'
        )


def require_room(config: ArrayConfig, neurons: int, threshold_bits: int, patterns: int = 0) -> None:
    def advice() -> str:
        return _presets_that(
            lambda other: (
                not other.prototypes_only
                and neurons <= other.max_size
                and patterns <= other.patterns
            ),
            config,
        ) or _presets_that(
            lambda other: other.graded and neurons <= other.inputs and patterns <= other.neurons,
            config,
            "As prototypes it fits",
        )

    if neurons and config.prototypes_only:
        raise InputError("This build holds only prototypes. Use that rule, or another preset.")
    if neurons > config.max_size:
        raise InputError(
            f"The memory has {neurons:,} neurons, but this build holds {config.max_size:,}. "
            "Use smaller patterns, another preset or a larger board." + advice()
        )
    if threshold_bits != config.threshold_bits:
        raise InputError(
            f"The memory has {threshold_bits}-bit thresholds, but this build's have "
            f"{config.threshold_bits} bits."
        )
    if patterns > config.patterns:
        raise InputError(
            f"That would make {patterns:,} patterns, but this build holds {config.patterns:,}."
            + advice()
        )


def require_prototype_room(config: ArrayConfig, count: int, inputs: int) -> None:
    if count > config.neurons or inputs > config.inputs:
        raise InputError(
            f"This needs {max(count, 1):,} prototypes of {inputs:,} values, but the build holds "
            f"{config.neurons:,} of {config.inputs:,}. Use fewer, another preset or a larger board."
            + _presets_that(
                lambda other: other.graded and count <= other.neurons and inputs <= other.inputs,
                config,
            )
        )


def require_temperature(config: ArrayConfig, neurons: int) -> None:
    if not config.temperature:
        advice = _presets_that(
            lambda other: other.temperature and neurons <= other.max_size, config, "That is in"
        )
        raise InputError(f"This build has no recall at a temperature.{advice}")


def require_room_for(config: ArrayConfig, contents: Contents) -> None:
    count, inputs = contents.patterns.shape
    if contents.patterns.dtype != bool:
        require_graded(config)
    if contents.rule == "prototype":
        require_prototype_room(config, count, inputs)
        count = inputs = 0
    require_room(config, inputs, contents.threshold_bits, count)


def _presets_that(
    would_do: Callable[[ArrayConfig], bool], config: ArrayConfig, lead: str = "It fits"
) -> str:
    """A sentence that names them, if there are any: on the board that has `config`, if possible."""
    from thresyn.boards.catalog import BOARDS

    here, elsewhere = list[str](), list[str]()
    for board in BOARDS.values():
        builds = {name: preset.config for name, preset in board.presets.items()}
        for name, build in builds.items():
            if isinstance(build, ArrayConfig) and would_do(build):
                bits = build.threshold_bits
                width = f" at {bits} bits" if bits != config.threshold_bits else ""
                found = here if config in builds.values() else elsewhere
                found.append(f'the "{name}" preset of {board.name}{width}')
    named = (here or elsewhere)[:MOST_NAMED]
    return f" {lead} {', or '.join(named)}." if named else ""
