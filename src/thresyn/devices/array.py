"""Choosing and opening the array that a memory or a classifier runs on."""

from os import PathLike

from thresyn.common.errors import InputError, require_int
from thresyn.devices.opening import open_device
from thresyn.model.array.config import MAX_NEURONS, MAX_PATTERNS, ArrayConfig
from thresyn.model.array.interface import ArrayDevice, Contents, GradedDevice

SIM_LANES, LARGE_SIM_LANES = 32, 128
"""Few lanes compile sooner. Beyond `LARGE_SIM` neurons, more lanes are twice as quick to run."""
LARGE_SIM = 256
GRADED_PRESET = "graded"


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
    exact = ArrayConfig(
        neurons=neurons,
        threshold_bits=threshold_bits,
        inputs=0 if inputs is None else max(2, require_int("inputs", inputs, 1, MAX_NEURONS)),
        patterns=MAX_PATTERNS,
        graded=graded,
        prototypes_only=graded and inputs not in (None, neurons),
    )
    if lanes is not None:
        exact = exact.changed(lanes=require_int("lanes", lanes, 1, exact.lanes))
    if on != "sim":
        return exact
    # Rounding the sizes up lets nearby ones share one compiled simulator.
    neurons, inputs = (
        n if lanes else -(-n // SIM_LANES) * SIM_LANES for n in (exact.neurons, exact.inputs)
    )
    lanes = lanes or (LARGE_SIM_LANES if neurons > LARGE_SIM else SIM_LANES)
    patterns = max(256 if graded else 1024, 2 * neurons)
    return exact.changed(
        neurons=neurons,
        inputs=inputs,
        lanes=lanes,
        patterns=1 if exact.prototypes_only else min(MAX_PATTERNS, patterns),
        sums_in_ram=lanes if neurons > 4 * lanes else 0,
    )


def open_array(
    neurons: int,
    threshold_bits: int | None,
    *,
    on: str | PathLike[str],
    board: str | None = None,
    preset: str | None = None,
    lanes: int | None = None,
    inputs: int | None = None,
    graded: bool = False,
) -> ArrayDevice:
    """A device with thresholds of `threshold_bits`, or if that is None, of 8 or the build's.

    A board's build may be smaller than asked for.
    """
    bits = 8 if threshold_bits is None else threshold_bits
    wanted = default_config(on, neurons, bits, lanes, inputs=inputs, graded=graded)
    if lanes is not None and board is not None:
        raise InputError("Give lanes or board, not both: a board's build has its own lanes.")
    preset = preset or (GRADED_PRESET if graded and board else None)
    device = open_device(on, wanted, board=board, preset=preset)
    try:
        require_room(device.config, 0, threshold_bits or device.config.threshold_bits)
        if graded:
            require_graded(device.config)
    except InputError:
        device.close()
        raise
    return device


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
    if neurons and config.prototypes_only:
        raise InputError("This build holds only prototypes. Use that rule, or another preset.")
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


def require_prototype_room(config: ArrayConfig, count: int, inputs: int) -> None:
    if count > config.neurons or inputs > config.inputs:
        raise InputError(
            f"This needs {max(count, 1):,} prototypes of {inputs:,} values, but the build holds "
            f"{config.neurons:,} of {config.inputs:,}. Use fewer, another preset or a larger board."
        )


def require_room_for(config: ArrayConfig, contents: Contents) -> None:
    count, inputs = contents.patterns.shape
    if contents.patterns.dtype != bool:
        require_graded(config)
    if contents.rule == "prototype":
        require_prototype_room(config, count, inputs)
        count = inputs = 0
    require_room(config, inputs, contents.threshold_bits, count)
