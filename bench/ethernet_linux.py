"""Runs `ping` and `thresyn hil` through Linux's own network stack, against a simulated board.

python bench/ethernet_linux.py

The board is behind a TAP device, in a network namespace that this makes for itself, so nothing
reaches a real network. It needs `unshare`, `ip`, `ping`, and the right to use /dev/net/tun.
"""

import fcntl
import os
import select
import shutil
import struct
import subprocess
import sys
import tempfile

import psutil

from thresyn.hdl.link.ethernet.screen import SHORTEST
from thresyn.model.array.config import ArrayConfig
from thresyn.model.ethernet import EthernetConfig
from thresyn.sim.ethernet.compiled import CompiledEthernet
from thresyn.sim.ethernet.virtual import CYCLES_A_SLICE, compile_board

CONFIG = ArrayConfig(neurons=16, lanes=4, patterns=16, trials=True)
TAP, HOST_ADDRESS = "tap0", "169.254.10.1/16"
TUNSETIFF, IFF_TAP, IFF_NO_PI = 0x400454CA, 0x0002, 0x1000
INSIDE = "--inside"


def plug_in() -> int:
    """A TAP device, set up as the manual says."""
    tap = os.open("/dev/net/tun", os.O_RDWR)
    fcntl.ioctl(tap, TUNSETIFF, struct.pack("16sH22x", TAP.encode(), IFF_TAP | IFF_NO_PI))
    subprocess.run(["ip", "address", "add", HOST_ADDRESS, "dev", TAP], check=True)
    subprocess.run(["ip", "link", "set", TAP, "up"], check=True)
    return tap


def run_against(board: CompiledEthernet, tap: int, command: list[str], folder: str) -> None:
    print("$", *command, flush=True)
    environment = os.environ | {"XDG_STATE_HOME": folder}
    with subprocess.Popen(command, cwd=folder, env=environment) as process:
        while process.poll() is None:
            while select.select([tap], [], [], 0 if board.busy else 0.05)[0]:
                board.send(os.read(tap, 2**16).ljust(SHORTEST, b"\0"))  # As a network card pads.
            for frame in board.advance(CYCLES_A_SLICE):
                os.write(tap, frame)
    if process.returncode:
        raise SystemExit("That failed.")


if __name__ == "__main__":
    if missing := [tool for tool in ("unshare", "ip", "ping") if not shutil.which(tool)]:
        raise SystemExit(f"This needs {' and '.join(missing)}.")
    if INSIDE not in sys.argv:
        as_root = ["--map-root-user"] * (os.getuid() != 0)
        os.execvp("unshare", ["unshare", "--net", *as_root, sys.executable, __file__, INSIDE])
    if any(state.isup for state in psutil.net_if_stats().values()):
        raise SystemExit("This runs only in a new network namespace.")
    ethernet = EthernetConfig()
    board, tap = compile_board(CONFIG, ethernet), plug_in()
    with tempfile.TemporaryDirectory() as folder:
        for command in (
            ["ping", "-c", "3", "-w", "20", ethernet.address],
            [sys.executable, "-m", "thresyn", "hil", "--on", ethernet.url],
        ):
            run_against(board, tap, command, folder)
