"""What the array's units ask of its lanes, and when each stage of the lanes acts on it.

A beat names one column of thresholds in each bank. The lanes work through it in `folds` rows, one
a cycle: in fold f, lane l serves neuron f * lanes + l.
"""

import itertools
from dataclasses import dataclass
from enum import Enum
from typing import Any

from amaranth.hdl import signed
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import Out

from thresyn.hdl.array.lanes.thresholds import keeps_copies
from thresyn.hdl.lib.picker import pick_latency
from thresyn.hdl.lib.pipeline import LOOKUP_LATENCY
from thresyn.model.array.config import ArrayConfig
from thresyn.model.commands import WORD_BITS

BIT_IN_WORD = (WORD_BITS - 1).bit_length()

SHIFT_LATENCY = 2
"""Cycles from `shift` to the cycle in which `shift_in` is taken and `shift_out` is still there."""


class Mode(Enum):
    """What a beat does to its columns. It may change only while the lanes are idle."""

    FLIP = 0
    """The input has just flipped: add its weights with its new sign, twice unless `half`."""
    SUM = 1
    """Add the weights with the input's sign. The four modes after it first change them."""
    BLANK = 2
    LEARN = 3
    """Move each weight towards the product of its two states, as the `rule` says."""
    LOWER = 4
    """Subtract one from each weight that is not negative. With RAISE after it, that relaxes."""
    RAISE = 5
    """Add one to each weight that is negative."""
    READ = 6
    """Load a row into the lanes, to be shifted out."""
    WRITE = 7
    """Store the row that has been shifted in."""
    LEVEL = 8
    """Add the beat's level plus the weight, or the size of that. Graded builds only, from here."""
    NUDGE = 9
    """Add the beat's level to the weight of the beat's neuron."""
    ERASE = 10
    """Zero the weight of the beat's neuron."""


STORING = (Mode.WRITE, Mode.NUDGE, Mode.ERASE)
RELAXING = (Mode.LOWER, Mode.RAISE)
WRITING = (Mode.BLANK, Mode.LEARN, *RELAXING, *STORING)


def rule_layout(config: ArrayConfig) -> data.StructLayout:
    """A learning rule, as the lanes see it.

    A synapse's increment depends on whether none, one or both of its neurons are in error. It is
    zero unless (i + j + `offset`) & `sparse` is.
    """
    places = range(config.max_spacing)
    increments = data.ArrayLayout(config.threshold_bits - 1, 3)
    return data.StructLayout({"increments": increments, "sparse": places, "offset": places})


class Bias(Enum):
    """What a beat with no active bank adds to each sum. See `ErrorFinder`."""

    NONE = 0
    TIE = 1
    """One code off one of the two states' sums, so that zero counts as it should."""
    WHOLE = 2
    """max_code + 1, against the state."""
    REST = 3
    """The margin's bits below that, against the state."""


def beat_flags(config: ArrayConfig) -> dict[str, Any]:
    """`restart` zeroes the sums, `test` reads errors from their signs, and `undo` negates.
    `look` looks up the errors of the beat's columns, which must lie in one word.

    A graded beat is `aimed` at a neuron other than its column's own. For `peek` and `search`, see
    `Searcher`.
    """
    graded = {
        "aimed": 1,
        "neuron": range(config.neurons),
        "level": signed(config.threshold_bits),
        "absolute": 1,
        "negate": 1,
        "peek": 1,
        "search": 1,
    }
    flags = {"restart": 1, "test": 1, "bias": Bias, "undo": 1, "half": 1, "look": 1}
    return flags | ({"graded": data.StructLayout(graded)} if config.graded else {})


def column_shape(config: ArrayConfig) -> range:
    """Wide enough for the padding of a probe's last word as well as for every input."""
    return range(max(config.inputs, config.state_words * WORD_BITS))


def beat_layout(config: ArrayConfig) -> data.StructLayout:
    bank = data.StructLayout({"active": 1, "column": column_shape(config)})
    return data.StructLayout(
        {"banks": data.ArrayLayout(bank, config.columns), **beat_flags(config)}
    )


def lane_request(config: ArrayConfig) -> wiring.Signature:
    """What a unit asks of the lanes. Without a `claim`, it may have no valid beat."""
    beat = stream.Signature(beat_layout(config))
    return wiring.Signature({"claim": Out(1), "beat": Out(beat), "mode": Out(Mode)})


@dataclass(frozen=True)
class Stages:
    """The cycle, counted from a row's issue, in which each of its values is in its register."""

    config: ArrayConfig

    @property
    def relay(self) -> int:
        """Among many groups, control is registered before it sets out, since the way takes a cycle.

        That of prototypes comes straight from the rows' own registers.
        """
        return keeps_copies(self.config) and not self.config.prototypes_only

    @property
    def lead(self) -> int:
        """The stages by which control is worked out before the lanes use it."""
        return 1 + self.relay

    @property
    def address(self) -> int:
        """Late enough for the input's state and error to be looked up by the time they are used."""
        return self.lead + max(0, LOOKUP_LATENCY - self.config.read_latency)

    @property
    def stored(self) -> int:
        return self.address + self.config.read_latency

    @property
    def weight(self) -> int:
        return self.stored + 1

    @property
    def learned(self) -> int:
        """A build that holds only prototypes has no update unit in its lanes."""
        return self.weight + (not self.config.prototypes_only)

    @property
    def total(self) -> int:
        """A graded synapse takes a stage to add the input's level."""
        return self.learned + self.config.graded

    @property
    def addend(self) -> int:
        """After one stage for the synapses, and one for each level of adding up the banks."""
        return self.total + 1 + (self.config.columns - 1).bit_length()

    @property
    def sum(self) -> int:
        return self.addend + 1

    @property
    def picked(self) -> int:
        """With only prototypes: one lane's weight has reached the update unit that all share."""
        return self.weight + pick_latency(self.config.lanes)

    @property
    def beat_cycles(self) -> int:
        """A cycle for each fold. With a single port, a beat may need more, so that one neuron's
        weight is never written just as its next is read.
        """
        distance = self.picked + 2 - self.address
        cycles = itertools.count(self.config.folds)
        return next(each for each in cycles if distance % each or not self.config.single_port)
