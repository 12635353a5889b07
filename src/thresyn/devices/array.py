"""Choosing and opening the array that a memory runs on."""

from thresyn.model.array.config import MAX_PATTERNS, ArrayConfig
from thresyn.model.errors import InputError, require_int

SIM_LANES = 32
"""Simulating a recall takes about as long with any number of lanes, and few compile sooner."""


def default_config(on: object, neurons: int, threshold_bits: int, lanes: int | None) -> ArrayConfig:
    """The build to model or simulate when no board decides it."""
    exact = ArrayConfig(neurons=neurons, threshold_bits=threshold_bits, patterns=MAX_PATTERNS)
    if lanes is not None:
        exact = exact.changed(lanes=require_int("lanes", lanes, 1, exact.lanes))
    if on != "sim":
        return exact
    # Rounding the size up lets nearby sizes share one compiled simulator.
    size = exact.neurons if lanes else -(-exact.neurons // SIM_LANES) * SIM_LANES
    lanes = lanes or SIM_LANES
    return exact.changed(
        neurons=size,
        lanes=lanes,
        patterns=min(MAX_PATTERNS, max(1024, 2 * size)),
        sums_in_ram=lanes if size > 4 * lanes else 0,
    )


def require_room(config: ArrayConfig, neurons: int, threshold_bits: int, patterns: int = 0) -> None:
    if neurons > config.max_size:
        raise InputError(
            f"The memory has {neurons:,} neurons, but this build holds {config.max_size:,}. "
            "Use smaller patterns, another preset or a larger board."
        )
    if threshold_bits != config.threshold_bits:
        raise InputError(
            f"The memory has {threshold_bits}-bit thresholds, but this build's have "
            f"{config.threshold_bits} bits."
        )
    if patterns > config.patterns:
        raise InputError(
            f"That would make {patterns:,} patterns, but this build holds {config.patterns:,}."
        )
