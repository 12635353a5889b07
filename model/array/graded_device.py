"""The golden model of a graded build of the array, as a device."""

import numpy as np
from numpy.typing import NDArray

from thresyn.model.array import graded, prototypes
from thresyn.model.array.config import ArrayConfig
from thresyn.model.array.device import ArrayModel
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
from thresyn.model.array.speedups import Exact, exact_type


class GradedModel(ArrayModel, GradedDevice):
    def __init__(self, config: ArrayConfig) -> None:
        super().__init__(config)
        if config.prototypes_only:
            self.hold_prototypes(config.inputs, 0)

    def clear(self, size: int) -> None:
        super().clear(size)
        self._levels = np.zeros((self.config.patterns, size), np.int32)

    def write_levels(self, first: int, patterns: Codes) -> None:
        self._levels[first : first + len(patterns)] = patterns

    def read_levels(self) -> Codes:
        return self._levels[: self._count].copy()

    def graded_recall(
        self,
        probes: Codes,
        activation: Activation,
        options: RecallOptions,
        free: Bits | None = None,
    ) -> Recall:
        return graded.recall(self._weights, probes, self.config, activation, options, free)

    def graded_hebb(self, first: int, rate: int, passes: int, literal: bool) -> Training:
        for _ in range(passes):
            for levels in self._levels[first : self._count]:
                graded.hebb(self._weights, levels, self.config, rate, literal)
        return Training(converged=False, passes=passes)

    def hold_prototypes(self, inputs: int, count: int) -> None:
        if self._rule != "prototype" or self._prototypes.shape[1] != inputs:
            exact = exact_type(inputs * self.config.max_code**2)
            self._prototypes: Exact = np.zeros((self.config.neurons, inputs), exact)
            self._labels = np.zeros(self.config.neurons, np.int64)
        self.hold(0, "prototype")
        self._committed = count

    def write_prototypes(self, first: int, levels: Codes, labels: NDArray) -> None:
        rows = slice(first, first + len(levels))
        self._prototypes[rows], self._labels[rows] = levels, labels

    def read_prototypes(self) -> Prototypes:
        count = self._committed
        return Prototypes(self._prototypes[:count].astype(np.int32), self._labels[:count].copy())

    def match(self, probes: Codes, free: Bits | None = None) -> Match:
        known = None if free is None else np.broadcast_to(~free, probes.shape)
        held = self._prototypes[: self._committed]
        winners, distances = prototypes.nearest(
            held, probes.astype(held.dtype), known, self.config.max_code
        )
        return Match(winners, distances, self._labels[winners])

    def teach(self, samples: Codes, labels: NDArray, rate: int, capacity: int) -> Teaching:
        rows, mistakes = self._prototypes[: max(capacity, self._committed)], 0
        for v, label in zip(samples.astype(rows.dtype), labels.tolist(), strict=True):
            self._committed, right = prototypes.teach(
                rows, self._labels, self._committed, v, label, rate, self.config
            )
            mistakes += not right
        return Teaching(mistakes)


def array_model(config: ArrayConfig) -> ArrayModel:
    return (GradedModel if config.graded else ArrayModel)(config)
