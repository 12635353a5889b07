"""Which serial ports may lead to a board, and which must never be written to."""

import os
import re
from collections.abc import Sequence

from serial.tools import list_ports
from serial.tools.list_ports_common import ListPortInfo

from thresyn.boards.catalog import BOARDS, FT2232H
from thresyn.common.errors import DeviceError


def candidate_ports() -> list[ListPortInfo]:
    """The UARTs whose USB IDs belong to supported boards. Nothing is ever sent to any other."""
    known, ports = {board.usb_id for board in BOARDS.values()}, sorted(list_ports.comports())
    return [each for each in ports if (each.vid, each.pid) in known and not _is_port_a(each, ports)]


def refuse_port_a(name: str) -> None:
    def spelled(device: str) -> str:
        """A port may be named by a link to it, and macOS has two names for each."""
        return os.path.realpath(device).lower().replace("/dev/tty.", "/dev/cu.")

    ports = sorted(list_ports.comports())
    if any(spelled(each.device) == spelled(name) and _is_port_a(each, ports) for each in ports):
        raise DeviceError(
            f"{name} is port A of a two-port bridge, which programs the FPGA. Its UART is on "
            'port B: name that one, or use "auto".'
        )


def _is_port_a(port: ListPortInfo, ports: Sequence[ListPortInfo]) -> bool:
    """Port A is wired to JTAG or to the flash, where any byte may be taken for a command."""
    if (port.vid, port.pid) != FT2232H:
        return False
    if interface := re.search(r":\w+\.(\d+)$", port.location or ""):
        return interface[1] == "0"
    if not port.location and (port.serial_number or "").endswith(("A", "B")):
        return (port.serial_number or "").endswith("A")  # FTDI's driver for Windows adds this.
    # Otherwise the UART is the later of a pair. A port alone has lost A to a programmer's driver.
    alike = [
        each for each in ports if (each.vid, each.pid, each.location) == (*FT2232H, port.location)
    ]
    return port not in (alike[-1:] if len(alike) % 2 else alike[1::2])
