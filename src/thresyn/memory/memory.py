"""An associative memory on the threshold-synapse array."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from thresyn.common import progress
from thresyn.common.errors import InputError, option, require_int
from thresyn.common.files import FilePath, Origin
from thresyn.devices.backup import record_for
from thresyn.devices.keeper import undoing_on_error
from thresyn.memory import coding
from thresyn.memory.file import Notes, SavedMemory, picture_shape, read_memory, write_memory
from thresyn.memory.kinds import BinaryMemory, PrototypeMemory, kind_for, recall_options
from thresyn.memory.location import Place, blank_contents
from thresyn.memory.report import StoreReport, measure, refuse_near_duplicates, require_recallable
from thresyn.memory.rules import Learned, LearningOptions, learn, rule_named
from thresyn.memory.sigmoid import Sigmoid, sigmoid_for
from thresyn.memory.tracing import Trace, trace
from thresyn.model.array.commands import MAX_TRIALS
from thresyn.model.array.config import ArrayConfig
from thresyn.model.array.interface import ArrayDevice, Contents, Recall, Tally, Training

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
    """What a new memory holds, so that undoing its first `store` needs no reading."""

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
        """The memory that a board already holds, such as one baked into its bitstream."""
        if on in ("model", "sim"):
            raise InputError("Only a board holds a memory of its own. Give its port, or auto.")
        memory, place = cls.__new__(cls), Place(on=on, board=board, preset=preset)
        with place.opening(2, None, None, graded=graded) as device:
            contents = device.snapshot()
        count, inputs = contents.patterns.shape
        notes = Notes(
            neurons=device.config.neurons if contents.rule == "prototype" else inputs,
            sigmoid=Sigmoid() if graded or contents.rule == "graded hebb" else None,
            names=coding.read_names(None, range(count)),
        )
        memory._adopt(place, device, SavedMemory(notes, contents))
        return memory

    def _adopt(self, place: Place, device: ArrayDevice, saved: SavedMemory) -> None:
        """Become the memory that `device` holds."""
        notes, patterns = saved.notes, saved.contents.patterns
        self.neurons, self.inputs, self.shape = notes.neurons, patterns.shape[1], notes.shape
        self._place, self._notes, self._origin = place, notes, Origin()
        self._kind = kind_for(device, patterns, saved.contents.rule, notes)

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
        return rule_named(self._kind.held_as)

    @property
    def names(self) -> tuple[str, ...]:
        return self._notes.names

    @property
    def patterns(self) -> NDArray:
        """The stored patterns, in the coding that they were given in."""
        patterns = self._kind.patterns.copy()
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
        array = coding.as_rows(values, self.neurons, "row")
        if array.shape != square:
            raise InputError(f"Thresholds must have shape {square}, not {array.shape}.")
        levels, self._known = coding.unit_levels(array, "row", self.config.max_code), None
        kind.device.write_weights(-levels)
        kind.device.hold(len(kind.patterns), kind.held_as)

    def store(
        self,
        patterns: ArrayLike,
        rule: str = "perceptron",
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

        A pattern that is held already is skipped.

        With the perceptron rule and `strict`, patterns that cannot be recalled raise `StoreError`
        and leave the memory as it was. `margin` fixes that rule's margin, and `passes` limits its
        passes at each. The Hebbian rule makes `passes` of `step` codes, and can relax the
        thresholds by one code after every `relax_every` patterns.
        """
        literal = self._notes.sigmoid is not None and self._notes.sigmoid.synapse == "literal"
        options = LearningOptions(rule, passes, margin, step, relax_every, literal)
        strict = options.rule.converges and strict
        if self.rule not in (None, rule):
            raise InputError(
                f"This memory uses the {self.rule} rule, which cannot be mixed with the {rule} "
                f"rule. Pass {option('rule', self.rule)}, or start a new memory."
            )
        options.check(self.config, self.neurons)
        seed, first = require_int("seed", seed, 0, MAX_SEED), len(self.names)
        held, notes, skipped = self._with_added(patterns, names, options)
        device = self._place.with_room(
            self._kind.device, self.neurons, self.inputs, options.rule, len(held)
        )
        self._kind = replace(self._kind, device=device)
        grown = kind_for(device, held, options.rule.held_as(held), notes)

        # With nothing new, only a rule that was given settings to train further by has work to do.
        trains_on = options.rule.converges and options != LearningOptions(rule, literal=literal)
        if len(held) == first and not trains_on:
            nothing: Learned = Training(converged=False, passes=0), None
            return measure(grown, notes.names, rule, nothing, skipped, seed)
        if strict:
            refuse_near_duplicates(held, notes.names)
        with undoing_on_error(device, self._known):
            with progress.task("Training") as update:
                learned = learn(device, held, first, options, update)
            report = measure(grown, notes.names, rule, learned, skipped, seed)
            if strict:
                require_recallable(report)
        self._kind, self._notes, self._known = grown, notes, None
        return report

    def _with_added(
        self, patterns: ArrayLike, names: Sequence[str] | None, options: LearningOptions
    ) -> tuple[NDArray, Notes, tuple[str, ...]]:
        """The patterns and notes with those of `patterns` that are new, and the others' names."""
        max_code = self.config.max_code if self._kind.keeps_grey(options.rule) else None
        new, given = coding.read_patterns(patterns, self.inputs, self._notes.coding, max_code)
        held, first = self._kind.patterns.astype(new.dtype), len(self.names)
        copies = np.array(coding.first_copies(held, new))
        fresh = copies == first + np.arange(len(new))
        # A pattern without a name is called after its slot, which a repeat shares.
        slots = np.append(np.arange(first), first + fresh.cumsum() - 1)[copies]
        called = np.array(coding.read_names(names, slots.tolist()), object)
        notes = replace(self._notes, names=(*self.names, *called[fresh]), coding=given)
        return np.concatenate([held, new[fresh]]), notes, tuple(called[~fresh])

    def recall(
        self, probes: ArrayLike, *, order: str = "rounds", limit: int | None = None
    ) -> Recall:
        """Update from one probe or a batch until the states settle, for at most `limit` steps.

        The states come back in the probes' shape and coding, as floats where any is grey. With
        prototypes they are the nearest pattern, which also gives `winner`, `distance` and `label`.
        """
        kind, options = self._kind, recall_options(self.neurons, order, limit)
        array = coding.as_rows(probes, self.inputs, "probe")
        rows, given = kind.read_probes(
            array if array.ndim == 2 else array[None], self._notes.coding
        )
        result = kind.recall(rows, options)
        states = coding.write_states(result.states, given, self.config.max_code, array.dtype)
        if array.ndim == 2:
            return replace(result, states=states)
        return result.only(states[0])

    def trials(
        self,
        flips: int,
        count: int = 100,
        *,
        seed: int = 0,
        order: str = "rounds",
        limit: int | None = None,
    ) -> Tally:
        """Recall `count` copies of each stored pattern with exactly `flips` bits flipped."""
        if not self.names:
            raise InputError("The memory holds no patterns to try.")
        return self._kind.trials(
            require_int("flips", flips, 0, self.inputs),
            require_int("count", count, 1, MAX_TRIALS),
            require_int("seed", seed, 0, MAX_SEED),
            recall_options(self.neurons, order, limit),
        )

    def trace(self, probe: ArrayLike, *, order: str = "rounds", limit: int | None = None) -> Trace:
        """The states and energy at each step of one recall, and what it ended in."""
        if not isinstance(self._kind, BinaryMemory):
            raise InputError("Only a memory with binary states can be traced.")
        rows = np.atleast_2d(coding.as_rows(probe, self.neurons, "probe"))
        if len(rows) != 1:
            raise InputError(f"A trace follows one probe, not {len(rows):,}.")
        options = recall_options(self.neurons, order, limit)
        return trace(self._kind, self.names, rows, self._notes.coding, options)

    def save(self, path: FilePath) -> None:
        """Write the thresholds and patterns to `path`, whole or not at all.

        The file that the memory was loaded from is refused if something else has changed it since.
        """
        notes = replace(self._notes, shape=picture_shape(self.shape, self.inputs))
        saved = SavedMemory(notes, self._kind.device.snapshot())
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
