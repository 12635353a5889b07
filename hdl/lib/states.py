"""A one-hot state machine whose states can be written in several places."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import reduce
from operator import or_

from amaranth.hdl import Cat, Module, Signal, Value


class Steps:
    """Like `m.FSM`, but one-hot: Yosys leaves Amaranth's binary encoding as it is, and decoding
    thirty states would lengthen every control path. Call `finish` after the last state.
    """

    def __init__(self, m: Module, first: str) -> None:
        self._m, self._first = m, first
        self.active: dict[str, Signal] = {}
        self._entries: dict[str, list[Signal]] = defaultdict(list)
        self._exits: dict[str, list[Signal]] = defaultdict(list)
        self._current = first

    @contextmanager
    def state(self, name: str) -> Iterator[None]:
        if name in self.active:
            raise NameError(f"two states are called {name}")
        self._current = name
        self.active[name] = Signal(name=f"in_{name.lower()}", init=name == self._first)
        with self._m.If(self.active[name]):
            yield

    def goto(self, name: str) -> None:
        """Move to `name` at the next clock. At most one `goto` may apply in a cycle."""
        taken = Signal(name=f"{self._current}_to_{name}".lower())
        self._m.d.comb += taken.eq(1)
        self._exits[self._current].append(taken)
        self._entries[name].append(taken)

    def finish(self) -> None:
        if unknown := self._entries.keys() - self.active.keys():
            raise NameError(f"no such state: {sorted(unknown)}")
        for name, active in self.active.items():
            entered, left = Cat(self._entries[name]).any(), Cat(self._exits[name]).any()
            self._m.d.sync += active.eq(entered | active & ~left)


class Merge:
    """The word that the active state offers. Plain assignments would make a chain of multiplexers,
    since synthesis cannot know that the states exclude each other. Call `finish` after the last.
    """

    def __init__(self, m: Module, width: int) -> None:
        self._m = m
        self._offers: list[Signal] = []
        self.word, self.offered = Signal(width), Signal()

    def offer(self, word: Value) -> None:
        self._offers.append(Signal.like(self.word, name="offer"))
        self._m.d.comb += [self._offers[-1].eq(word), self.offered.eq(1)]

    def finish(self) -> None:
        self._m.d.comb += self.word.eq(reduce(or_, self._offers))
