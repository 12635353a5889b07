"""Brings features of any unit into the range of a fixed-point format."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

TAIL = 0.01
"""The share of values at each end that cannot widen a feature's spread."""
WIDENING = 20
"""A batch widens a scaling by at most this, times its share of all the samples so far. One wild
sample then cannot squeeze the others together."""


@dataclass(frozen=True)
class Scaling:
    """Maps each feature's mean to 0, and two standard deviations to 1."""

    centre: Floats
    spread: Floats
    """Infinite for a feature that never varied, which is then ignored."""

    @classmethod
    def of(cls, features: Floats) -> Scaling:
        centre, spread = np.array([_centre_and_spread(column) for column in features.T]).T
        return cls(centre, spread)

    @classmethod
    def of_targets(cls, targets: Floats, limit: float) -> Scaling:
        """Maps one standard deviation to 1, or less if that would take any target past `limit`."""
        unit = np.abs(targets).max(axis=0).clip(np.finfo(float).tiny)
        small = targets / unit  # Keeps the squares from overflowing.
        mean = small.mean(axis=0)
        spread = np.maximum(small.std(axis=0), np.abs(small - mean).max(axis=0) / limit) * unit
        return cls(mean * unit, np.where(spread > 0, spread, np.inf))

    @classmethod
    def checked(cls, centre: NDArray, spread: NDArray) -> Scaling:
        """From a file."""
        if centre.ndim != 1 or centre.shape != spread.shape:
            raise ValueError("its scaling has the wrong shape")
        if not np.isfinite(centre).all() or not (spread > 0).all():
            raise ValueError("its scaling is out of range")
        return cls(centre.astype(np.float64), spread.astype(np.float64))

    @classmethod
    def of_range(cls, features: Floats, labels: NDArray) -> Scaling:
        """Maps each feature's range to -1 and 1 instead, taking in even the rarest class."""
        ranges = np.array([_range(features[labels == label]) for label in np.unique(labels)])
        return cls._between(ranges[:, 0].min(axis=0), ranges[:, 1].max(axis=0))

    @classmethod
    def _between(cls, low: Floats, high: Floats) -> Scaling:
        half = high / 2 - low / 2
        return cls(low + half, np.where(half > 0, half, np.inf))

    def widened(self, other: Scaling, most: float) -> Scaling:
        """Takes in `other`'s range too, but moves each end by at most `most` spreads."""
        (low, high), (lower, higher) = (s.undo(np.array([[-1.0], [1.0]])) for s in (self, other))
        reach = most * self.spread
        return self._between(lower.clip(low - reach, low), higher.clip(high, high + reach))

    def pooled(self, other: Scaling, share: float, deviations: float) -> Scaling:
        """That of both sets of samples, if a spread is so many standard `deviations`.

        `share` of the samples are the `other`'s.
        """
        apart = other.centre - self.centre
        within = np.hypot(self.units * np.sqrt(1 - share), other.units * np.sqrt(share))
        spread = np.hypot(within, deviations * np.sqrt(share * (1 - share)) * apart)
        return Scaling(self.centre + share * apart, np.where(spread > 0, spread, np.inf))

    def stretched(self, features: Floats, limit: float, seen: int) -> Scaling:
        """With wider spreads for the `features` that it would take past `limit`, or ignore.

        It was made from `seen` samples.
        """
        distances = np.abs(features - self.centre)
        reach, beyond = distances.max(axis=0), (distances / limit > self.spread).sum(axis=0)
        wider = np.clip(reach / limit, self.spread, self.spread * (1 + WIDENING * beyond / seen))
        woken = np.isinf(self.spread) & (reach > 1e-6 * np.abs(self.centre))
        return Scaling(self.centre, np.where(woken, reach, wider))

    @property
    def units(self) -> Floats:
        """What 1 stands for, which is nothing in a feature that never varied."""
        return np.where(np.isinf(self.spread), 0, self.spread)

    def departures(self, features: Floats) -> Floats:
        """How far each sample is from the features that never varied, which `apply` ignores.

        These have no range to measure by. So any change counts as a whole range, and as more where
        it is larger than the value itself, or than 1 if that was 0.
        """
        constant = np.isinf(self.spread)
        values, usual = features[:, constant], self.centre[constant]
        change = np.abs(values - usual) / np.where(usual == 0, 1, np.abs(usual))
        return np.where(change > 1e-6, change.clip(1), 0).sum(axis=1)

    def undo(self, scaled: Floats) -> Floats:
        return self.centre + scaled * self.units

    def apply(self, features: Floats) -> Floats:
        # An overflow is far out of range, where the format's largest code takes its place.
        with np.errstate(over="ignore"):
            return features / self.spread - self.centre / self.spread


def _range(values: Floats) -> tuple[Floats, Floats]:
    # Left in, one wild reading would squeeze all the others into a single code.
    low = np.quantile(values, TAIL, axis=0, method="higher")
    high = np.quantile(values, 1 - TAIL, axis=0, method="lower")
    varies = low < high
    return np.where(varies, low, values.min(axis=0)), np.where(varies, high, values.max(axis=0))


def _centre_and_spread(values: Floats) -> tuple[float, float]:
    low, high = _range(values)
    if low == high:
        return float(low), np.inf
    values = values.clip(low, high)
    unit = np.abs(values).max()  # Keeps the squares from overflowing.
    return (values / unit).mean() * unit, (values / unit).std() * unit * 2
