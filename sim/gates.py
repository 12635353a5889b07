"""Gate-level Verilog under Icarus, driven only through its clock and UART pins."""

import subprocess
import weakref
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

import numpy as np

from thresyn.common.errors import DeviceError, ToolError
from thresyn.common.tools import run_tool
from thresyn.sim.cocotb.verify import missing
from thresyn.sim.wire import Waveform


class GatePins:
    """`top` is a module in `sources`, and `ports` are its clock, receive and send pins."""

    busy = True

    def __init__(
        self, sources: Sequence[Path], top: str, ports: tuple[str, str, str], folder: Path
    ) -> None:
        if reason := missing("icarus"):
            raise ToolError(reason)
        defines = dict(zip(("CLOCK", "RX", "TX"), ports, strict=True), TOP=top)
        command = ["iverilog", "-g2012", "-s", "pins", "-o", "gates"]
        command += ["-DNO_ICE40_DEFAULT_ASSIGNMENTS"]
        command += [f"-D{name}={value}" for name, value in defines.items()]
        run_tool("Icarus", [*command, str(files("thresyn.sim") / "pins.v"), *sources], folder)
        self._simulator = subprocess.Popen(
            ["vvp", "-n", "gates"], cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self.close = weakref.finalize(self, self._simulator.communicate)

    def run(self, rx: Waveform) -> Waveform:
        assert self._simulator.stdin and self._simulator.stdout
        self._simulator.stdin.write((rx + ord("0")).tobytes() + b"\n")
        self._simulator.stdin.flush()
        line = self._simulator.stdout.readline().strip()
        if len(line) != len(rx) or line.strip(b"01"):
            raise DeviceError(f"The send pin is undefined, or Icarus stopped: {line[:200]!r}")
        return np.frombuffer(line, np.uint8) - ord("0")
