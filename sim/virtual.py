"""The virtual board: the whole top level, compiled, behind its bit-level UART."""

import ctypes
import os
import select
import weakref
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

import numpy as np

from thresyn.hdl.link.top import Top
from thresyn.model.baud import UartConfig
from thresyn.model.config import EngineConfig
from thresyn.model.link import (
    VIRTUAL_CLOCK_HZ,
    VIRTUAL_HEARTBEAT,
    LinkConfig,
    buffer_size,
)
from thresyn.sim.cxxrtl.compile import check_assertions, load_design
from thresyn.sim.faults import StrictPlatform, StuckBit
from thresyn.sim.wire import Waveform, Wire

CYCLES_A_SLICE = 1024
"""The terminal is served this often."""


def virtual_link(config: EngineConfig, divisor: int = 4) -> tuple[LinkConfig, UartConfig]:
    """The default has the fewest cycles a bit, which simulates fastest."""
    link = LinkConfig(
        clock_hz=VIRTUAL_CLOCK_HZ,
        heartbeat=VIRTUAL_HEARTBEAT << ((divisor - 1) // 4).bit_length(),
        window=buffer_size(config, 8192),
        reply_buffer=buffer_size(config, 512),
    )
    return link, UartConfig(baud=VIRTUAL_CLOCK_HZ // divisor, divisor=divisor)


class CompiledTop:
    """The pins of a top level compiled by CXXRTL."""

    def __init__(
        self,
        config: EngineConfig,
        link: LinkConfig,
        uart: UartConfig,
        contents: object = None,
        fault: StuckBit | None = None,
    ) -> None:
        library = load_design(
            (config, link, uart, contents, fault),
            lambda: Top(config, link, uart, contents),
            harness="pins.cc",
            platform=StrictPlatform(fault=fault),
        )
        self._run = library.run
        self._run.argtypes = [*[ctypes.c_void_p] * 3, ctypes.c_size_t]
        self._run.restype = ctypes.c_bool
        self._library, self._top = library, library.create()
        weakref.finalize(self, library.destroy, self._top)
        self.busy = False

    def run(self, rx: Waveform) -> Waveform:
        tx = np.empty_like(rx)
        self.busy = self._run(self._top, rx.ctypes.data, tx.ctypes.data, len(rx))
        check_assertions(self._library, self._top)
        return tx


def serve(wire: Wire, announce: Callable[[str], object]) -> NoReturn:
    """Serve `wire` on a new pseudo-terminal, whose path goes to `announce`, until interrupted."""
    import tty  # Windows has none.

    # Holding the terminal's own end open keeps it alive between hosts.
    ours, theirs = os.openpty()
    tty.setraw(theirs)
    os.set_blocking(ours, False)
    announce(os.ttyname(theirs))
    while True:
        if select.select([ours], [], [], None if wire.at_rest else 0)[0]:
            wire.send(os.read(ours, 2**16))
        if data := wire.run(CYCLES_A_SLICE):
            # With no host reading, bytes are lost, as they are from a real UART.
            with suppress(BlockingIOError):
                os.write(ours, data)
