"""One-hot state machines."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import reduce
from operator import or_
from typing import Self

from amaranth.hdl import Assert, Cat, Module, Signal, Value


def assert_in_simulation(m: Module, platform: object, condition: Value, message: str) -> None:
    """Only a platform that `checks_states` gets the assertion, so no bitstream or export does."""
    if getattr(platform, "checks_states", False):
        m.d.sync += Assert(condition, message)


class StateMachine:
    """Used like `m.FSM`, but one-hot: Yosys leaves Amaranth's binary encoding as it is, and
    decoding it would lengthen every control path.
    """

    def __init__(self, m: Module, platform: object, first: str = "IDLE") -> None:
        self._m, self._platform, self._first = m, platform, first
        self.active: dict[str, Signal] = {}
        self._entries: dict[str, list[Signal]] = defaultdict(list)
        self._exits: dict[str, list[Signal]] = defaultdict(list)
        self._current = first

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *details: object) -> None:
        if error is not None:
            return
        if unknown := {self._first, *self._entries} - self.active.keys():
            raise NameError(f"no such state: {sorted(unknown)}")
        for name, active in self.active.items():
            entered, left = Cat(self._entries[name]).any(), Cat(self._exits[name]).any()
            self._m.d.sync += active.eq(entered | active & ~left)
        message = f"not exactly one of these states is active: {', '.join(self.active)}"
        assert_in_simulation(self._m, self._platform, sum(self.active.values()) == 1, message)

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

    def branch(self, condition: Value, then: str, otherwise: str) -> None:
        with self._m.If(condition):
            self.goto(then)
        with self._m.Else():
            self.goto(otherwise)

    @contextmanager
    def job(self, name: str, request: Value, done: Value) -> Iterator[None]:
        """A state that holds `request` high. The block is what happens when it is `done`."""
        with self.state(name):
            self._m.d.comb += request.eq(1)
            with self._m.If(done):
                yield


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
