"""What the memory's half of the page can ask for."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from thresyn.common.errors import InputError, StoreError, require_choice, require_int
from thresyn.common.files import archive_kind
from thresyn.common.ink import ink_in
from thresyn.devices.array import require_room_for
from thresyn.drawing import folded_shape
from thresyn.io.patterns import Patterns, read_patterns
from thresyn.io.shaping import is_pictured
from thresyn.letters import LETTERS, NAMES
from thresyn.memory.coding import unused_names
from thresyn.memory.location import Place
from thresyn.memory.memory import Memory
from thresyn.memory.rules import CUSTOM, RULES
from thresyn.model.array.config import MAX_NEURONS
from thresyn.play import views
from thresyn.play.sites import Sites, cost
from thresyn.play.uploads import MAX_BYTES, MAX_FILES, TOO_LARGE, without_folders
from thresyn.play.work import File, Needs, Work, Workbench

SWEEPS = 6
"""Of a recall at a temperature, each a step. On the RTL, more would keep a click waiting."""
Shape = tuple[int, ...] | None


class MemoryHalf:
    ACTIONS = (
        *("look", "start", "run_on", "new", "open", "drop", "save", "undo"),
        *("store", "store_files", "forget", "learn_by", "recall", "neuron"),
    )

    def __init__(self, sites: Sites, path: Path | None = None) -> None:
        """A file that is bad, or does not fit the chosen build, is refused here and now."""
        self.bench = Workbench(sites)
        self._first = None if path is None else Work.from_file(path, own=True)
        if self._first and (config := self.bench.site(self._first.needs()).config):
            require_room_for(config, self._first.saved.contents)

    def view(self) -> dict[str, Any]:
        bench = self.bench
        return {
            "version": bench.version,
            "devices": bench.sites.choices("array"),
            "on": bench.choice,
            "uploads": {"most_bytes": MAX_BYTES, "most_files": MAX_FILES, "too_large": TOO_LARGE},
            "can_undo": len(bench.history) > 1,
            "work": views.work_view(bench.work) if bench.history else None,
            "cost": cost(bench.site(bench.work.needs()), None) if bench.history else None,
        }

    def look(self) -> None:
        """Like any action, this brings a page that is out of date the `view`."""

    def start(self) -> None:
        """With the file that was named, or what a board holds, or else the letters."""
        if self.bench.history:
            return
        if self._first:
            self._load(self._first)
            return
        with self.bench.replacing(Needs(size=LETTERS[0].size, count=len(LETTERS))) as site:
            if self.bench.choice == "board":
                held = self.bench.take(Memory.attach(**site.device)).snapshot().contents
                if len(held.patterns) or held.weights.any():
                    self.bench.commit(File(), "perceptron", "", unsaved=False)
                    return
        side, only = LETTERS.shape[1], False
        if (config := site.config) is not None:
            only = config.prototypes_only
            side = min(side, math.isqrt(config.inputs if only else config.max_size))
        lines = ((np.arange(side) + 0.5) * LETTERS.shape[1] / side).astype(int)
        letters, rule = LETTERS[:, lines][:, :, lines], "prototype" if only else "perceptron"
        for count in range(len(letters), -1, -1):  # Shrunk, they may be too alike.
            with suppress(StoreError):
                rows = letters[:count].reshape(count, side * side)
                self._learn(rows, [*NAMES[:count]], rule, (side, side), File())
                break
        self.bench.work.unsaved = False

    def run_on(self, on: str) -> None:
        bench, before = self.bench, self.bench.choice
        bench.choice = require_choice("The device", on, tuple(bench.sites.choices("array")))
        try:
            self.start()
            with bench.running():
                pass
        except BaseException:
            bench.choice = before
            raise
        bench.version += 1

    def new(self, side: int) -> None:
        side = require_int("The side", side, 2, math.isqrt(MAX_NEURONS))
        rule = self.bench.work.rule if self.bench.history else CUSTOM
        rule = "perceptron" if rule == CUSTOM else rule
        self._learn(np.empty((0, side * side)), (), rule, (side, side), File())
        self.bench.work.unsaved = False

    def open(self, files: list[Path]) -> None:
        if len(files) != 1:
            raise InputError("Open one memory at a time.")
        self._load(Work.from_file(files[0], own=False))

    def drop(self, files: list[Path]) -> dict[str, Any]:
        """The first picture in `files`, as a probe."""
        if _is_saved(files):
            return {"to_open": True}
        read = self._read(files, first=2)
        notes = [without_folders(note, files) for note in read.notes]
        notes += ["That is the first picture of several."] * (len(read.names) > 1)
        work = self.bench.work
        grey = work.needs().graded or work.needs().prototypes
        values = read.graded(work.rule) if grey else read.ink
        return {
            "pixels": views.as_pixels(values[0], read.known[0]).tolist(),
            "name": without_folders(read.names[0], files),
            "notes": notes,
        }

    def save(self) -> None:
        self.bench.save()

    def undo(self) -> None:
        self.bench.undo()

    def store(self, pixels: list[int], name: str = "", strict: bool = True) -> None:
        values, known = views.from_pixels(pixels, self.bench.work.needs().size)
        if not known.all():
            raise InputError("Some pixels are unknown. Make each ink or paper, and then store.")
        name = str(name).strip() or unused_names(self.bench.work.saved.notes.names, 1)[0]
        self._add(values[None], [name], strict)

    def store_files(self, files: list[Path], strict: bool = True) -> dict[str, Any]:
        if _is_saved(files):
            return {"to_open": True}
        read = self._read(files)
        bits = read.bits  # This refuses unknown pixels.
        values = read.graded(self.bench.work.rule) if self._keeps_grey() else bits
        self._add(values, [without_folders(name, files) for name in read.names], strict)
        return {"notes": [without_folders(note, files) for note in read.notes]}

    def forget(self, slot: int, strict: bool = True) -> None:
        work = self.bench.work
        with self.bench.running() as (memory, _):
            self.bench.commit(work.file, work.rule, memory.forget(slot, strict=strict))

    def learn_by(self, rule: str, strict: bool = True) -> None:
        """Learn the same patterns from blank."""
        work, rule = self.bench.work, require_choice("rule", rule, tuple(RULES))
        notes = work.saved.notes
        self._learn(work.patterns, notes.names, rule, notes.shape, work.file, work, strict)

    def recall(
        self,
        pixels: list[int],
        order: str = "rounds",
        hold: bool = False,
        temperature: float = 0,
        cool: bool = True,
        seed: int = 0,
    ) -> dict[str, Any]:
        needs = self.bench.work.needs()
        values, known = views.from_pixels(pixels, needs.size)
        options: dict[str, Any] = {} if known.all() else {"known": known, "hold": hold}
        if temperature:
            stages = np.linspace(temperature, 0 if cool else temperature, SWEEPS)
            options |= {"temperature": stages, "sweeps": 1, "seed": seed}
        else:
            options["order"] = order
        with self.bench.running() as (memory, site):
            if needs.graded or needs.prototypes:
                result = memory.recall(values, **options)
                view = views.result_view(result, values, known, self.bench.work.patterns)
                return view | {"cost": cost(site, result.cycles)}
            trace = memory.trace(values > 0.5, **options)
        step = "Sweep" if temperature else "Step"
        view = views.trace_view(trace, step, values, known, self.bench.work.patterns)
        return view | {"cost": cost(site, trace.cycles)}

    def neuron(self, neuron: int) -> dict[str, Any]:
        last = len(self.bench.work.saved.contents.weights) - 1
        return views.neuron_view(self.bench.work, require_int("neuron", neuron, 0, last))

    def _load(self, work: Work) -> None:
        with self.bench.replacing(work.needs()) as site:
            self.bench.take(Memory.holding(work.saved, Place(**site.device)))
            self.bench.commit(work.file, work.rule, "", unsaved=False)

    def _learn(
        self,
        patterns: NDArray,
        names: Sequence[str],
        rule: str,
        shape: Shape,
        file: File,
        like: Work | None = None,
        strict: bool = True,
    ) -> None:
        """In a new memory, with the threshold bits and the sigmoid of the one that it is `like`."""
        (count, size), prototypes = patterns.shape, RULES[rule].on_bits is None
        needs = like.needs() if like else Needs(size=size, count=count)
        sigmoid = vars(like.saved.notes.sigmoid) if like and needs.graded else {}
        if not (prototypes or (needs.graded and RULES[rule].on_levels)):
            patterns = ink_in(patterns.astype(np.float32))
        with self.bench.replacing(replace(needs, prototypes=prototypes)) as site:
            # With other than a neuron for each input, a memory is one of prototypes when blank too.
            neurons = max(2, count) + (max(2, count) == size) if prototypes else size
            memory = Memory(
                neurons,
                needs.bits,
                inputs=size,
                shape=shape,
                graded=needs.graded,
                **sigmoid,
                **site.device,
            )
            self.bench.take(memory)
            report = memory.store(patterns, rule, names=names, strict=strict) if count else ""
            self.bench.commit(file, rule, report)

    def _add(self, values: NDArray, names: list[str], strict: bool) -> None:
        work, taken = self.bench.work, set(self.bench.work.saved.notes.names)
        if work.rule == CUSTOM:
            raise InputError(
                "This memory learned by a function, so only Python can add to it. Choose another "
                "rule to learn its patterns again."
            )
        values = values if self._keeps_grey() else values > 0.5
        names = [_unused(name, taken) for name in names]
        with self.bench.running(more=len(values)) as (memory, _):
            report = memory.store(values, work.rule, names=names, strict=strict)
            if len(report.skipped) == len(values):
                raise InputError(
                    f"The memory holds {'these' if len(names) > 1 else 'this'} already."
                )
            self.bench.commit(work.file, work.rule, report)

    def _keeps_grey(self) -> bool:
        work = self.bench.work
        as_levels = work.needs().graded and work.rule == "hebb"
        return work.rule == "prototype" or (as_levels and work.saved.contents.rule != "hebb")

    def _read(self, files: list[Path], first: int | None = None) -> Patterns:
        """Stretched to the memory's shape. Where it has none, pictures take the pad's."""
        shape, size = self.bench.work.saved.notes.shape, self.bench.work.needs().size
        pad = folded_shape(shape, size)
        if shape is None and math.prod(pad) == size and all(map(is_pictured, files)):
            shape = pad
        return read_patterns(files, size=shape, like=shape or (size,), first=first)


def _is_saved(files: list[Path]) -> bool:
    """Whether they are one file that thresyn saved, and not pictures."""
    with suppress(InputError):
        return len(files) == 1 and bool(archive_kind(files[0]))
    return False


def _unused(name: str, taken: set[str]) -> str:
    """`name`, numbered if need be, which is then taken too."""
    unused, copy = name, 1
    while unused in taken:
        copy += 1
        unused = f"{name} ({copy})"
    taken.add(unused)
    return unused
