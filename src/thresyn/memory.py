"""An associative memory on the threshold-synapse array."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from thresyn import coding, training
from thresyn.devices import array as arrays
from thresyn.files import FilePath
from thresyn.grading import Sigmoid
from thresyn.memory_file import SavedMemory, is_picture_shape, read_memory, write_memory
from thresyn.model.array.commands import MAX_STEPS, MAX_TRIALS, ORDERS
from thresyn.model.array.config import ArrayConfig
from thresyn.model.array.interface import Contents, Recall, Tally
from thresyn.model.errors import DeviceError, InputError, require_choice, require_int
from thresyn.prototypes import Nearest
from thresyn.tracing import Trace, trace
from thresyn.training import StoreReport

RULES = ("perceptron", "hebb", "prototype")
MAX_SEED = 2**32 - 1


class Memory:
    """A blank memory of `neurons`, running `on` "model", "sim", "auto" or a serial port.

    `board` and `preset` choose exactly that build, and `lanes` chooses a simulated one. Thresholds
    have 8 bits unless the build has another width. `shape` notes the height and width of pictures.

    A `graded` memory takes values from 0 to 1, where 0.5 means unknown. `gain` sets its sigmoid
    (4 by default; infinity is a step), and `synapse` is "balanced" or the paper's "literal".
    A memory whose `inputs` differ from its neurons holds only prototypes.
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
        _holding: Contents | None = None,
    ) -> None:
        settings: dict[str, Any] = {"gain": gain, "synapse": synapse}
        settings = {name: value for name, value in settings.items() if value is not None}
        if settings and not graded:
            raise InputError(f"{' and '.join(settings)} can be set only with graded=True.")
        self._sigmoid = Sigmoid(**settings) if graded else None
        self._place: dict[str, Any] = {"on": on, "board": board, "preset": preset, "lanes": lanes}
        only_prototypes = inputs not in (None, neurons)
        self._device = arrays.open_array(
            neurons,
            threshold_bits,
            inputs=inputs,
            graded=bool(graded) or only_prototypes,
            **self._place,
        )
        self.neurons, self.inputs, self.shape = int(neurons), int(inputs or neurons), shape
        self._patterns: NDArray = np.empty((0, self.inputs), bool)
        self._names: tuple[str, ...] = ()
        self._coding: coding.Coding = "0/1"
        self._rule, self._blank = "none", True
        with self._closing_on_error():
            if shape is not None and not is_picture_shape(shape, self.inputs):
                raise InputError(
                    f"shape must be (height, width), with {self.inputs} pixels in all."
                )
            if only_prototypes:
                arrays.require_prototype_room(self.config, self.neurons, self.inputs)
            elif _holding is None or _holding.rule != "prototype":
                arrays.require_room(self.config, self.neurons, self.threshold_bits)
            if _holding is not None:
                arrays.require_room_for(self.config, _holding)
                self._device.restore(_holding)
            elif only_prototypes:
                self._device.hold_prototypes(self.inputs, 0)
                self._note(self._device.snapshot(), ())
            else:
                self._device.clear(self.neurons)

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
        saved = read_memory(path)
        contents, sigmoid = saved.contents, saved.sigmoid
        memory = cls(
            saved.neurons,
            contents.threshold_bits,
            on=on,
            board=board,
            preset=preset,
            lanes=lanes,
            graded=sigmoid is not None or contents.rule == "prototype",
            inputs=contents.patterns.shape[1],
            shape=saved.shape,
            _holding=contents,
        )
        memory._note(contents, saved.names)
        memory._sigmoid, memory._coding = sigmoid, saved.coding
        return memory

    @classmethod
    def attach(cls, on: FilePath = "auto", *, graded: bool = False, **device: Any) -> Self:
        """The memory that a board already holds, such as one baked into its bitstream."""
        if on in ("model", "sim"):
            raise InputError("Only a board holds a memory of its own. Give its port, or auto.")
        memory = cls(2)
        memory._device, memory._place = (
            arrays.open_array(2, None, on=on, graded=graded, **device),
            {},
        )
        with memory._closing_on_error():
            contents = memory._device.snapshot()
        count, memory.inputs = contents.patterns.shape
        memory.neurons = memory.config.neurons if contents.rule == "prototype" else memory.inputs
        memory._sigmoid = Sigmoid() if graded or contents.rule == "graded hebb" else None
        memory._note(contents, _names_for(None, 0, count))
        return memory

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
        return coding.write_levels(self._patterns, self._coding, self.config.limit, int)

    @property
    def thresholds(self) -> NDArray[np.float64]:
        """The paper's T, in [0, 1]. `thresholds[i, j]` is neuron i's threshold for input j.

        Assign a whole array to write them. Values round to the nearest code, and the diagonal,
        which no neuron uses, stays at 0.5. With prototypes there is a row for each pattern.
        """
        thresholds = 0.5 - self._device.snapshot().weights / (2 * self.config.limit)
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
        weights, self._blank = -coding.unit_levels(array, "row", self.config.limit), False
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
        new, given = self._read_patterns(patterns, rule)
        first = len(self._patterns)
        held = np.concatenate([self._patterns.astype(new.dtype), new])
        all_names = self._names + _names_for(names, first, len(new))
        self._make_room(rule, len(held))
        checked = strict and rule == "perceptron"
        if checked:
            training.refuse_near_twins(held, all_names)

        with self._undoing_on_error():
            report = training.store(self._device, held, first, options, seed)
            if checked:
                training.require_recallable(report)
        report = replace(report, graded=self.graded and rule != "prototype")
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
        limit = self._limit(order, limit)
        array = coding.as_rows(probes, self.inputs, "probe")
        rows = array.reshape(-1, self.inputs)
        if self._sigmoid is None and self._rule != "prototype":
            bits, given = coding.read_bits(rows, "probe", self._coding)
            result = self._device.recall(bits, order, limit)
            states = coding.write_bits(result.states, given, array.dtype)
        else:
            levels, given = coding.read_levels(rows, "probe", self._coding, self.config.limit)
            result = self._recall_levels(levels, order, limit)
            states = coding.write_levels(result.states, given, self.config.limit, array.dtype)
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
            order,
            self._limit(order, limit),
        )

    def trace(self, probe: ArrayLike, *, order: str = "rounds", limit: int | None = None) -> Trace:
        """The states and energy at each step of one recall, and what it ended in."""
        if self.graded or self._rule == "prototype":
            raise InputError("Only a memory with binary states can be traced.")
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

    def _note(self, contents: Contents, names: tuple[str, ...]) -> None:
        self._patterns, self._names = contents.patterns, names
        self._rule, self._blank = contents.rule, False

    def _read_patterns(self, patterns: ArrayLike, rule: str) -> tuple[NDArray, coding.Coding]:
        """Bits, or levels for the rules that take grey."""
        array = np.atleast_2d(coding.as_rows(patterns, self.inputs, "pattern"))
        if not len(array):
            raise InputError("There are no patterns to store.")
        if rule == "prototype" or (rule == "hebb" and self.graded and self._rule != "hebb"):
            return coding.read_levels(array, "pattern", self._coding, self.config.limit)
        if rule == "perceptron" and (grey := (array > 0) & (array < 1)).any():
            advice = 'The perceptron rule takes binary patterns. rule="prototype" keeps grey ones.'
            raise coding.refuse_value(array, grey, "pattern", advice)
        return coding.read_bits(array, "pattern", self._coding)

    def _make_room(self, rule: str, count: int) -> None:
        if rule != "prototype":
            arrays.require_room(self.config, self.neurons, self.threshold_bits, count)
            return
        if count > self.neurons:
            raise InputError(
                f"Each prototype takes a neuron, and {self.neurons:,} cannot hold {count:,}. "
                f"Use Memory(neurons={count}, inputs={self.inputs})."
            )
        ours_to_choose = self._place.get("on") in ("model", "sim") and not self._place["board"]
        if ours_to_choose and not self.config.graded:
            self._device = arrays.open_array(
                self.neurons, self.threshold_bits, graded=True, **self._place
            )
            self._device.clear(self.neurons)
        arrays.require_graded(self.config)
        arrays.require_prototype_room(self.config, count, self.inputs)

    def _recall_levels(self, levels: NDArray, order: str, limit: int) -> Recall:
        if self._sigmoid is not None and self._rule != "prototype":
            return self._device.graded_recall(
                levels, self._sigmoid.in_codes(self.config), order, limit
            )
        if not len(self._patterns):
            raise InputError("The memory holds no prototypes to match.")
        return Nearest(self._device, self._patterns, self._names).recall(levels)

    def _limit(self, order: str, limit: int | None) -> int:
        require_choice("order", order, ORDERS)
        if limit is None:
            return training.default_limit(self.neurons, order)
        return require_int("limit", limit, 0, MAX_STEPS)

    @contextmanager
    def _closing_on_error(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            self.close()
            raise

    @contextmanager
    def _undoing_on_error(self) -> Iterator[None]:
        before = None if self._blank else self._device.snapshot()
        try:
            yield
        except DeviceError:
            raise  # There is nothing to put it back into.
        except BaseException:
            if before is None:
                self._device.clear(self.neurons)
            else:
                self._device.restore(before)
            raise


def _names_for(names: Sequence[str] | None, first: int, count: int) -> tuple[str, ...]:
    if names is None:
        return tuple(f"pattern {slot}" for slot in range(first, first + count))
    if isinstance(names, str) or not isinstance(names, Iterable):
        names = [names]
    given = tuple(map(str, names))
    if len(given) != count:
        raise InputError(f"There are {count} patterns, but {len(given)} names.")
    return given
