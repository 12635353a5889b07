"""What reaches Python: the slower of the top level, in simulated time, and the host's code."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any
from unittest.mock import patch

import numpy as np
from builds_table import PRESETS, timed_design
from numpy.typing import NDArray
from speed_host import Job, host_seconds
from timing import per_second, shown
from workloads import Table, workload

from thresyn import Memory
from thresyn.boards.design import Design
from thresyn.devices.board import TRANSPORTS, checked_config
from thresyn.devices.frames import Frame
from thresyn.devices.link import Link
from thresyn.devices.transports.uart import CHECKED_FRAME_BYTES, FRAME_BYTES, UartTransport
from thresyn.drivers.engines import driver_for
from thresyn.hdl.link.uart import BITS_A_BYTE
from thresyn.memory.file import Notes, SavedMemory
from thresyn.memory.location import Place
from thresyn.memory.rules import LearningOptions, learn
from thresyn.model.array.interface import Contents
from thresyn.model.baud import OPENING_BAUD, ladder
from thresyn.model.commands import words_for
from thresyn.model.link import Kind
from thresyn.sim.line import SimulatedPort
from thresyn.sim.virtual import CompiledTop
from thresyn.sim.wire import Wire

USB_LATENCY, SLOW_USB_LATENCY, ETHERNET_LATENCY = 0.002, 0.016, 0.0001
"""Seconds added to each round trip: by a bridge in its low-latency mode, by one that lacks it, and
by a network card and its driver."""
LINE_CYCLES, LEAST_FRAMES = 1_000_000, 4
"""A simulated batch fills the line for this many cycles, and is this many frames or more."""
LARGE_BATCH, DISTINCT = 50_000, 50
"""The host's batch repeats a few probes, whose replies are quickly recorded."""


class TimedUart(UartTransport):
    """Notes when each reply comes, and its size."""

    arrivals: list[tuple[float, int]]

    def transfer(self, frames: Sequence[Frame]) -> list[Frame]:
        replies = super().transfer(frames)
        self.arrivals += [(self.clock(), len(f.payload)) for f in replies if f.kind == Kind.RUN]
        return replies


class SimulatedBoard:
    """A design's top level, behind a bridge. It is put straight on its rung, without the check."""

    def __init__(self, design: Design, baud: int | None = None) -> None:
        self.design, clock_hz = design, design.link.clock_hz
        top = CompiledTop(design.config, design.link, design.uart, design.contents)
        wire = Wire(top, design.uart.divisor)
        self.port = SimulatedPort(wire, clock_hz, latency=USB_LATENCY)
        self._uart = TimedUart(self.port, "the line", self.port.clock)
        self._uart.arrivals = []
        rungs = {rate: rung for rung, rate in ladder(clock_hz, design.uart.fastest).items()}
        self.baud = baud or design.uart.fastest
        if self.baud != OPENING_BAUD:
            self._uart.select(rungs[self.baud], self.baud)
        self._uart.frame_bytes = FRAME_BYTES if baud else CHECKED_FRAME_BYTES
        self.link = Link(self._uart)

    def batch_size(self, words: int) -> int:
        """Of commands or replies with as many `words`."""
        line_bytes = LINE_CYCLES / BITS_A_BYTE / self.port.wire.cycles_a_bit
        frame_bytes = max(4 * words, self._uart.frame_bytes)
        return int(max(line_bytes, LEAST_FRAMES * frame_bytes)) // (4 * words)

    def seconds(self, action: Callable[[], object]) -> float:
        start = self.port.clock()
        action()
        return self.port.clock() - start

    def batch_seconds(self, action: Callable[[], object]) -> float:
        """At the pace from its first reply to its last, which is that of a long batch."""
        self._uart.arrivals = []
        action()
        times, sizes = zip(*self._uart.arrivals, strict=True)
        return (times[-1] - times[0]) * sum(sizes) / sum(sizes[1:])


def driver_on(link: Link) -> Any:
    return driver_for(checked_config(link), link)


@dataclass(frozen=True, kw_only=True)
class Opened(Place):
    """A device that already holds the memory."""

    device: Any

    def open_holding(self, saved: SavedMemory) -> Any:
        return self.device


def recalling(patterns: NDArray, probes: NDArray, link: Link) -> Callable[[], object]:
    """`Memory.recall` of `probes`, on a board that learns `patterns` unless it has them."""
    device, (held, size) = driver_on(link), patterns.shape
    if device.status().count != held:
        learn(device, patterns, 0, LearningOptions("perceptron"))
    contents = Contents(device.config.threshold_bits, np.empty(0), patterns, "perceptron")
    saved = SavedMemory(
        Notes(neurons=size, sigmoid=None, names=tuple(map(str, range(held)))), contents
    )
    return partial(Memory.holding(saved, Opened(on="the line", device=device)).recall, probes)


def repeated(rows: NDArray, count: int) -> NDArray:
    return np.resize(rows[:DISTINCT], (count, rows.shape[1]))


def recall_seconds(board: SimulatedBoard, patterns: NDArray, probes: NDArray) -> float:
    """For each probe, through the top level."""
    count = board.batch_size(1 + words_for(patterns.shape[1], 1))
    return board.batch_seconds(recalling(patterns, repeated(probes, count), board.link)) / count


def host_recall_seconds(
    design: Design, patterns: NDArray, probes: NDArray, *, over_udp: bool = False
) -> float:
    job = partial(recalling, patterns, repeated(probes, LARGE_BATCH))
    return host_seconds(design, job, over_udp=over_udp) / LARGE_BATCH


def _storing(patterns: NDArray, link: Link) -> Callable[[], object]:
    with patch.dict(TRANSPORTS, replay=lambda _: link):
        return partial(Memory(patterns.shape[1], on="replay://").store, patterns)


def _recall_row(what: str, board: str, top_level: float, host: float) -> list[str]:
    rate = f"{per_second(max(top_level, host))} a second"
    return [what, board, shown(top_level), shown(host), rate]


def _ethernet_rows(board: str, seed: int) -> Table:
    import ethernet  # It needs the packages that make an Ethernet core.

    design = timed_design(board, "ethernet")
    each = 1 / ethernet.recalls_a_second(design, seed, ETHERNET_LATENCY)
    patterns, probes, _ = workload(seed, 256, 20, DISTINCT)
    host = host_recall_seconds(design, patterns, probes, over_udp=True)
    job: Job = partial(_storing, patterns)
    times = (
        ethernet.store_seconds(design, seed, ETHERNET_LATENCY),
        host_seconds(design, job, over_udp=True),
    )
    return [
        _recall_row("Recall over Ethernet, N=256", board, each, host),
        ["`store` of those 20 patterns", board, *map(shown, (*times, max(times)))],
    ]


def _uart_rows(name: str, fixed_baud: int, seed: int) -> Table:
    design = timed_design(name, "default")
    size = design.config.max_size
    patterns, probes, _ = workload(seed, size, size // 10, DISTINCT)
    host, rows = host_recall_seconds(design, patterns, probes), []

    def add(how: str, board: SimulatedBoard) -> None:
        what = f"Recall at {board.baud:,} baud{how}, N={size}"
        rows.append(_recall_row(what, name, recall_seconds(board, patterns, probes), host))

    add("", board := SimulatedBoard(design))
    # Only a batch that outlasts the window shows what the latency costs.
    if board.batch_size(1) * 4 > 2 * design.link.window:
        board.port.latency = SLOW_USB_LATENCY
        add(f" with {shown(SLOW_USB_LATENCY)} of latency", board)
    add(", as protocol version 1", SimulatedBoard(design, fixed_baud))
    return rows


def link(seed: int) -> Table:
    table = [["What", "Board", "Top level", "Host", "End to end"]]
    for board, preset in PRESETS:
        if preset == "ethernet" and not board.endswith("-r8"):  # That differs only in its pins.
            table += _ethernet_rows(board, seed)
    table += _uart_rows("icebreaker", 3_000_000, seed)
    return table + _uart_rows("tang-nano-9k", OPENING_BAUD, seed)
