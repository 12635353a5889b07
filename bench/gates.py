"""Runs post-synthesis netlists against the golden model, through their pins, under Icarus.

python bench/gates.py [icebreaker] [ecp5]
"""

import sys
import tempfile
from operator import methodcaller
from pathlib import Path

import numpy as np
from builds_table import design_of

from thresyn.boards.catalog import BOARDS
from thresyn.boards.design import Design, plan_design
from thresyn.boards.gates import netlist_pins
from thresyn.common.errors import InputError
from thresyn.devices.board import checked_config
from thresyn.devices.link import Link
from thresyn.devices.transports.uart import UartTransport
from thresyn.drivers.engines import driver_for
from thresyn.model.array.commands import ORDERS
from thresyn.model.array.config import ArrayConfig
from thresyn.model.array.interface import ArrayDevice, RecallOptions
from thresyn.model.baud import ladder
from thresyn.model.engines import model_for
from thresyn.sim.checks.scoreboard import Scoreboard
from thresyn.sim.line import SimulatedPort
from thresyn.sim.wire import Pins, Wire

POWER_UP_SECONDS = 50e-6


def check_gates(design: Design, pins: Pins, *, size: int = 12, seed: int = 0) -> int:
    """Learn with both rules and recall, with `size` neurons in use, since gates simulate slowly.

    Returns how many values were compared. Raises MismatchError at the first that differs.
    """
    if not isinstance(design.config, ArrayConfig):
        raise InputError("Only the array can be checked at the level of gates.")
    wire, clock_hz = Wire(pins, design.uart.divisor), design.link.clock_hz
    wire.run(int(POWER_UP_SECONDS * clock_hz))
    port = SimulatedPort(wire, clock_hz)
    transport = UartTransport(port, "the simulated pins", port.clock)
    # Gates simulate too slowly to greet at the opening rate, or to try each rung.
    if rates := ladder(clock_hz, design.uart.top_baud or 0):
        transport.select(*max(rates.items()))
    link = Link(transport)
    checked_config(link, config := design.config)
    scoreboard: Scoreboard[ArrayDevice] = Scoreboard(driver_for(config, link), model_for(config))
    if design.contents is not None:
        scoreboard.model.restore(design.contents)
        scoreboard.run("read the baked memory", lambda d: d.snapshot())

    rng, size = np.random.default_rng(seed), min(size, design.config.max_size)
    patterns = rng.random((2, size)) < 0.5
    probes = np.repeat(patterns, 2, axis=0) ^ (rng.random((4, size)) < 0.15)
    scoreboard.run("clear", lambda d: d.clear(size))
    scoreboard.run("write patterns", lambda d: d.write_patterns(0, patterns))
    scoreboard.run("hold", lambda d: d.hold(len(patterns), "perceptron"))
    scoreboard.run("hebb", lambda d: d.hebb(1, 1, 1))
    scoreboard.run("perceptron", lambda d: d.perceptron(3 * size // 2, 4))
    scoreboard.run("read weights", lambda d: d.read_weights(), "neuron", "input")
    for order in ORDERS[:2]:
        scoreboard.run(
            "recall", methodcaller("recall", probes, RecallOptions(order, 20)), "probe", "neuron"
        )
    return scoreboard.values


def design(name: str) -> Design:
    if name == "icebreaker":
        return design_of(name, "default")
    small = ArrayConfig(neurons=8, lanes=4, columns=2, patterns=4, threshold_bits=4)
    return plan_design(BOARDS["ulx3s-25f"], small, 25, baud=6_250_000)


if __name__ == "__main__":
    for name in sys.argv[1:] or ["icebreaker", "ecp5"]:
        with tempfile.TemporaryDirectory() as folder:
            values = check_gates(design(name), netlist_pins(design(name), Path(folder)), size=8)
        print(f"{name}: {values} values agree with the model", flush=True)
