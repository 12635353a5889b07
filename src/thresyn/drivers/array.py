"""The array's gateware, as a device."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from thresyn.drivers.base import Channel, Driver
from thresyn.model.array import commands as c
from thresyn.model.array.config import ArrayConfig
from thresyn.model.array.interface import (
    ArrayDevice,
    Bits,
    Codes,
    Counts,
    Recall,
    RecallOptions,
    Status,
    Tally,
    Training,
)
from thresyn.model.commands import Command, Words, pack_values, unpack_values, words_for


def with_mask(free: Bits, probes: NDArray, bits: int) -> Words:
    """For each probe, the words of its mask, and then its own."""
    masks = pack_values(np.broadcast_to(free, probes.shape), 1)
    return np.hstack([masks, pack_values(probes, bits)])


class ArrayDriver(Driver, ArrayDevice):
    def __init__(self, config: ArrayConfig, channel: Channel) -> None:
        super().__init__(config, channel)
        self.config = config
        self._size = self.status().size

    def status(self) -> Status:
        report = self._report()
        return Status(report["size"], report["count"], c.RULES[report["rule"]])

    def clear(self, size: int) -> None:
        self.call(c.CLEAR, size=size)
        self._size = size

    def write_weights(self, weights: Codes) -> None:
        columns = pack_values(weights.T, self.config.threshold_bits)
        self.call(c.WRITE_COLUMN, columns, column=np.arange(self._size))

    def read_weights(self) -> Codes:
        size, bits = self._size, self.config.threshold_bits
        replies = self.call(c.READ_COLUMN, column=np.arange(size), returns=words_for(size, bits))
        return unpack_values(replies.data, size, bits).T

    def write_patterns(self, first: int, patterns: Bits) -> None:
        self.call(c.WRITE_PATTERN, pack_values(patterns, 1), slot=first + np.arange(len(patterns)))

    def hold(self, count: int, rule: str) -> None:
        if rule == "custom":
            self.require_version(2, "A rule that learns on the host")
        self.call(c.HOLD, count=count, rule=c.RULES.index(rule))

    def read_patterns(self) -> Bits:
        slots = np.arange(self.status().count)
        replies = self.call(c.READ_PATTERN, slot=slots, returns=words_for(self._size, 1))
        return unpack_values(replies.data, self._size, 1)

    def recall(self, probes: Bits, options: RecallOptions, free: Bits | None = None) -> Recall:
        if free is None:
            return self._update(c.RECALL, pack_values(probes, 1), **options.fields)
        words = with_mask(free, probes & ~free, 1)
        return self._update(c.COMPLETE, words, **options.fields)

    def sample(
        self, probes: Bits, free: Bits, temperature: int, sweeps: int, seeds: Counts
    ) -> Recall:
        words = with_mask(free, probes, 1)
        return self._update(c.SAMPLE, words, temperature=temperature, sweeps=sweeps, seed=seeds)

    def learn(self, rule: Command, **fields: Any) -> Training:
        reply = self.call(rule, **fields)
        converged, passes = reply.flag.item(), fields.get("passes", 0)
        # Only a clean pass ends learning early.
        if converged and passes > 1:
            passes = self._report()["steps"]
        return Training(converged, passes, reply.cycles.item())

    def trials(
        self,
        flips: int,
        count: int,
        seed: int,
        options: RecallOptions,
        *,
        hide: bool = False,
        slots: Counts | None = None,
    ) -> Tally:
        if slots is None:
            slots = np.arange(self.status().count if self._held is None else self._held)
        replies = self.call(
            c.HIDING_TRIALS if hide else c.TRIALS,
            slot=slots,
            seed=(seed + np.arange(len(slots)) * (count * c.TRIAL_STRIDE % 2**32)) % 2**32,
            flips=flips,
            count=count,
            **options.fields,
        )
        return Tally(**replies.report, cycles=int(replies.cycles.sum()))

    def _update(self, command: Command, words: Words, bits: int = 1, **fields: Any) -> Recall:
        """Run a command that returns the states, of `bits` each, and whether they settled."""
        replies = self.call(command, words, returns=words_for(self._size, bits), **fields)
        return Recall(unpack_values(replies.data, self._size, bits), replies.flag, replies.cycles)

    def _report(self) -> dict[str, int]:
        return {name: value.item() for name, value in self.call(c.STATUS).report.items()}
