"""What is measured on one network. Each is taught once, with its loads in rising order."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from thresyn.experiments.network import RandomNetwork
from thresyn.memory.endings import endings
from thresyn.memory.rules import LearningOptions
from thresyn.reproduce.paper.plan import NOISY_PROBES, RANDOM_PROBES, STATES_SHOWN, Plan


def learned(network: RandomNetwork, order: str, *, inverted: bool = False) -> int:
    """How many patterns come back exactly from a copy with one bit flipped.

    Being stable is not enough: in a blank network every sum ties, so every state is.
    """
    patterns = network.patterns ^ inverted
    probes = patterns.copy()
    probes[np.arange(len(probes)), network.random_neurons(len(probes))] ^= True
    # No recall settles in an unstable pattern, and those that leave one are the slowest.
    stable = network.recall(patterns, order, limit=0).settled
    result = network.recall(probes[stable], order)
    return int((result.settled & (result.states == patterns[stable]).all(axis=1)).sum())


def learning_curve(
    loads: Sequence[int], rule: LearningOptions, order: str, network: RandomNetwork
) -> list[int]:
    counts = []
    for load in loads:
        network.teach(load, rule)
        counts.append(learned(network, order))
    return counts


def inverses(plan: Plan, network: RandomNetwork) -> tuple[int, int]:
    """The patterns learned at full load, and the inverses learned."""
    network.teach(plan.full_load, plan.rule)
    return learned(network, plan.order), learned(network, plan.order, inverted=True)


def wrong_bits(plan: Plan, load: int, network: RandomNetwork) -> NDArray[np.int64]:
    """For each pattern, how far a recall that starts in it ends from it."""
    network.teach(load, plan.rule)
    return (network.recall(network.patterns, plan.order).states != network.patterns).sum(axis=1)


@dataclass(frozen=True)
class Census:
    """Where random probes ended. A state and its inverse count as one."""

    learned: NDArray[np.int64]
    """Probes for each pattern taught, most first."""
    extraneous: NDArray[np.int64]
    """Probes for each of the commonest other states, most first."""
    rarer: int
    """Probes for all the remaining extraneous states."""
    unsettled: int


def census(plan: Plan, load: int, network: RandomNetwork) -> Census:
    network.teach(load, plan.rule)
    result = network.recall(network.random_states(RANDOM_PROBES), plan.order)
    ends = endings(result, network.patterns)
    kinds, slots = ends.ending, ends.pattern
    others = result.states[kinds == "extraneous"]
    counts = np.sort(np.unique(others ^ others[:, :1], axis=0, return_counts=True)[1])[::-1]
    shown = max(STATES_SHOWN - load, load)
    return Census(
        learned=np.sort(np.bincount(slots[slots >= 0], minlength=load))[::-1],
        extraneous=np.pad(counts, (0, shown))[:shown],
        rarer=int(counts[shown:].sum()),
        unsettled=int((kinds == "unsettled").sum()),
    )


def basins(plan: Plan, network: RandomNetwork) -> NDArray[np.float64]:
    """The share of noisy patterns recalled exactly, for each load and distance."""
    shares = np.empty((len(plan.basin_loads), len(plan.distances)))
    for row, load in enumerate(plan.basin_loads):
        network.teach(load, plan.rule)
        for column, distance in enumerate(plan.distances):
            tally, probes = network.trials(distance, NOISY_PROBES, plan.order)
            shares[row, column] = tally.recalled.sum() / probes
    return shares
