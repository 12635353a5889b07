"""The generator parameters of the array, and every width that follows from them."""

import math
from dataclasses import dataclass
from typing import ClassVar, Self

from thresyn.common.errors import InputError, require_int
from thresyn.model.array import commands as c
from thresyn.model.commands import WORD_BITS, Command, words_for
from thresyn.model.config import EngineConfig

MAX_NEURONS = 4096
MAX_PATTERNS = 4096
MAX_LANES = 1024
LABEL_BITS = 16
WORKING_SLOTS = 2
"""Slots of levels before the patterns': the states, and the targets or changes being worked out."""
TEACHING_WORDS = 240
"""A command that teaches prototypes takes as many samples as fit in this."""
SPACINGS = (1, 2, 4, 8, 16, 32, 64)


def spacing_for(size: int, threshold_bits: int) -> int:
    """An update of the perceptron rule touches one synapse in this many.

    From 8 bits up, plain updates learn best. Below, it is the widest k with 3 k max_code <= size.
    Both were found by experiment.
    """
    widest = size // (3 * (2 ** (threshold_bits - 1) - 1)) if threshold_bits < 8 else 1
    return max((k for k in SPACINGS if k <= widest), default=1)


@dataclass(frozen=True, kw_only=True)
class ArrayConfig(EngineConfig):
    """One build of the array. Results depend only on `threshold_bits` and the size in use."""

    engine: ClassVar[str] = "array"

    neurons: int
    threshold_bits: int = 8
    lanes: int = 0
    """Neuron i is served by lane i mod `lanes`. 0 means one lane for each neuron."""
    inputs: int = 0
    """Thresholds for each neuron. 0 means as many as there are neurons."""
    columns: int = 1
    """Inputs broadcast in one cycle, each from a bank of RAM of its own: 1, 2 or 4."""
    patterns: int = 64
    """Patterns held on chip."""
    read_latency: int = 1
    """Cycles from an address to its thresholds. Each one above 1 is a register after the RAM."""
    single_port: bool = False
    """Never read and write thresholds in the same cycle, as iCE40 SPRAM requires."""
    sums_in_ram: int = 0
    """Lanes whose waiting sums are in RAM, not in registers. Needs three neurons a lane."""
    trials: bool = False
    """Include the engine that runs recall trials on chip."""
    graded: bool = False
    """Include graded states and prototypes. Needs one column a cycle."""
    prototypes_only: bool = False
    """Leave out all but the prototypes, so that lanes need no update unit. Implies `graded`."""
    temperature: bool = False
    """Include recall at a temperature."""

    def __post_init__(self) -> None:
        neurons = require_int("neurons", self.neurons, 2, MAX_NEURONS)
        most_lanes = min(neurons, MAX_LANES)
        for name, value, low, high in (
            ("neurons", neurons, 2, MAX_NEURONS),
            ("threshold_bits", self.threshold_bits, 2, 16),
            ("lanes", self.lanes or most_lanes, 1, most_lanes),
            ("inputs", self.inputs or neurons, 2, MAX_NEURONS),
            ("columns", self.columns, 1, 4),
            ("patterns", self.patterns, 1, MAX_PATTERNS),
            ("read_latency", self.read_latency, 1, 4),
        ):
            object.__setattr__(self, name, require_int(name, value, low, high))
        require_int("sums_in_ram", self.sums_in_ram, 0, self.lanes)
        if self.prototypes_only:
            object.__setattr__(self, "graded", True)
            for name in ("trials", "temperature"):
                if getattr(self, name):
                    raise InputError(
                        f"A build with prototypes_only has no {name}. Set {name}=false."
                    )
        if self.graded and self.columns > 1:
            raise InputError("A graded build needs columns=1.")
        if self.graded and self.single_port and not self.prototypes_only:
            raise InputError("A graded build needs single_port=false, unless prototypes_only.")
        if self.columns == 3:
            raise InputError("columns must be 1, 2 or 4, not 3.")
        if self.sums_in_ram and self.folds < 3:
            raise InputError(
                f"sums_in_ram needs at least 3 neurons a lane, and {self.neurons} neurons on "
                f"{self.lanes} lanes have {self.folds}. Use fewer lanes."
            )

    def changed(self, **values: int) -> Self:
        """Fields that are not named follow those that are, as far as they must."""
        if neurons := values.get("neurons"):
            inputs = 0 if self.inputs == self.neurons else self.inputs
            values = {"inputs": inputs, "lanes": min(self.lanes, max(neurons, 1))} | values
        lanes = values.get("lanes") or self.lanes
        folds = -(-values.get("neurons", self.neurons) // lanes)
        in_ram = min(self.sums_in_ram, lanes) if folds >= 3 else 0
        return super().changed(**{"sums_in_ram": in_ram} | values)

    @property
    def commands(self) -> tuple[Command, ...]:
        if self.prototypes_only:
            return (c.STATUS, *c.PROTOTYPE_COMMANDS)
        return (
            (c.STATUS, *c.BINARY_COMMANDS)
            + (c.TRIALS, c.HIDING_TRIALS) * self.trials
            + (c.SAMPLE,) * self.temperature
            + (c.FINE_PERCEPTRON,) * (self.max_spacing > 1)
            + (c.LEVEL_COMMANDS + c.PROTOTYPE_COMMANDS) * self.graded
        )

    @property
    def rules(self) -> tuple[str, ...]:
        """What the build's contents can have been taught with."""
        if self.prototypes_only:
            return ("prototype",)
        return c.RULES if self.graded else c.BINARY_RULES

    @property
    def max_code(self) -> int:
        """The largest weight. Weights from -max_code to max_code stand for T from 1 to 0."""
        return 2 ** (self.threshold_bits - 1) - 1

    @property
    def max_size(self) -> int:
        """The largest fully connected memory."""
        return min(self.neurons, self.inputs)

    @property
    def folds(self) -> int:
        """Neurons a lane, and so cycles a column."""
        return -(-self.neurons // self.lanes)

    @property
    def max_sum(self) -> int:
        return (self.max_size - 1) * self.max_code

    @property
    def max_margin(self) -> int:
        """At least max_code * sqrt(N), which is twice the margin that training starts from.

        At a temperature the noise is a margin too, and must be able to outweigh any sum.
        """
        training = math.ceil(self.max_code * math.sqrt(self.max_size))
        return 2 ** max(training, (self.max_sum + 1) * self.temperature).bit_length() - 1

    @property
    def max_spacing(self) -> int:
        return 1 if self.prototypes_only else spacing_for(self.max_size, self.threshold_bits)

    @property
    def sum_bits(self) -> int:
        """Room for a sum with the margin taken off it, and for a whole row of distances."""
        distance = 2 * self.max_code * (self.inputs + 1) if self.graded else 0
        return max(self.max_sum + self.max_margin + 1, distance).bit_length() + 1

    @property
    def slot_levels(self) -> int:
        """The room for one graded pattern, in levels: a power of two."""
        return 2 ** (self.inputs - 1).bit_length()

    @property
    def state_words(self) -> int:
        return words_for(self.max_size, 1)

    @property
    def bank_columns(self) -> int:
        return -(-self.inputs // self.columns)

    @property
    def bank_depth(self) -> int:
        return self.bank_columns * self.folds

    @property
    def slot_words(self) -> int:
        """The room for one pattern: a power of two, so that addresses need no multiplier."""
        return 2 ** (self.state_words - 1).bit_length()

    @property
    def perceptron_increment(self) -> int:
        return 2 ** max(0, self.threshold_bits - 8)

    @property
    def perceptron_double_increment(self) -> int:
        """The increment when both ends of a synapse are in error. Two bits have no room for two."""
        return min(2 * self.perceptron_increment, self.max_code)

    @property
    def longest_transfer(self) -> int:
        framing = 5  # More than any header and its parameters, or any report and trailer.
        longest = framing + words_for(max(self.neurons, self.inputs), self.threshold_bits)
        if c.GRADED_COMPLETE in self.commands:
            longest += self.state_words
        return max(longest, TEACHING_WORDS) if self.graded else longest

    @property
    def memories(self) -> list[tuple[int, ...]]:
        bank = self.lanes * self.threshold_bits, self.bank_depth, self.single_port
        memories: list[tuple[int, ...]] = [bank] * self.columns
        if not self.prototypes_only:
            memories.append((WORD_BITS, self.patterns * self.slot_words))
        if self.sums_in_ram:
            memories.append((self.sums_in_ram * self.sum_bits, self.folds - 1))
        if self.graded:
            levels = (WORKING_SLOTS + self.patterns) * self.slot_levels
            memories.append((self.threshold_bits, levels))
            memories.append((LABEL_BITS, self.neurons))
        if self.temperature:
            memories.append((16, 1024))  # The table of logarithms.
        return memories

    @property
    def multipliers(self) -> list[tuple[int, int]]:
        """The lanes have none. They share one each for the gain, the rate and the temperature."""
        graded = [(self.sum_bits - 1, 16), (self.threshold_bits - 1, self.threshold_bits + 1)]
        return graded * self.graded + [(18, 16)] * self.temperature
