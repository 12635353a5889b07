"""Loads a bitstream with the board's usual programmer."""

import os
import shutil
from pathlib import Path

from thresyn.boards.spec import Board
from thresyn.boards.toolchain import variable_for
from thresyn.common import progress
from thresyn.common.errors import InputError, ToolError
from thresyn.common.tools import run_tool

INSTALL = {
    "iceprog": "Run `sudo apt install fpga-icestorm`, or `brew install icestorm` on macOS.",
    "openFPGALoader": (
        "Run `sudo apt install openfpgaloader`, or `brew install openfpgaloader` on macOS."
    ),
    "icesprog": "Build it from the tools folder of github.com/wuxx/icesugar.",
}


def find_programmer(name: str) -> str:
    variable = variable_for(name)
    if (found := shutil.which(os.environ.get(variable) or name)) is None:
        raise ToolError(f"{name} was not found. {INSTALL[name]} Or point ${variable} at it.")
    return str(Path(found).absolute())


def programmer_command(board: Board, *, flash: bool) -> tuple[list[str], str]:
    """The command, less the bitstream, and whether it writes "RAM" or "flash"."""
    to_ram = not flash and board.to_ram is not None
    if (command := board.to_ram if to_ram else board.to_flash) is None:
        raise InputError(
            "A custom platform has no known programmer. Use `thresyn build` and yours."
        )
    return [find_programmer(command[0]), *command[1:]], "RAM" if to_ram else "flash"


def program(board: Board, bitstream: Path, *, flash: bool = False) -> str:
    """Load RAM, unless `flash` is asked for or is all that the board allows. Returns which."""
    command, where = programmer_command(board, flash=flash)
    with progress.task(f"Programming the {board.name}'s {where}"):
        try:
            run_tool(Path(command[0]).name, [*command, bitstream.resolve()], Path())
        except ToolError as error:
            advice = "Is the board plugged in? `thresyn doctor` checks permissions."
            raise ToolError(f"{error}\n{advice}") from None
    return where
