"""The host's own time: its real code, against a stand-in that only replays a board's replies."""

import struct
import time
from collections import deque
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any
from unittest.mock import patch

import numpy as np

from thresyn.boards.design import Design
from thresyn.devices.frames import Frame
from thresyn.devices.link import Link
from thresyn.devices.transports import uart
from thresyn.hdl.engines import ENGINES
from thresyn.model.commands import Words
from thresyn.model.link import Kind, identity, sealed
from thresyn.sim.cxxrtl.compiled import CompiledCore

REPEATS = 7
TTY_BUFFER = 4096

Job = Callable[[Link], Callable[[], object]]
"""Prepares a board, and returns the action to be timed."""


class Recorder:
    """A transport that answers from the compiled core, and keeps the `replies`."""

    name, clock = "the recorder", staticmethod(time.monotonic)

    def __init__(self, design: Design, frame_bytes: int) -> None:
        config, self.frame_bytes = design.config, frame_bytes
        self._about = identity(ENGINES[config.engine].number, config, design.link, 0)
        self._core, self.close = CompiledCore(config, design.contents), lambda: None
        self._rows: deque[bytes] = deque()
        self._command_bytes = 0
        self.replies: list[Frame] = []

    def run(self, commands: Words, reply_words: int, **options: Any) -> None:
        """Have the replies to `commands` ready. Equal commands run only once, to save time."""
        distinct, places = np.unique(commands, axis=0, return_inverse=True)
        rows = self._core.exchange(distinct, reply_words, **options)[places.ravel()]
        self._rows, self._command_bytes = deque(map(bytes, rows)), 4 * commands.shape[1]

    def transfer(self, frames: Sequence[Frame]) -> list[Frame]:
        replies = [frame._replace(payload=self._answer(frame)) for frame in frames]
        self.replies += replies
        return replies

    def seconds_for(self, size: int) -> float:
        return 0.0

    def _answer(self, frame: Frame) -> bytes:
        if frame.kind == Kind.HELLO:
            return self._about
        count = len(frame.payload) // self._command_bytes
        return b"".join(self._rows.popleft() for _ in range(count))


class RecordingLink(Link):
    transport: Recorder

    def exchange(self, commands: Words, reply_words: int, **options: Any) -> Words:
        self.transport.run(commands, reply_words, **options)
        return super().exchange(commands, reply_words, **options)


class ReplayingPort:
    """A serial port that has a reply waiting for each frame that has been written."""

    baudrate = 12_000_000

    def __init__(self, replies: list[Frame]) -> None:
        encoded = [uart.delimited(reply)[1:] for reply in replies]
        self._line, self._ends = b"".join(encoded), [0, *accumulate(map(len, encoded))]
        self._zeros = self._place = 0

    @property
    def in_waiting(self) -> int:
        return min(TTY_BUFFER, self._ends[self._zeros // 2] - self._place)

    def write(self, data: bytes) -> None:
        self._zeros += data.count(0)

    def read(self, size: int) -> bytes:
        self._place += size
        return self._line[self._place - size : self._place]

    def close(self) -> None: ...


class ReplayingSocket:
    """The same for datagrams. The first only gives the board's serials."""

    def __init__(self, replies: list[Frame]) -> None:
        bodies = [b"", *(reply.encode()[:-4] for reply in replies)]
        self._due = deque(sealed(struct.pack("<II", 0, k) + body) for k, body in enumerate(bodies))
        self._come: deque[bytes] = deque()

    def send(self, data: bytes) -> int:
        self._come.append(self._due.popleft())
        return len(data)

    def recv(self, size: int) -> bytes:
        if not self._come:
            raise BlockingIOError
        return self._come.popleft()

    def settimeout(self, seconds: float) -> None: ...

    def close(self) -> None: ...


def host_seconds(design: Design, job: Job, *, over_udp: bool = False) -> float:
    """The least processor time that the job's action takes."""
    frame_bytes = uart.CHECKED_FRAME_BYTES
    if over_udp:
        from thresyn.devices.transports import udp

        frame_bytes = udp.UdpTransport.frame_bytes
    recorder, times = Recorder(design, frame_bytes), []
    # With the same nonce and sequence numbers each time, the same replies fit.
    no_handover = patch("thresyn.devices.link.read_handover", return_value=None)
    with patch("secrets.randbelow", return_value=0), no_handover:
        job(RecordingLink(recorder))()
        for _ in range(REPEATS):
            transport: Any = (
                udp.UdpTransport(ReplayingSocket(recorder.replies), "the replay")
                if over_udp
                else uart.UartTransport(ReplayingPort(recorder.replies), "the replay")
            )
            transport.frame_bytes = frame_bytes
            action, start = job(Link(transport)), time.process_time()
            action()
            times.append(time.process_time() - start)
    return min(times)
