"""An associative memory on the threshold-synapse array."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from thresyn.common.errors import InputError, require_choice, require_int
from thresyn.common.files import FilePath
from thresyn.memory import coding, storing, training
from thresyn.memory.file import Notes, SavedMemory, is_picture_shape, read_memory, write_memory
from thresyn.memory.location import Place, make_blank, undoing_on_error
from thresyn.memory.prototypes import Nearest
from thresyn.memory.sigmoid import Sigmoid, sigmoid_for
from thresyn.memory.storing import StoreReport
from thresyn.memory.tracing import Trace, trace
from thresyn.model.array.commands import MAX_TRIALS
from thresyn.model.array.config import ArrayConfig
from thresyn.model.array.interface import Recall, RecallOptions, Tally

RULES = ("perceptron", "hebb", "prototype")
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
            if shape is not None and not is_picture_shape(shape, inputs):
                raise InputError(f"shape must be (height, width), with {inputs} pixels in all.")
            rule = make_blank(device, neurons, inputs)
        patterns = np.empty((0, inputs), np.int32 if rule == "prototype" else bool)
        notes = Notes(neurons=neurons, sigmoid=sigmoid, shape=shape)
        self._adopt(place, device, notes, patterns, rule)
        self._blank = True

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
        saved, place = read_memory(path), Place(on=on, board=board, preset=preset, lanes=lanes)
        memory, contents = cls.__new__(cls), saved.contents
        memory._adopt(place, place.open_holding(saved), saved, contents.patterns, contents.rule)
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
            names=coding.read_names(None, 0, count),
        )
        memory._adopt(place, device, notes, contents.patterns, contents.rule)
        return memory

    def _adopt(self, place: Place, device: Any, notes: Notes, patterns: NDArray, rule: str) -> None:
        """Become the memory that `device` holds."""
        self.neurons, self.inputs, self.shape = notes.neurons, patterns.shape[1], notes.shape
        self._place, self._device, self._blank = place, device, False
        self._sigmoid, self._names, self._coding = notes.sigmoid, notes.names, notes.coding
        self._patterns, self._rule = patterns, rule

    @property
    def config(self) -> ArrayConfig:
        """The build that the memory runs on."""
        return self._device.config

    @property
    def threshold_bits(self) -> int:
        return self.config.threshold_bits

    @property
    def graded(self) -> bool:
        return self._sigmoid is not None

    @property
    def rule(self) -> str | None:
        return None if self._rule == "none" else self._rule.removeprefix("graded ")

    @property
    def names(self) -> tuple[str, ...]:
        return self._names

    @property
    def patterns(self) -> NDArray:
        """The stored patterns, in the coding that they were given in."""
        if self._patterns.dtype == bool:
            return coding.write_bits(self._patterns.copy(), self._coding)
        return coding.write_levels(self._patterns, self._coding, self.config.max_code, int)

    @property
    def thresholds(self) -> NDArray[np.float64]:
        """The paper's T, in [0, 1]. `thresholds[i, j]` is neuron i's threshold for input j.

        Assign a whole array to write them. Values round to the nearest code, and the diagonal,
        which no neuron uses, stays at 0.5. With prototypes there is a row for each pattern.
        """
        if self._rule == "prototype":
            levels = self._device.read_prototypes().levels
        else:
            levels = -self._device.read_weights()
        thresholds = coding.unit_values(levels, self.config.max_code)
        thresholds.flags.writeable = False  # Changing this copy would change nothing.
        return thresholds

    @thresholds.setter
    def thresholds(self, values: ArrayLike) -> None:
        if self._rule == "prototype":
            raise InputError("The thresholds of prototypes are their patterns. Use store.")
        array = coding.as_rows(values, self.neurons, "row")
        if array.shape != (self.neurons, self.neurons):
            raise InputError(
                f"Thresholds must have shape {(self.neurons,) * 2}, not {array.shape}."
            )
        weights, self._blank = -coding.unit_levels(array, "row", self.config.max_code), False
        self._device.write_weights(weights)
        self._device.hold(len(self._patterns), self._rule)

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

        With the perceptron rule and `strict`, patterns that cannot be recalled raise `StoreError`
        and leave the memory as it was. `margin` fixes that rule's margin, and `passes` limits its
        passes at each. The Hebbian rule makes `passes` of `step` codes, and can relax the
        thresholds by one code after every `relax_every` patterns.
        """
        if self.rule not in (None, require_choice("rule", rule, RULES)):
            raise InputError(
                f"This memory uses the {self.rule} rule, which cannot be mixed with the {rule} "
                f'rule. Pass rule="{self.rule}", or start a new memory.'
            )
        literal = self._sigmoid is not None and self._sigmoid.synapse == "literal"
        options = training.Options(rule, passes, margin, step, relax_every, literal)
        options.check(self.config, self.neurons)
        seed = require_int("seed", seed, 0, MAX_SEED)
        grey = rule == "prototype" or (rule == "hebb" and self.graded and self._rule != "hebb")
        limit = self.config.max_code if grey else None
        new, given = coding.read_patterns(patterns, self.inputs, rule, self._coding, limit)
        first, sizes = len(self._patterns), (self.neurons, self.inputs)
        held = np.concatenate([self._patterns.astype(new.dtype), new])
        all_names = self._names + coding.read_names(names, first, len(new))
        self._device = self._place.with_room(self._device, *sizes, rule, len(held))
        checked = strict and rule == "perceptron"
        if checked:
            storing.refuse_near_duplicates(held, all_names)

        with undoing_on_error(self._device, *sizes, blank=self._blank):
            report = storing.store(self._device, held, first, options, seed, graded=self.graded)
            if checked:
                storing.require_recallable(report)
        self._patterns, self._names, self._blank = held, all_names, False
        self._rule, self._coding = training.device_rule(rule, held), given
        return report

    def recall(
        self, probes: ArrayLike, *, order: str = "rounds", limit: int | None = None
    ) -> Recall:
        """Update from one probe or a batch until the states settle, for at most `limit` steps.

        The states come back in the probes' shape and coding, as floats where any is grey. With
        prototypes they are the nearest pattern, which also gives `winner`, `distance` and `label`.
        """
        options = RecallOptions(order, training.step_limit(self.neurons, order, limit))
        array = coding.as_rows(probes, self.inputs, "probe")
        rows = array if array.ndim == 2 else array[None]
        if self._sigmoid is None and self._rule != "prototype":
            bits, given = coding.read_bits(rows, "probe", self._coding)
            result = self._device.recall(bits, options)
            states = coding.write_bits(result.states, given, array.dtype)
        else:
            levels, given = coding.read_levels(rows, "probe", self._coding, self.config.max_code)
            result = self._recall_levels(levels, options)
            states = coding.write_levels(result.states, given, self.config.max_code, array.dtype)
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
        if not len(self._patterns):
            raise InputError("The memory holds no patterns to try.")
        return training.run_trials(
            self._device,
            self._patterns,
            require_int("flips", flips, 0, self.inputs),
            require_int("count", count, 1, MAX_TRIALS),
            require_int("seed", seed, 0, MAX_SEED),
            RecallOptions(order, training.step_limit(self.neurons, order, limit)),
        )

    def trace(self, probe: ArrayLike, *, order: str = "rounds", limit: int | None = None) -> Trace:
        """The states and energy at each step of one recall, and what it ended in."""
        return trace(self, probe, order=order, limit=limit)

    def save(self, path: FilePath) -> None:
        """Write the thresholds and patterns to `path`, whole or not at all."""
        saved = SavedMemory(
            contents=self._device.snapshot(),
            neurons=self.neurons,
            sigmoid=self._sigmoid,
            names=self._names,
            coding=self._coding,
            shape=self.shape,
        )
        write_memory(path, saved)

    def close(self) -> None:
        """Release the simulator or the serial port. A board keeps what it holds."""
        self._device.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return (
            f"<Memory of {self.neurons} neurons at {self.threshold_bits} bits, "
            f"holding {len(self._patterns)} patterns>"
        )

    def _recall_levels(self, levels: NDArray, options: RecallOptions) -> Recall:
        if self._sigmoid is not None and self._rule != "prototype":
            return self._device.graded_recall(levels, self._sigmoid.in_codes(self.config), options)
        if not len(self._patterns):
            raise InputError("The memory holds no prototypes to match.")
        return Nearest(self._device, self._patterns, self._names).recall(levels)
