"""A graded build's gateware, as a device."""

import numpy as np
from numpy.typing import NDArray

from thresyn.drivers.array import ArrayDriver, with_mask
from thresyn.drivers.base import Channel
from thresyn.model.array import commands as c
from thresyn.model.array.config import ArrayConfig
from thresyn.model.array.interface import (
    Activation,
    Bits,
    Codes,
    GradedDevice,
    Match,
    Prototypes,
    Recall,
    RecallOptions,
    Teaching,
    Training,
)
from thresyn.model.commands import Words, pack_values, unpack_values, words_for


class GradedDriver(ArrayDriver, GradedDevice):
    def write_levels(self, first: int, patterns: Codes) -> None:
        self.call(c.WRITE_LEVELS, self._pack(patterns), slot=first + np.arange(len(patterns)))

    def read_levels(self) -> Codes:
        slots, bits = np.arange(self.status().count), self.config.threshold_bits
        replies = self.call(c.READ_LEVELS, slot=slots, returns=words_for(self._size, bits))
        return unpack_values(replies.data, self._size, bits)

    def graded_recall(
        self,
        probes: Codes,
        activation: Activation,
        options: RecallOptions,
        free: Bits | None = None,
    ) -> Recall:
        bits, fields = self.config.threshold_bits, vars(activation) | options.fields
        if free is None:
            return self._update(c.GRADED_RECALL, self._pack(probes), bits, **fields)
        words = with_mask(free, np.where(free, 0, probes), bits)
        return self._update(c.GRADED_COMPLETE, words, bits, **fields)

    def graded_hebb(self, first: int, rate: int, passes: int, literal: bool) -> Training:
        reply = self.call(c.GRADED_HEBB, first=first, rate=rate, passes=passes, literal=literal)
        return Training(reply.flag.item(), passes, reply.cycles.item())

    def hold_prototypes(self, inputs: int, count: int) -> None:
        self.call(c.HOLD_PROTOTYPES, inputs=inputs, count=count)

    def write_prototypes(self, first: int, levels: Codes, labels: NDArray) -> None:
        neurons = first + np.arange(len(levels))
        self.call(c.WRITE_PROTOTYPE, self._pack(levels), neuron=neurons, label=labels)

    def read_prototypes(self) -> Prototypes:
        held, bits = self.call(c.PROTOTYPES).report, self.config.threshold_bits
        inputs, neurons = held["inputs"].item(), np.arange(held["count"].item())
        replies = self.call(c.READ_PROTOTYPE, neuron=neurons, returns=words_for(inputs, bits))
        return Prototypes(unpack_values(replies.data, inputs, bits), replies.report["label"])

    def match(self, probes: Codes, free: Bits | None = None) -> Match:
        if free is None:
            replies = self.call(c.MATCH, self._pack(probes))
        else:
            unknown = -self.config.max_code - 1
            replies = self.call(c.MATCH_KNOWN, self._pack(np.where(free, unknown, probes)))
        return Match(**replies.report, cycles=replies.cycles)

    def teach(self, samples: Codes, labels: NDArray, rate: int, capacity: int) -> Teaching:
        words = np.column_stack([labels.astype(np.uint32), self._pack(samples)])
        group = (self.config.longest_transfer - 2) // words.shape[1]
        mistakes = cycles = 0
        for start in range(0, len(words), group):
            part = words[start : start + group]
            data = part.reshape(1, -1)
            reply = self.call(c.TEACH, data, samples=len(part), rate=rate, capacity=capacity)
            mistakes, cycles = mistakes + self._report()["steps"], cycles + reply.cycles.item()
        return Teaching(mistakes, cycles)

    def _pack(self, levels: Codes) -> Words:
        return pack_values(levels, self.config.threshold_bits)


def array_driver(config: ArrayConfig, channel: Channel) -> ArrayDriver:
    return (GradedDriver if config.graded else ArrayDriver)(config, channel)
