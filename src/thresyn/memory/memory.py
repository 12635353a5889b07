"""An associative memory on the threshold-synapse array."""

from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from thresyn.common.errors import InputError, require_int
from thresyn.common.files import FilePath, Origin
from thresyn.devices.backup import record_for
from thresyn.memory import coding, forgetting, storing
from thresyn.memory.attaching import NO_WEIGHTS, notes_on, remember
from thresyn.memory.file import SavedMemory, read_memory, write_memory
from thresyn.memory.host_rules import RuleFunction
from thresyn.memory.kinds import BinaryMemory, MemoryKind, PrototypeMemory, kind_for, recall_options
from thresyn.memory.layout import picture_shape, read_layout
from thresyn.memory.location import Place, blank_contents
from thresyn.memory.notes import Notes
from thresyn.memory.probes import read_probes
from thresyn.memory.report import StoreReport
from thresyn.memory.results import Result, result_of
from thresyn.memory.rules import LearningOptions
from thresyn.memory.sigmoid import sigmoid_for
from thresyn.memory.temperature import anneal, check_choices
from thresyn.memory.tracing import Trace, follow, follow_annealing, trace_of
from thresyn.model.array.commands import MAX_TRIALS
from thresyn.model.array.config import ArrayConfig
from thresyn.model.array.interface import ArrayDevice, Contents, Tally

if TYPE_CHECKING:  # So annotations that name it keep their quotes, for `inspect.signature`.
    from matplotlib.figure import Figure

MAX_SEED = 2**32 - 1


class Memory:
    """A blank memory of `neurons`, running `on` "model", "sim", "auto" or a serial port.

    `board` and `preset` choose exactly that build, and `lanes` chooses a simulated one. Thresholds
    have 8 bits unless the build has another width. `shape` notes the height and width of pictures.

    A `graded` memory takes values from 0 to 1, where 0.5 means unknown. `gain` sets its sigmoid
    (4 by default; infinity is a step), and `synapse` is "balanced" or the paper's "literal".
    A memory holds only prototypes if its `inputs` differ from its neurons, or if that is all that
    its build can do.
    """

    _known: Contents | None = None
    """What the device holds, if that has not changed since it was last written or read whole."""

    def __init__(
        self,
        neurons: int,
        threshold_bits: int | None = None,
        *,
        on: FilePath = "model",
        board: str | None = None,
        preset: str | None = None,
        lanes: int | None = None,
        graded: bool = False,
        gain: float | None = None,
        synapse: str | None = None,
        inputs: int | None = None,
        shape: tuple[int, ...] | None = None,
    ) -> None:
        sigmoid = sigmoid_for(graded, gain, synapse)
        place = Place(on=on, board=board, preset=preset, lanes=lanes)
        needs_levels = sigmoid is not None or inputs not in (None, neurons)
        with place.opening(neurons, threshold_bits, inputs, graded=needs_levels) as device:
            neurons, inputs = int(neurons), int(inputs or neurons)
            notes = Notes(neurons=neurons, sigmoid=sigmoid, shape=picture_shape(shape, inputs))
            blank = blank_contents(device.config, neurons, inputs)
            device.restore(blank)
        self._adopt(place, device, SavedMemory(notes, blank))
        self._known = blank

    @classmethod
    def load(
        cls,
        path: FilePath,
        *,
        on: FilePath = "model",
        board: str | None = None,
        preset: str | None = None,
        lanes: int | None = None,
    ) -> Self:
        """A saved memory. A board keeps what it held if the memory does not fit."""
        origin, saved = Origin(path), read_memory(path)
        memory = cls.holding(saved, Place(on=on, board=board, preset=preset, lanes=lanes))
        memory._origin = origin
        record_for(on, saved.contents, path)
        return memory

    @classmethod
    def holding(cls, saved: SavedMemory, place: Place) -> Self:
        memory = cls.__new__(cls)
        memory._adopt(place, place.open_holding(saved), saved)
        memory._become(memory._kind, saved.notes)
        return memory

    @classmethod
    def attach(
        cls,
        on: FilePath = "auto",
        *,
        graded: bool = False,
        board: str | None = None,
        preset: str | None = None,
    ) -> Self:
        """The memory that a board already holds, such as one baked into its bitstream.

        It has its names, shape and sigmoid if this host stored, loaded or built them in.
        """
        if on in ("model", "sim"):
            raise InputError("Only a board holds a memory of its own. Give its port, or auto.")
        memory, place = cls.__new__(cls), Place(on=on, board=board, preset=preset)
        with place.opening(2, None, None, graded=graded) as device:
            contents = device.snapshot()
        notes = notes_on(contents, device.config, graded)
        memory._adopt(place, device, SavedMemory(notes, contents))
        return memory

    def _adopt(self, place: Place, device: ArrayDevice, saved: SavedMemory) -> None:
        """Become the memory that `device` holds."""
        notes, patterns = saved.notes, saved.contents.patterns
        self.neurons, self.inputs = notes.neurons, patterns.shape[1]
        self._place, self._notes, self._origin = place, notes, Origin()
        self._kind = kind_for(device, patterns, saved.contents.rule, notes)

    def _become(self, kind: MemoryKind, notes: Notes) -> None:
        """Follow a change to what the device holds."""
        self._kind, self._notes, self._known = kind, notes, None
        if self._place.on not in ("model", "sim"):
            remember(Contents(self.threshold_bits, NO_WEIGHTS, kind.patterns, kind.held_as), notes)

    @property
    def config(self) -> ArrayConfig:
        """The build that the memory runs on."""
        return self._kind.device.config

    @property
    def threshold_bits(self) -> int:
        return self.config.threshold_bits

    @property
    def graded(self) -> bool:
        return self._notes.sigmoid is not None

    @property
    def rule(self) -> str | None:
        return storing.rule_of(self._kind, self._notes)

    @property
    def names(self) -> tuple[str, ...]:
        return self._notes.names

    @property
    def shape(self) -> tuple[int, ...] | None:
        """The height and width of its pictures: as given, or else those of the first stored."""
        return self._notes.shape

    @shape.setter
    def shape(self, shape: tuple[int, ...] | None) -> None:
        self._become(self._kind, replace(self._notes, shape=picture_shape(shape, self.inputs)))

    @property
    def patterns(self) -> NDArray:
        """The stored patterns, in the coding that they were given in."""
        patterns = self._kind.patterns
        return coding.write_states(patterns, self._notes.coding, self.config.max_code, int)

    @property
    def thresholds(self) -> NDArray[np.float64]:
        """The paper's T, in [0, 1]. `thresholds[i, j]` is neuron i's threshold for input j.

        Assign a whole array to write them. Values round to the nearest code, and the diagonal,
        which no neuron uses, stays at 0.5. With prototypes there is a row for each pattern.
        """
        thresholds = coding.unit_values(self._kind.read_thresholds(), self.config.max_code)
        thresholds.flags.writeable = False  # Changing this copy would change nothing.
        return thresholds

    @thresholds.setter
    def thresholds(self, values: ArrayLike) -> None:
        kind, square = self._kind, (self.neurons, self.neurons)
        if isinstance(kind, PrototypeMemory):
            raise InputError("The thresholds of prototypes are their patterns. Use store.")
        given = read_layout(values, self.neurons, "row")
        if given.shape != square:
            raise InputError(f"Thresholds must have shape {square}, not {given.shape}.")
        levels = coding.unit_levels(given.rows, "row", self.config.max_code)
        self._become(kind, replace(self._notes, assigned=bool(levels.any() or self.names)))
        kind.device.write_weights(-levels)
        kind.device.hold(len(kind.patterns), kind.held_as)

    def store(
        self,
        patterns: ArrayLike,
        rule: str | RuleFunction = "perceptron",
        *,
        strict: bool = True,
        names: Sequence[str] | None = None,
        seed: int = 0,
        passes: int | None = None,
        margin: int | None = None,
        step: int | None = None,
        relax_every: int | None = None,
    ) -> StoreReport:
        """Add one pattern or several to the memory, and measure how well all are recalled.

        A pattern that is held already is skipped. A `rule` that is a function gets all the
        patterns, as rows of -1 and +1, and returns N x N weights at any scale.

        With the perceptron rule and `strict`, patterns that cannot be recalled raise `StoreError`
        and leave the memory as it was. `margin` fixes that rule's margin, and `passes` limits its
        passes at each. The Hebbian rule makes `passes` of `step` codes, and can relax the
        thresholds by one code after every `relax_every` patterns.
        """
        options = self._learning(rule, seed, passes, margin, step, relax_every)
        given = read_layout(patterns, self.inputs, "pattern", self.shape)
        held, notes, skipped = storing.with_added(self._kind, self._notes, given, names, options)
        device = self._place.with_room(
            self._kind.device, self.neurons, self.inputs, options.rule, len(held)
        )
        self._kind = replace(self._kind, device=device)
        grown = kind_for(device, held, options.rule.held_as(held), notes)
        report = storing.grow(self._kind, grown, notes.names, options, strict, self._known)
        self._become(grown, replace(notes, shape=given.picture))
        return replace(report, skipped=skipped)

    def forget(
        self,
        which: forgetting.Choice,
        rule: str | RuleFunction | None = None,
        *,
        strict: bool = True,
        seed: int = 0,
        passes: int | None = None,
        margin: int | None = None,
        step: int | None = None,
        relax_every: int | None = None,
    ) -> StoreReport | None:
        """Take out a pattern, by name or index, or a list of them. Reports on any that are left.

        Those are learned again from blank thresholds, as they were before. If `rule` or a setting
        is given, they are learned as `store` would with just those.
        """
        kept = forgetting.all_but(which, self.names)
        if kept.all():
            return None
        given = rule, passes, margin, step, relax_every
        if rule is None:
            rule = forgetting.own_rule(self._kind, self._notes, kept)
        options = self._learning(rule, seed, *given[1:])
        as_before = all(each is None for each in given)
        kind, notes, report = forgetting.keep_only(
            self._kind, self._notes, kept, options, as_before=as_before, strict=strict
        )
        self._become(kind, notes)
        return report

    def _learning(
        self,
        rule: str | RuleFunction,
        seed: int,
        passes: int | None,
        margin: int | None,
        step: int | None,
        relax_every: int | None,
    ) -> LearningOptions:
        """The user's choices, checked."""
        literal = self._notes.sigmoid is not None and self._notes.sigmoid.synapse == "literal"
        seed = require_int("seed", seed, 0, MAX_SEED)
        options = LearningOptions(rule, passes, margin, step, relax_every, literal, seed)
        storing.require_same_rule(self.rule, options)
        options.check(self.config, self.neurons)
        return options

    def recall(
        self,
        probes: ArrayLike,
        *,
        known: ArrayLike | None = None,
        hold: bool = False,
        order: str = "rounds",
        limit: int | None = None,
        temperature: ArrayLike | None = None,
        sweeps: int | None = None,
        seed: int = 0,
    ) -> Result:
        """Update from one probe or a batch until the states settle, for at most `limit` steps.

        `known` is a mask of the states that are known, for all the probes or for each. With `hold`
        those never change. At a `temperature`, or at each of several, it makes `sweeps` instead.

        The states come back in the probes' shape and coding, as floats where any is grey. With
        prototypes they are the nearest pattern, which also gives `winner`, `distance` and `label`.
        """
        kind, notes, options = self._kind, self._notes, recall_options(self.neurons, order, limit)
        if temperature is not None or sweeps is not None:
            check_choices(kind, temperature, order, limit)
        start = read_probes(kind, notes, probes, known, hold, options)
        if temperature is None:
            recall = kind.recall(start.states, start.options, start.free)
        else:
            seed = require_int("seed", seed, 0, MAX_SEED)
            (recall,) = deque(anneal(kind.device, start, temperature, sweeps, seed), maxlen=1)
        return result_of(recall, start, kind, notes.names)

    def trials(
        self,
        flips: int = 0,
        count: int = 100,
        *,
        hidden: int = 0,
        seed: int = 0,
        order: str = "rounds",
        limit: int | None = None,
    ) -> Tally:
        """Recall `count` copies of each pattern, with `hidden` bits unknown and `flips` flipped."""
        if not self.names:
            raise InputError("The memory holds no patterns to try.")
        hidden = require_int("hidden", hidden, 0, self.inputs - 1)
        return self._kind.trials(
            require_int("flips", flips, 0, self.inputs - hidden),
            require_int("count", count, 1, MAX_TRIALS),
            require_int("seed", seed, 0, MAX_SEED),
            recall_options(self.neurons, order, limit),
            hidden=hidden,
        )

    def trace(
        self,
        probe: ArrayLike,
        *,
        known: ArrayLike | None = None,
        hold: bool = False,
        order: str = "rounds",
        limit: int | None = None,
        temperature: ArrayLike | None = None,
        sweeps: int | None = None,
        seed: int = 0,
    ) -> Trace:
        """The states and energy at each step of one `recall`, and what it ended in.

        At a `temperature`, a step is all the `sweeps` at one temperature.
        """
        kind, notes, options = self._kind, self._notes, recall_options(self.neurons, order, limit)
        if not isinstance(kind, BinaryMemory):
            raise InputError("Only a memory with binary states can be traced.")
        if temperature is not None or sweeps is not None:
            check_choices(kind, temperature, order, limit)
        start = read_probes(kind, notes, probe, known, hold, options)
        if len(start.states) != 1:
            raise InputError(f"A trace follows one probe, not {len(start.states):,}.")
        if temperature is None:
            path = follow(kind.device, start)
        else:
            seed = require_int("seed", seed, 0, MAX_SEED)
            path = follow_annealing(anneal(kind.device, start, temperature, sweeps, seed))
        return trace_of(*path, start, self.snapshot().contents, notes)

    def plot(self, neuron: int | None = None) -> "Figure":  # noqa: UP037
        """The patterns, the thresholds as a map, and those of one `neuron` as a picture."""
        from thresyn.memory.plots import plot_memory  # matplotlib is slow to import.

        patterns = coding.as_unit(self.patterns)
        return plot_memory(patterns, self.shape, self.names, self.thresholds, neuron)

    def snapshot(self) -> SavedMemory:
        """All that a file would keep, for `holding`. The device is read once after each change."""
        self._known = self._known or self._kind.device.snapshot()
        return SavedMemory(self._notes, self._known)

    def save(self, path: FilePath) -> None:
        """Write the thresholds and patterns to `path`, whole or not at all.

        The file that the memory was loaded from is refused if something else has changed it since.
        """
        saved = SavedMemory(self._notes, self._kind.device.snapshot())
        with self._origin.saving(path):
            write_memory(path, saved)
            record_for(self._place.on, saved.contents, path)

    def close(self) -> None:
        """Release the simulator or the serial port. A board keeps what it holds."""
        self._kind.device.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return (
            f"<Memory of {self.neurons} neurons at {self.threshold_bits} bits, "
            f"holding {len(self.names)} patterns>"
        )
