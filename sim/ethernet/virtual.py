"""The virtual board of an Ethernet build, on a loopback UDP port."""

import select
import socket
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import NoReturn

from thresyn.model.config import EngineConfig
from thresyn.model.ethernet import LONGEST_DATAGRAM, EthernetConfig, EthernetLink
from thresyn.sim.ethernet.compiled import CompiledEthernet
from thresyn.sim.ethernet.neighbour import Neighbour
from thresyn.sim.faults import StuckBit
from thresyn.sim.virtual import virtual_link

LOOPBACK = "127.0.0.1"
CYCLES_A_SLICE = 256
"""The socket is served this often."""


def compile_board(
    config: EngineConfig,
    ethernet: EthernetConfig,
    contents: object = None,
    fault: StuckBit | None = None,
) -> CompiledEthernet:
    """Its network runs at the engine's clock, which simulates fastest."""
    link, uart = virtual_link(config)
    ethernet = replace(ethernet, clock_hz=link.clock_hz)
    link = EthernetLink.around(link, config, ethernet)
    return CompiledEthernet(config, link, uart, contents, fault)


def serve_udp(board: CompiledEthernet, announce: Callable[[str], object]) -> NoReturn:
    """Serve `board` at a new address, which goes to `announce`, until interrupted.

    Each datagram enters it in an Ethernet frame, and leaves it in one.
    """
    neighbour = Neighbour(board)
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as server:
        server.bind((LOOPBACK, 0))
        announce("udp://{}:{}".format(*server.getsockname()))
        while True:
            while (
                board.waiting < CYCLES_A_SLICE
                and select.select([server], [], [], 0 if board.busy else 1)[0]
            ):
                with suppress(OSError):  # Windows reports a host that has gone.
                    data, (_, port) = server.recvfrom(LONGEST_DATAGRAM + 1)
                    neighbour.send(port, data)
            for port, data in neighbour.advance(CYCLES_A_SLICE):
                server.sendto(data, (LOOPBACK, port))
