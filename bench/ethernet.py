"""An Ethernet build's top level in simulated time, in which the host takes none.

python bench/ethernet.py [BOARD ...]

The engine and the network run at their real clocks, and frames cross at the wire's speed. The MAC
is not simulated: its fraction of a microsecond counts as part of `latency`.
"""

import sys
from unittest.mock import patch

from builds_table import PRESETS, timed_design
from timing import shown
from workloads import workload

from thresyn import Memory
from thresyn.boards.design import Design
from thresyn.devices.board import TRANSPORTS
from thresyn.devices.link import Link
from thresyn.devices.transports.udp import UdpTransport
from thresyn.sim.ethernet.compiled import CompiledEthernet
from thresyn.sim.ethernet.network import SimulatedNetwork

NEURONS, PATTERNS, PROBES = 256, 20, 4000
LATENCIES = (1e-4, 5e-4)
"""Seconds added to each round trip: by a network card and its driver, and by a slow one."""


def _opened(design: Design, latency: float) -> tuple[Memory, SimulatedNetwork]:
    board = CompiledEthernet(design.config, design.link, design.uart)
    network = SimulatedNetwork(board, latency=latency)
    link = Link(UdpTransport(network.socket(), "the simulated cable", network.clock))
    with patch.dict(TRANSPORTS, simulated=lambda _: link):
        return Memory(NEURONS, on="simulated://"), network


def store_seconds(design: Design, seed: int, latency: float) -> float:
    """`Memory.store` of the patterns, with its measurement."""
    memory, network = _opened(design, latency)
    start = network.clock()
    memory.store(workload(seed, NEURONS, PATTERNS, 1)[0])
    return network.clock() - start


def recalls_a_second(design: Design, seed: int, latency: float) -> float:
    """`Memory.recall` of one batch, from its first datagram to its last reply."""
    memory, network = _opened(design, latency)
    patterns, probes, answers = workload(seed, NEURONS, PATTERNS, PROBES)
    memory.store(patterns)
    start = network.clock()
    if (memory.recall(probes).states == answers).all(axis=1).mean() < 0.99:
        raise SystemExit("Recall over Ethernet fails.")
    return PROBES / (network.clock() - start)


if __name__ == "__main__":
    for name in sys.argv[1:] or [board for board, preset in PRESETS if preset == "ethernet"]:
        for latency in LATENCIES:
            job = timed_design(name, "ethernet"), 0, latency
            print(
                f"{name}, {shown(latency)} of latency: {recalls_a_second(*job):,.0f} recalls a "
                f"second, and {shown(store_seconds(*job))} to store",
                flush=True,
            )
