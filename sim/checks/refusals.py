"""Checks that a core refuses arguments out of range and unknown opcodes, and changes nothing."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from thresyn.common.errors import DeviceError
from thresyn.drivers.base import Driver, RefusedError
from thresyn.model.commands import OPCODE_BITS, WORD_BITS, Command, Words
from thresyn.model.engines import Device
from thresyn.sim.checks.scoreboard import Scoreboard


def refused(
    scoreboard: Scoreboard[Device],
    rng: Generator,
    command: Command,
    sends: int = 0,
    returns: int = 0,
    **ranges: Sequence[int],
) -> None:
    """Put each field outside its range in turn: low, just above, and by each higher bit.

    The others are meanwhile at the start of their ranges, or 1. `sends` and `returns` count words.
    """
    if command not in scoreboard.model.config.commands:
        return
    layouts = command.arguments, *command.parameters
    widths = {name: bits for layout in layouts for name, bits in layout.items()}
    usual = {name: ranges[name][0] if name in ranges else 1 for name in widths}
    for name, allowed in ranges.items():
        tried = {*range(8), allowed[-1] + 1, *(usual[name] | 1 << b for b in range(WORD_BITS))}
        for value in sorted(tried):
            if value not in allowed and value < 2 ** widths[name]:
                data = rng.integers(2**WORD_BITS, size=(1, sends), dtype=np.uint32)
                _expect_refusal(scoreboard, command, data, returns, usual | {name: value})


def unknown_opcodes(scoreboard: Scoreboard[Device]) -> None:
    """Those that are one bit from a known one."""
    known = {command.opcode for command in scoreboard.model.config.commands}
    near = {opcode ^ 1 << bit for opcode in known for bit in range(OPCODE_BITS)}
    for opcode in sorted(near - known):
        unknown = Command(name=f"opcode {opcode:#04x}", opcode=opcode, summary="")
        _expect_refusal(scoreboard, unknown, None, 0, {})


def _expect_refusal(
    scoreboard: Scoreboard[Device],
    command: Command,
    data: Words | None,
    returns: int,
    fields: dict[str, int],
) -> None:
    assert isinstance(scoreboard.device, Driver)
    try:
        scoreboard.device.call(command, data, returns=returns, **fields)
    except RefusedError:
        return
    asked = "".join(f" {name}={value}" for name, value in fields.items())
    raise DeviceError(f"The core did not refuse {command.name}{asked}.")
