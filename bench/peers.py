"""Other people's Hopfield networks, as functions that learn patterns and return a recall.

Two of the libraries are under the GPL, so they are dependencies of the benchmarks only.
Patterns and probes are +-1.
"""

from collections.abc import Callable

import hopfieldkit
import hopfieldnetwork
import numpy as np
from numpy.typing import NDArray

Recall = Callable[[NDArray], NDArray]


def with_hopfieldkit(patterns: NDArray) -> Recall:
    net = hopfieldkit.PerceptronHopfieldNetwork(patterns.shape[1], kappa=1).fit(patterns, seed=0)
    return lambda probe: net.recall(probe, seed=0)


def with_hopfieldnetwork(patterns: NDArray) -> Recall:
    net = hopfieldnetwork.HopfieldNetwork(N=patterns.shape[1])
    net.train_pattern(patterns.T)

    def recall(probe: NDArray) -> NDArray:
        net.set_initial_neurons_state(probe.copy())
        net.update_neurons(0, "sync", run_max=True)
        return net.S

    return recall


def with_batched_numpy(patterns: NDArray) -> Recall:
    """Hebbian weights in float32, and synchronous updates of the probes that are still moving."""
    weights = (patterns.T @ patterns).astype(np.float32)
    np.fill_diagonal(weights, 0)

    def recall(probes: NDArray) -> NDArray:
        states, moving = probes.astype(np.float32), np.arange(len(probes))
        for _ in range(20):
            old = states[moving]
            states[moving] = new = np.copysign(np.float32(1), old @ weights)
            if not (moving := moving[(new != old).any(axis=1)]).size:
                break
        return states

    return recall
