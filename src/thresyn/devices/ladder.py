"""Finds the fastest rate at which a UART works, and leaves it if errors come."""

import math
import random
from collections.abc import Mapping, Sequence
from typing import Protocol

from thresyn.devices.frames import SEQUENCES, Frame
from thresyn.model.link import Kind, encoded_size

CHECK = (0,) * 48 + (128,) * 4
"""The payload sizes of a checked exchange. Empty frames fill the line in both directions."""
CONTACT = (0, 0)
ECHO_SECONDS = 0.1
LOSS, SILENCE, MOST_DOUBT = 8, 16, 64
"""Doubt rises by these for a lost frame and for a wait in vain, and falls by one for each reply.
So a rate is left once about one frame in eight is being lost."""
RETRY_SECONDS = 60
"""A rate that worked at first, and then failed, is tried again after this long."""


class Line(Protocol):
    """A UART transport."""

    def fall_back(self) -> None:
        """Go to the opening rate. The board follows at the first byte."""

    def select(self, rung: int, baud: int) -> bool:
        """Take both ends from the opening rate to a rung. False if the port refuses its rate."""

    def transfer(self, frames: Sequence[Frame]) -> list[Frame]: ...

    def seconds_for(self, size: int) -> float: ...

    def clock(self) -> float: ...


class Ladder:
    """Chooses among `rates`, which are by rung. The link calls `climb` whenever that is `due`.

    Nothing that it sends changes what the board remembers of the last frame that it ran.
    """

    def __init__(self, line: Line, rates: Mapping[int, int]) -> None:
        self._line, self._usable = line, sorted(rates.items())
        self._proven: list[tuple[int, int]] | None = None
        """The rungs that were usable after the first climb."""
        self._doubt, self._next_climb, self._random = 0, -math.inf, random.Random(0)

    @property
    def due(self) -> bool:
        return self._line.clock() >= self._next_climb

    def note(self, answered: int, lost: int) -> None:
        self._doubt = max(0, self._doubt + LOSS * lost - answered)
        if self._doubt > MOST_DOUBT and self._usable and not self.due:
            self._usable.pop()
            self._doubt, self._next_climb = 0, -math.inf

    def note_silence(self) -> None:
        """The rate may have failed, or the board may have fallen back by itself."""
        self._doubt += SILENCE
        self.note(0, 0)
        if self._usable:
            self._next_climb = -math.inf

    def climb(self) -> bool:
        """Go to the fastest rung that passes a checked exchange. Call it with nothing in flight.

        If the board is busy or gone, stay at the opening rate, stay due, and return False.
        """
        if self._proven is not None and self._next_climb > -math.inf:
            self._usable, self._doubt = list(self._proven), 0
        self._next_climb = -math.inf
        while True:
            self._line.fall_back()
            if not self._echoes(CONTACT):
                return False
            if not self._usable:
                break
            if self._line.select(*self._usable[-1]) and self._echoes(CHECK) == len(CHECK):
                break
            self._usable.pop()
        if self._proven is None:
            self._proven = list(self._usable)
        at_best = self._usable == self._proven
        self._next_climb = math.inf if at_best else self._line.clock() + RETRY_SECONDS
        return True

    def _echoes(self, sizes: Sequence[int]) -> int:
        """Send frames that a board only answers with UNCONNECTED. Returns how many it did."""
        line, numbers = self._line, self._random.sample(range(SEQUENCES), len(sizes))
        frames = [
            Frame(Kind.BUSY, 0, number, self._random.randbytes(size))
            for number, size in zip(numbers, sizes, strict=True)
        ]
        deadline = line.clock() + ECHO_SECONDS + line.seconds_for(sum(map(encoded_size, sizes)))
        heard: set[int] = set()
        while True:
            # The clock is read first, so that a host which was held up still takes what has come.
            late, replies = line.clock() > deadline, line.transfer(frames)
            heard |= {each.sequence for each in replies if each[:2] == (Kind.UNCONNECTED, 0)}
            if late or numbers[-1] in heard:
                return len(heard.intersection(numbers))
            frames = []
