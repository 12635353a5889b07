"""An associative memory on the threshold-synapse array."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from thresyn import training
from thresyn.coding import Coding, as_rows, read_bits, refuse_value, write_bits
from thresyn.devices.array import default_config, require_room
from thresyn.devices.opening import open_device
from thresyn.files import FilePath
from thresyn.memory_file import SavedMemory, is_picture_shape, read_memory, write_memory
from thresyn.model.array.commands import MAX_STEPS, MAX_TRIALS, ORDERS, RULES
from thresyn.model.array.config import ArrayConfig
from thresyn.model.array.interface import ArrayDevice, Bits, Contents, Recall, Tally
from thresyn.model.errors import DeviceError, InputError, require_choice, require_int
from thresyn.training import StoreReport

MAX_SEED = 2**32 - 1


class Memory:
    """A blank memory of `neurons`, running `on` "model", "sim", "auto" or a serial port.

    `board` and `preset` choose exactly that build, and `lanes` chooses a simulated one. Thresholds
    have 8 bits unless the build has another width. `shape` notes the height and width of pictures.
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
        shape: tuple[int, int] | None = None,
    ) -> None:
        wanted = default_config(on, neurons, 8 if threshold_bits is None else threshold_bits, lanes)
        if lanes is not None and board is not None:
            raise InputError("Give lanes or board, not both: a board's build has its own lanes.")
        if shape is not None and not is_picture_shape(shape, neurons):
            raise InputError(
                f"shape must be a height and width with {neurons} pixels, not {shape}."
            )
        self._adopt(open_device(on, wanted, board=board, preset=preset), int(neurons), shape)
        with self._closing_on_error():
            require_room(self.config, self.neurons, threshold_bits or self.threshold_bits)
            self._device.clear(self.neurons)

    @classmethod
    def load(cls, path: FilePath, *, on: FilePath = "model", **device: Any) -> Self:
        """A saved memory. It takes `board`, `preset` and `lanes` as the constructor does."""
        saved = read_memory(path)
        contents = saved.contents
        memory = cls(len(contents.weights), contents.threshold_bits, on=on, **device)
        with memory._closing_on_error():
            require_room(memory.config, memory.neurons, memory.threshold_bits, len(saved.names))
            memory._device.restore(contents)
        memory._note(contents, saved.names)
        memory._coding, memory.shape = saved.coding, saved.shape
        return memory

    @classmethod
    def attach(cls, on: FilePath = "auto", **device: Any) -> Self:
        """The memory that a board already holds, such as one baked into its bitstream."""
        if on in ("model", "sim"):
            raise InputError("Only a board holds a memory of its own. Give its port, or auto.")
        memory, opened = cls.__new__(cls), open_device(on, ArrayConfig(neurons=2), **device)
        memory._adopt(opened, 0, None)
        with memory._closing_on_error():
            status = opened.status()
            memory.neurons, memory._blank = status.size, False
            memory._rule, memory._patterns = status.rule, opened.read_patterns()
        memory._names = memory._names_for(None, 0, status.count)
        return memory

    def _adopt(self, device: ArrayDevice, neurons: int, shape: tuple[int, ...] | None) -> None:
        self._device, self.neurons, self.shape = device, neurons, shape
        self._patterns: Bits = np.empty((0, neurons), bool)
        self._names: tuple[str, ...] = ()
        self._rule, self._blank = "none", True
        self._coding: Coding = "0/1"

    def _note(self, contents: Contents, names: tuple[str, ...]) -> None:
        self._patterns, self._names = contents.patterns, names
        self._rule, self._blank = contents.rule, False

    @property
    def config(self) -> ArrayConfig:
        """The build that the memory runs on."""
        return self._device.config

    @property
    def threshold_bits(self) -> int:
        return self.config.threshold_bits

    @property
    def rule(self) -> str | None:
        return None if self._rule == "none" else self._rule

    @property
    def names(self) -> tuple[str, ...]:
        return self._names

    @property
    def patterns(self) -> NDArray:
        """The stored patterns, read from the device, in the coding that they were given in."""
        return write_bits(self._device.read_patterns(), self._coding)

    @property
    def thresholds(self) -> NDArray[np.float64]:
        """The paper's T, in [0, 1]. `thresholds[i, j]` is neuron i's threshold for input j.

        Assign a whole array to write them. Values round to the nearest code, and the diagonal,
        which no neuron uses, stays at 0.5.
        """
        thresholds = 0.5 - self._device.read_weights() / (2 * self.config.limit)
        thresholds.flags.writeable = False  # Changing this copy would change nothing.
        return thresholds

    @thresholds.setter
    def thresholds(self, values: ArrayLike) -> None:
        array = as_rows(values, self.neurons, "row")
        if array.shape != (self.neurons, self.neurons):
            raise InputError(
                f"Thresholds must have shape {(self.neurons,) * 2}, not {array.shape}."
            )
        if (wrong := ~((array >= 0) & (array <= 1))).any():
            raise refuse_value(array, wrong, "row", "Thresholds lie from 0 to 1.")
        weights = np.rint((0.5 - array.astype(float)) * (2 * self.config.limit))
        self._blank = False
        self._device.write_weights(weights.astype(np.int32))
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
        require_choice("rule", rule, RULES[1:])
        if self._rule not in ("none", rule):
            raise InputError(
                f"This memory was taught with the {self._rule} rule, and the {rule} rule would "
                f'wipe out what it holds. Pass rule="{self._rule}", or start a new memory.'
            )
        options = training.Options(rule, passes, margin, step, relax_every)
        options.check(self.config, self.neurons)
        seed = require_int("seed", seed, 0, MAX_SEED)
        array = np.atleast_2d(as_rows(patterns, self.neurons, "pattern"))
        if not len(array):
            raise InputError("There are no patterns to store.")
        new, coding = read_bits(array, "pattern", self._coding)
        first, held = len(self._patterns), np.concatenate([self._patterns, new])
        require_room(self.config, self.neurons, self.threshold_bits, len(held))
        all_names = self._names + self._names_for(names, first, len(new))
        checked = strict and rule == "perceptron"
        if checked:
            training.refuse_near_twins(held, all_names)

        with self._undoing_on_error():
            self._device.write_patterns(first, new)
            self._device.hold(len(held), rule)
            report = training.train(self._device, held, first, options, seed)
            if checked:
                training.require_recallable(report)
        self._patterns, self._names, self._rule, self._blank = held, all_names, rule, False
        self._coding = coding
        return report

    def recall(
        self, probes: ArrayLike, *, order: str = "rounds", limit: int | None = None
    ) -> Recall:
        """Update from one probe or a batch until the states settle, for at most `limit` steps.

        The states come back in the probes' shape and coding.
        """
        limit = self._limit(order, limit)
        array = as_rows(probes, self.neurons, "probe")
        bits, coding = read_bits(array, "probe", self._coding)
        result = self._device.recall(bits.reshape(-1, self.neurons), order, limit)
        states = write_bits(result.states, coding, array.dtype)
        if array.ndim == 2:
            return Recall(states, result.settled, result.cycles)
        cycles = None if result.cycles is None else result.cycles.item()
        return Recall(states[0], result.settled.item(), cycles)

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
            require_int("flips", flips, 0, self.neurons),
            require_int("count", count, 1, MAX_TRIALS),
            require_int("seed", seed, 0, MAX_SEED),
            order,
            self._limit(order, limit),
        )

    def save(self, path: FilePath) -> None:
        """Write the thresholds and patterns to `path`, whole or not at all."""
        contents, coding = self._device.snapshot(), self._coding
        saved = SavedMemory(contents=contents, names=self._names, coding=coding, shape=self.shape)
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

    def _limit(self, order: str, limit: int | None) -> int:
        require_choice("order", order, ORDERS)
        if limit is None:
            return training.default_limit(self.neurons, order)
        return require_int("limit", limit, 0, MAX_STEPS)

    def _names_for(self, names: Sequence[str] | None, first: int, count: int) -> tuple[str, ...]:
        if names is None:
            return tuple(f"pattern {slot}" for slot in range(first, first + count))
        given = (names,) if isinstance(names, str) and count == 1 else tuple(map(str, names))
        if len(given) != count:
            raise InputError(f"There are {count} patterns, but {len(given)} names.")
        return given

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
