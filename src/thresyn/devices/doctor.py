"""Checks the tools, ports and permissions that thresyn needs, and says how to mend each."""

import os
import shlex
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

from thresyn.boards.catalog import BOARDS
from thresyn.boards.program import find_programmer
from thresyn.boards.spec import Board
from thresyn.boards.toolchain import PACKAGED, find_tool
from thresyn.common.cache_folder import cache_root
from thresyn.common.errors import ThresynError, ToolError, option
from thresyn.devices.board import checked_config
from thresyn.devices.interfaces import interface_for
from thresyn.devices.ports import candidate_ports
from thresyn.devices.transports.uart import greet
from thresyn.model.ethernet import EthernetConfig
from thresyn.sim.cocotb.verify import SIMULATORS, missing
from thresyn.sim.cxxrtl.compile import compiler

Status = Literal["ok", "note", "problem"]

INSTALL_RULES = (
    f"Run `thresyn doctor {option('udev')} | sudo tee /etc/udev/rules.d/70-thresyn.rules` and "
    "`sudo udevadm control --reload`, then plug the board in again."
)


@dataclass(frozen=True)
class Finding:
    status: Status
    """A note is something missing that only some commands need."""
    subject: str
    detail: str


def udev_rules() -> str:
    """Rules that let the user at the desk program the boards and use their ports."""
    boards, lines = defaultdict(list), []
    for board in BOARDS.values():
        for usb_id in filter(None, (board.usb_id, board.programmer_usb_id)):
            boards[usb_id].append(board.name)
    for (vendor, product), names in sorted(boards.items()):
        lines += [
            f"# {', '.join(names)}",
            f'ATTRS{{idVendor}}=="{vendor:04x}", ATTRS{{idProduct}}=="{product:04x}", MODE="0660", '
            'GROUP="plugdev", TAG+="uaccess", ENV{ID_MM_DEVICE_IGNORE}="1"',
        ]
    return "\n".join(lines)


def examine(
    board: Board | None = None, ethernet: EthernetConfig | None = None
) -> Iterator[Finding]:
    """With a `board`, what it needs is a problem if it is missing, and not just a note.

    With `ethernet`, the network is what it needs, in place of a serial port.
    """
    needed: Status = "note" if board is None else "problem"
    yield _check("cache", "problem", lambda: str(cache_root()))
    yield _check("C++ compiler", "problem", _compiler)
    for simulator in SIMULATORS:
        reason = missing(simulator)
        yield Finding("note" if reason else "ok", simulator, reason or "for `thresyn verify`")
    for name in PACKAGED:
        yield _check(name, "problem", partial(_tool, name))
    boards = BOARDS.values() if board is None else [board]
    for name in sorted({each.to_flash[0] for each in boards if each.to_flash}):
        yield _check(name, needed, partial(find_programmer, name))
    yield from _ports(board, needed if ethernet is None else "note")
    if any(each.phy for each in boards):
        reach = partial(interface_for, (ethernet or EthernetConfig()).ip)
        yield _check("Ethernet", "note" if ethernet is None else "problem", reach)


def _check(subject: str, if_missing: Status, probe: Callable[[], str]) -> Finding:
    try:
        return Finding("ok", subject, probe())
    except ThresynError as error:
        return Finding(if_missing, subject, str(error))


def _tool(name: str) -> str:
    return find_tool(name).identity


def _compiler() -> str:
    if not shutil.which(compiler()[0]):
        raise ToolError(f"$CXX is {shlex.join(compiler())!r}, which is not a program. Unset it.")
    return shlex.join(compiler())


def _ports(board: Board | None, needed: Status) -> Iterator[Finding]:
    ports = candidate_ports()
    if not ports:
        adapter = board is not None and board.usb_id is None
        detail = "No supported board is plugged in. Check that the cable carries data."
        if adapter:
            detail = f"This board needs a USB serial adapter. Name its port with {option('on')}."
        yield Finding("note" if adapter else needed, "ports", detail)
        return
    for port in ports:
        if not os.access(port.device, os.R_OK | os.W_OK):
            yield Finding("problem", port.device, f"No permission to use it. {INSTALL_RULES}")
        else:
            yield _check(port.device, "note", partial(_handshake, port.device))
        if (node := _usb_node(port)) and not os.access(node, os.W_OK):
            yield Finding("problem", node, f"No permission to program the board. {INSTALL_RULES}")
    for name in _running() & {"ModemManager", "brltty"}:
        remedy = INSTALL_RULES if name == "ModemManager" else "Remove it unless you use braille."
        yield Finding("note", name, f"It is running, and may open the board's port. {remedy}")


def _handshake(port: str) -> str:
    with closing(greet(port)) as link:
        return (
            f"holds the {checked_config(link).engine} engine: protocol version {link.version}, "
            f"build ID {link.identity.build_id:08x}"
        )


def _usb_node(port: object) -> str | None:
    """On Linux, the file that programmers open. The right to use the port does not cover it."""
    if (folder := getattr(port, "usb_device_path", None)) is None:
        return None
    bus, device = (int(Path(folder, name).read_text()) for name in ("busnum", "devnum"))
    return f"/dev/bus/usb/{bus:03}/{device:03}"


def _running() -> set[str]:
    names = set()
    for file in Path("/proc").glob("[0-9]*/comm"):
        with suppress(OSError):  # The process has just ended.
            names.add(file.read_text(errors="replace").strip())
    return names
