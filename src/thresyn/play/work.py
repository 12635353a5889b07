"""The page's memory: on a device, and as a copy on the host that outlives any device."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from thresyn.common.errors import DeviceError, InputError, StoreError, ThresynError
from thresyn.common.files import Origin
from thresyn.devices.backup import record_for, state_folder
from thresyn.memory.coding import unit_values
from thresyn.memory.file import SavedMemory, read_memory, write_memory
from thresyn.memory.location import Place
from thresyn.memory.memory import Memory
from thresyn.model.array.config import MAX_NEURONS, ArrayConfig
from thresyn.play.sites import Site, Sites
from thresyn.play.tasks import StoppedError

MOST_UNDONE, UNDO_BYTES = 30, 2**28


@dataclass(frozen=True, kw_only=True)
class Needs:
    """What a build must have to hold a memory."""

    size: int
    count: int
    bits: int | None = None
    graded: bool = False
    prototypes: bool = False

    def met_by(self, config: ArrayConfig) -> bool:
        if self.bits not in (None, config.threshold_bits):
            return False
        if self.prototypes:
            return config.graded and self.count <= config.neurons and self.size <= config.inputs
        able = config.graded if self.graded else config.temperature
        room = self.size <= config.max_size and self.count <= config.patterns
        return able and room and not config.prototypes_only


@dataclass(frozen=True)
class File:
    name: str = "memory.npz"
    path: Path | None = None
    """Only for the file that the command line named. Any other is saved as a download."""
    origin: Origin = field(default_factory=Origin)


@dataclass(kw_only=True)
class Work:
    """A memory as it was after one change."""

    saved: SavedMemory
    file: File
    rule: str = "perceptron"
    """Its own, or if it is blank, the one chosen for it."""
    report: str = ""
    stable: list[bool] = field(default_factory=list)
    """For each pattern, whether recall leaves it as it is."""
    unsaved: bool = False

    @classmethod
    def from_file(cls, path: Path, *, own: bool) -> Self:
        file = File(path.name, path, Origin(path)) if own else File(path.name)
        return cls(saved=read_memory(path), file=file)

    @property
    def max_code(self) -> int:
        return 2 ** (self.saved.contents.threshold_bits - 1) - 1

    @property
    def patterns(self) -> NDArray:
        """From 0 to 1."""
        held = self.saved.contents.patterns
        return held if held.dtype == bool else unit_values(held, self.max_code)

    def needs(self, more: int = 0) -> Needs:
        contents = self.saved.contents
        return Needs(
            size=contents.patterns.shape[1],
            count=len(contents.patterns) + more,
            bits=contents.threshold_bits,
            graded=self.saved.notes.sigmoid is not None,
            prototypes=contents.rule == "prototype",
        )


class Workbench:
    """Whatever fails, `work` stays as it was, and goes back on a device when it is next needed."""

    def __init__(self, sites: Sites) -> None:
        self.sites, self.choice = sites, next(iter(sites.choices("array")))
        self.history: list[Work] = []
        self.version = 0
        """Counts the changes to anything that the page shows."""
        self._memory: Memory | None = None
        self._site: Site | None = None

    @property
    def work(self) -> Work:
        if not self.history:
            raise InputError("There is no memory yet. Open one, or start a new one.")
        return self.history[-1]

    def site(self, needs: Needs) -> Site:
        """Small builds are the quickest to compile and to simulate."""
        return self.sites.site(
            "array",
            self.choice,
            needs.met_by,
            lambda config: (config.threshold_bits != 8, config.max_size, config.lanes),
        )

    @contextmanager
    def running(self, more: int = 0) -> Iterator[tuple[Memory, Site]]:
        """The work on a device that has room for `more` patterns."""
        saved, needs = self.work.saved, self.work.needs(more)
        if needs.prototypes and needs.count > saved.notes.neurons:
            neurons = min(needs.count, MAX_NEURONS)
            saved = replace(saved, notes=replace(saved.notes, neurons=neurons))
            self.release()
        if (site := self.site(needs)) != self._site or self._memory is None:
            self.release()
            self._memory, self._site = Memory.holding(saved, Place(**site.device)), site
        try:
            yield self._memory, site
        except InputError, StoreError, StoppedError:
            raise  # The API leaves the memory as it was.
        except BaseException:
            self.release()
            raise

    @contextmanager
    def replacing(self, needs: Needs) -> Iterator[Site]:
        """For a block that makes another memory and gives it to `take`, and then to `commit`."""
        self.release()  # A board's port has one user.
        self._site = self.site(needs)
        try:
            yield self._site
        except BaseException as error:
            self.release()
            if not isinstance(error, DeviceError):
                self._refill_board()
            raise

    def take(self, memory: Memory) -> Memory:
        self._memory = memory
        return memory

    def commit(self, file: File, rule: str, report: object, *, unsaved: bool = True) -> None:
        """Make what the device now holds the work."""
        memory = self._memory
        assert memory is not None
        stable = np.ones(len(memory.names), bool)
        if memory.names and memory.rule != "prototype" and not memory.graded:
            stable = memory.recall(memory.patterns, limit=0).settled
        work = Work(
            saved=memory.snapshot(),
            file=file,
            rule=memory.rule or rule,
            report=str(report or ""),
            stable=stable.tolist(),
            unsaved=unsaved,
        )
        self.history = [*self.history[-MOST_UNDONE:], work]
        while len(self.history) > 2 and self._history_bytes() > UNDO_BYTES:
            del self.history[0]
        self.version += 1

    def undo(self) -> None:
        if len(self.history) > 1:
            self.release()
            self.history.pop()
            self.version += 1
            self._refill_board()

    def save(self, path: Path | None = None) -> None:
        """To `path`, or to the work's own file. It needs no device."""
        work, own = self.work, path is None
        if (path := path or work.file.path) is None:
            raise InputError("This memory has no file of its own. Download it.")
        with work.file.origin.saving(path):
            write_memory(path, work.saved)
        if own:
            record_for(self.site(work.needs()).on, work.saved.contents, path)
            for earlier in self.history:
                earlier.unsaved |= earlier.file is work.file
        work.unsaved = False
        self.version += 1

    def rescue(self) -> Path | None:
        """Save any unsaved work in a folder of the host's own."""
        if not self.history or not self.work.unsaved:
            return None
        (folder := state_folder("unsaved")).mkdir(parents=True, exist_ok=True)
        self.save(path := folder / f"memory-{datetime.now():%Y%m%d-%H%M%S-%f}.npz")
        return path

    def release(self) -> None:
        memory, self._memory = self._memory, None
        if memory is not None:
            with suppress(OSError):  # The port may have gone.
                memory.close()

    def _refill_board(self) -> None:
        """A simulator can wait until it is needed, but a board outlasts the page."""
        if self.choice == "board" and self.history:
            with suppress(ThresynError), self.running():  # Its next use reports any fault.
                pass

    def _history_bytes(self) -> int:
        return sum(work.saved.contents.weights.nbytes for work in self.history)
