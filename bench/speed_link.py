"""What the UART lets through."""

from workloads import workload

from thresyn.boards.design import Design
from thresyn.devices.link import Link
from thresyn.devices.transports.uart import UartTransport
from thresyn.drivers.engines import driver_for
from thresyn.memory.kinds import recall_options
from thresyn.memory.rules import LearningOptions, learn
from thresyn.model.commands import words_for
from thresyn.sim.line import SimulatedPort
from thresyn.sim.virtual import CompiledTop
from thresyn.sim.wire import Wire

PROBES = 4000
LATENCY = 0.016
"""Seconds that a USB bridge can add to a round trip."""


def words_a_second(design: Design, seed: int) -> float:
    """The commands' own words, while recalls go through the top level at its real baud rate."""
    size = design.config.max_size
    wire = Wire(CompiledTop(design.config, design.link, design.uart), design.uart.divisor)
    port = SimulatedPort(wire, design.link.clock_hz, latency=LATENCY)
    device = driver_for(design.config, Link(UartTransport(port, "the line", port.clock)))
    patterns, probes, answers = workload(seed, size, size // 10, PROBES)
    learn(device, patterns, 0, LearningOptions("perceptron"))
    start = port.clock()
    states = device.recall(probes, recall_options(size)).states
    if (states == answers).all(axis=1).mean() < 0.99:
        raise SystemExit("Recall through the link fails.")
    return PROBES * (1 + words_for(size, 1)) / (port.clock() - start)
