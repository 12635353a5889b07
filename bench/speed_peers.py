"""The golden model beside other people's networks, on one core."""

import warnings
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import peers
from sklearn.datasets import load_digits
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from timing import per_second, seconds, shown
from workloads import Table, workload

from thresyn import BackpropClassifier, Memory

Learner = Callable[[np.ndarray], peers.Recall]

TURNS = 9


def _thresyn(patterns: np.ndarray) -> peers.Recall:
    memory = Memory(patterns.shape[1])
    memory.store(patterns)
    return lambda probes: memory.recall(probes).states


SINGLY: dict[str, Learner] = {
    "hopfieldkit, perceptron rule": peers.with_hopfieldkit,
    "hopfieldnetwork, Hebbian": peers.with_hopfieldnetwork,
    "thresyn's model, one probe a call": _thresyn,
}
BATCHED: dict[str, Learner] = {
    "numpy float32, Hebbian, batches of 4,096": peers.with_batched_numpy,
    "thresyn's model, batches of 4,096": _thresyn,
}


def _race(actions: Sequence[Callable[[], object]], items: int = 1) -> list[str]:
    """Each action's best time for one item. They take turns, so that all meet the same load."""
    turns = [[seconds(action, 1) for action in actions] for _ in range(TURNS)]
    return [shown(best / items) for best in np.min(turns, axis=0)]


def _one_at_a_time(recall: peers.Recall, probes: np.ndarray) -> None:
    for probe in probes:
        recall(probe)


def recall_and_learning(seed: int) -> Table:
    columns = [["On one core", *SINGLY, *BATCHED]]
    for size, held in ((100, 10), (256, 20)):
        patterns, batch, _ = (2 * bits - 1 for bits in workload(seed, size, held, 4096))
        few = batch[:300]
        singly = [partial(_one_at_a_time, learn(patterns), few) for learn in SINGLY.values()]
        batched = [partial(learn(patterns), batch) for learn in BATCHED.values()]
        times = _race(singly, len(few)) + _race(batched, len(batch))
        columns.append([f"Recall, N={size}, {held} patterns", *times])
    storing = _race([partial(learn, patterns) for learn in SINGLY.values()])
    columns.append([f"Storing those {held}", *storing, *[""] * len(BATCHED)])
    return [list(row) for row in zip(*columns, strict=True)]


def training(seed: int) -> Table:
    features, labels = load_digits(return_X_y=True)
    mlp = partial(MLPClassifier, (32,), "logistic", learning_rate_init=0.01, random_state=seed)
    table = [["On one core", "Samples a second"]]
    for name, classifier in {
        "scikit-learn, one sample at a time": mlp(batch_size=1, max_iter=3),
        "scikit-learn, batches of 200": mlp(batch_size=200, max_iter=100),
        "thresyn's model, one sample at a time": BackpropClassifier(passes=10, random_state=seed),
    }.items():
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            took = seconds(partial(classifier.fit, features / features.max(), labels), 3)
        table.append([name, per_second(took / (classifier.n_iter_ * len(labels)))])
    return table
