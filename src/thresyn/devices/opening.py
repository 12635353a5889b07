"""Turns the `on=` that users write into a device."""

import os
from typing import overload

from thresyn.common.errors import DeviceError, InputError, option
from thresyn.common.files import FilePath
from thresyn.devices.array import GRADED_PRESET, default_config, require_graded, require_room
from thresyn.model.array.config import ArrayConfig
from thresyn.model.array.interface import ArrayDevice
from thresyn.model.config import EngineConfig
from thresyn.model.engines import Device, model_for
from thresyn.model.layers.config import LayersConfig
from thresyn.model.layers.interface import LayersDevice


def board_config(board: str | None, preset: str | None, engine: str | None) -> EngineConfig | None:
    if board is None:
        if preset is not None:
            raise InputError(f"The preset {preset!r} needs a board.")
        return None
    from thresyn.boards.catalog import board_named

    return board_named(board).preset(preset, engine).config


@overload
def open_device(
    on: FilePath, default: ArrayConfig, *, board: str | None = None, preset: str | None = None
) -> ArrayDevice: ...
@overload
def open_device(
    on: FilePath, default: LayersConfig, *, board: str | None = None, preset: str | None = None
) -> LayersDevice: ...
@overload
def open_device(
    on: FilePath, default: EngineConfig, *, board: str | None = None, preset: str | None = None
) -> Device: ...
def open_device(
    on: FilePath, default: EngineConfig, *, board: str | None = None, preset: str | None = None
) -> Device:
    """The model, the compiled RTL or a board, running `default`'s engine.

    Its configuration is `default` only when neither `board` nor a real board decides it, so the
    caller checks that its job fits. The gateware's modules are imported only when they are needed.
    """
    if not isinstance(on, str | os.PathLike):
        raise InputError(
            f'on must be "model", "sim", "auto", a serial port or udp://ADDRESS, not {on!r}.'
        )
    named = board_config(board, preset, default.engine)
    if on == "model":
        return model_for(named or default)
    if on == "sim":
        from thresyn.drivers.engines import driver_for
        from thresyn.sim.cxxrtl.compiled import CompiledCore

        return driver_for(named or default, CompiledCore(named or default))

    from thresyn.devices.board import connect

    device = connect(os.fspath(on), expected=named)
    if device.config.engine != default.engine:
        device.close()
        raise DeviceError(
            f"The board holds the {device.config.engine} engine, and this needs the "
            f"{default.engine} engine. Load it with `thresyn program` and "
            f"{option('engine', default.engine)}."
        )
    return device


def open_array(
    neurons: int,
    threshold_bits: int | None,
    *,
    on: FilePath,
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
