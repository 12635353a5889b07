"""Connecting to a board, and checking what it holds."""

from collections.abc import Callable

from thresyn.common.errors import DeviceError, InputError
from thresyn.devices.keeper import ArrayKeeper, LayersKeeper, keeper_for
from thresyn.devices.link import Link
from thresyn.devices.transports import uart, udp
from thresyn.drivers.base import Driver
from thresyn.hdl.engines import ENGINES
from thresyn.model.config import EngineConfig
from thresyn.model.engines import Device

TRANSPORTS: dict[str, Callable[[str], Link]] = {"uart": uart.open_link, "udp": udp.open_link}
"""What opens an address that is written NAME://ADDRESS. One with no name is a UART's."""


def connect(on: str, *, expected: EngineConfig | None = None) -> ArrayKeeper | LayersKeeper:
    """The driver for the board `on` a port, PORT@BAUD, udp://ADDRESS or "auto"."""
    transport, named, address = on.rpartition("://")
    if named and transport not in TRANSPORTS:
        raise InputError(
            f'There is no transport {transport!r}. Give a serial port, udp://ADDRESS or "auto".'
        )
    link = TRANSPORTS[transport or "uart"](address)
    try:
        return keeper_for(checked_config(link, expected), link, on)
    except BaseException:
        link.close()
        raise


def checked_config(link: Link, expected: EngineConfig | None = None) -> EngineConfig:
    """The configuration that the board announces."""
    about = link.identity
    try:
        (engine,) = (engine for engine in ENGINES.values() if engine.number == about.engine)
        config = engine.config.announced(about.values)
    except TypeError, ValueError:
        raise DeviceError(
            f"The board on {link.name} holds a design that this thresyn does not know. Upgrade "
            "thresyn, or load a new bitstream with `thresyn program`."
        ) from None
    if expected is not None and config != expected:
        raise DeviceError(
            f"The board on {link.name} holds {config}, not {expected}. Build and load a new "
            "bitstream with `thresyn program`."
        )
    return config


def build_id_of(device: Device) -> str | None:
    """As `thresyn build` prints it, if `device` is a board."""
    if isinstance(device, Driver) and isinstance(device.channel, Link):
        return f"{device.channel.identity.build_id:08x}"
    return None
