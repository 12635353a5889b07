"""Finding a board on a serial port, and checking what it holds."""

import errno
import struct
from contextlib import suppress
from dataclasses import fields
from typing import Any

import serial
from serial.tools import list_ports
from serial.tools.list_ports_common import ListPortInfo

from thresyn.boards.catalog import BOARDS
from thresyn.common.errors import DeviceError, InputError
from thresyn.devices.link import PATIENCE, READ_TIMEOUT, Link, SilentError
from thresyn.drivers.engines import driver_for
from thresyn.hdl.engines import ENGINES
from thresyn.model.config import EngineConfig
from thresyn.model.link import IDENTITY
from thresyn.sim.netlists import build_id

BAUD_RATES = sorted({board.baud for board in BOARDS.values()}, reverse=True)
GREETING_PATIENCE = 1.0
REPROGRAM = "Build and load a new bitstream with `thresyn program`."


def candidate_ports() -> list[ListPortInfo]:
    """The ports whose USB IDs belong to supported boards. Nothing is ever sent to any other."""
    known = {board.usb_id for board in BOARDS.values()}
    return [port for port in sorted(list_ports.comports()) if (port.vid, port.pid) in known]


def connect(on: str, *, expected: EngineConfig | None = None) -> Any:
    """The driver for the board `on` a port, which may be written PORT@BAUD, or "auto"."""
    name, at, baud = on.partition("@")
    if at and not (baud.isdecimal() and 0 < int(baud) < 2**31):
        raise InputError(f"Write a port's baud rate as PORT@BAUD, not {on!r}.")
    rates = [int(baud)] if at else BAUD_RATES
    link = _only_board(rates) if name == "auto" else greet(name, rates)
    try:
        return driver_for(checked_config(link, expected), link)
    except BaseException:
        link.close()
        raise


def greet(name: str, rates: list[int]) -> Link:
    """Open the port and shake hands, trying each baud rate in turn."""
    for baud in rates:
        try:
            port = serial.Serial(
                name, baud, timeout=READ_TIMEOUT, write_timeout=PATIENCE, exclusive=True
            )
        except ValueError:
            continue  # The port cannot run at this rate.
        except OSError as error:
            raise DeviceError(_why_not_open(name, error)) from None
        # This cuts an FTDI bridge's 16 ms wait to 1 ms. Other ports and systems lack it.
        with suppress(AttributeError, NotImplementedError, ValueError):
            port.set_low_latency_mode(True)
        try:
            return Link(port, name, greeting_patience=GREETING_PATIENCE)
        except BaseException as error:
            port.close()
            if not isinstance(error, SilentError):
                raise
    raise SilentError(
        f"No thresyn board answers on {name} at {' or '.join(f'{n:,}' for n in rates)} baud. Load "
        "one with `thresyn program`, or give another rate as PORT@BAUD."
    )


def checked_config(link: Link, expected: EngineConfig | None = None) -> EngineConfig:
    """The board's configuration, once its gateware is known to be what this thresyn generates."""
    _, number, _, _, _, their_id = IDENTITY.unpack_from(link.identity)
    stale = f"The bitstream on {link.name} was built by another version of thresyn. {REPROGRAM}"
    try:
        (engine,) = (engine for engine in ENGINES.values() if engine.number == number)
        names = [field.name for field in fields(engine.config)]
        values = struct.unpack_from(f"<{len(names)}H", link.identity, IDENTITY.size)
        config = engine.example.changed(**dict(zip(names, values, strict=True)))
    except (ValueError, struct.error):
        raise DeviceError(stale) from None
    if expected is not None and config != expected:
        raise DeviceError(f"The board on {link.name} holds {config}, not {expected}. {REPROGRAM}")
    if their_id != build_id(config):
        raise DeviceError(stale)
    return config


def _only_board(rates: list[int]) -> Link:
    links, reasons = [], []
    for port in candidate_ports():
        try:
            links.append(greet(port.device, rates))
        except DeviceError as error:
            reasons.append(str(error))
    if len(links) == 1:
        return links[0]
    for link in links:
        link.close()
    if links:
        names = " and ".join(link.name for link in links)
        raise DeviceError(f"There are thresyn boards on {names}. Name the port that you mean.")
    raise DeviceError(
        " ".join(reasons)
        or "No serial port has the USB ID of a supported board. Plug one in, or name its port; "
        "`thresyn virtual-board` serves a simulated one."
    )


def _why_not_open(name: str, error: OSError) -> str:
    if error.errno == errno.ENOENT:
        return f'There is no serial port {name!r}. Use "model", "sim", "auto" or a port\'s path.'
    if error.errno == errno.EACCES:
        return f"No permission to use {name}. `thresyn doctor` says how to get it."
    if error.errno in (errno.EAGAIN, errno.EBUSY):
        return f"{name} is in use by another program, or by a memory that has not been closed."
    return f"Cannot use {name} as a serial port: {error}"
