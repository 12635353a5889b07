"""How the control blocks for levels ask for their scans."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import reduce
from operator import or_
from typing import Any

from amaranth.hdl import Module, Mux, Signal

from thresyn.hdl.array.lanes.beats import Mode
from thresyn.hdl.lib.states import StateMachine


class Scans:
    """States that each run one job on the `levels` unit. Call `connect` after the last."""

    def __init__(self, m: Module, fsm: StateMachine, levels: Any) -> None:
        self._m, self._fsm, self._levels = m, fsm, levels
        self._jobs: dict[str, Signal] = {}

    @contextmanager
    def state(self, name: str, **fields: Any) -> Iterator[None]:
        """By default the job adds over all inputs. The block is what happens when it is done."""
        self._jobs[name] = job = Signal.like(self._levels.job, name=f"job_{name.lower()}")
        for field, value in {"mode": Mode.LEVEL, "last": self._levels.last, **fields}.items():
            self._m.d.comb += job[field].eq(value)
        with self._fsm.job(name, self._levels.start, self._levels.done):
            yield

    def connect(self) -> None:
        """An OR, since synthesis cannot know that the states exclude each other."""
        active = self._fsm.active
        jobs = (Mux(active[name], job.as_value(), 0) for name, job in self._jobs.items())
        self._m.d.comb += self._levels.job.eq(reduce(or_, jobs))
