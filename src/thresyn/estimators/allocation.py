"""Sharing out the neurons, so that every class has a prototype however full the array is.

The array commits a free neuron to any wrong answer. So the host frees neurons where there are too
few, and shows first the samples that are to have them.
"""

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics.pairwise import manhattan_distances

from thresyn.model.array.interface import Codes, Prototypes


def claims(held: Prototypes, samples: Codes, labels: NDArray, share: int) -> list[int]:
    """The samples that should get a neuron: the first of each class that has none, and then those
    that would be answered wrongly, while their class has fewer than `share`.
    """
    counts = np.bincount(held.labels, minlength=labels.max() + 1)
    classes, firsts = np.unique(labels, return_index=True)
    chosen = sorted(firsts[counts[classes] == 0].tolist())
    counts[labels[chosen]] = 1
    short = np.flatnonzero(counts[labels] < share)
    if not len(short):
        return chosen
    prototypes = Prototypes(
        np.vstack([held.levels, samples[chosen]]), np.append(held.labels, labels[chosen])
    )
    apart = manhattan_distances(samples[short], prototypes.levels)
    nearest, answers = apart.min(axis=1), prototypes.labels[apart.argmin(axis=1)]
    for at, sample in enumerate(short.tolist()):
        label = labels[sample]
        if answers[at] != label and counts[label] < share and sample not in chosen:
            chosen.append(sample)
            counts[label] += 1
            distances = np.abs(samples[short] - samples[sample]).sum(axis=1)
            answers[distances < nearest] = label
            nearest = np.minimum(nearest, distances)
    return chosen


def thinned(held: Prototypes, count: int) -> Prototypes:
    """Without the `count` least useful: each time, in the class that has the most prototypes, the
    one that is nearest to another.
    """
    kept, apart = np.ones(len(held.labels), bool), dict[int, NDArray]()
    for _ in range(count):
        label = int(np.bincount(held.labels[kept]).argmax())
        members = np.flatnonzero(held.labels == label)
        if label not in apart:
            apart[label] = manhattan_distances(held.levels[members])
            np.fill_diagonal(apart[label], np.inf)
        spare = apart[label].min(axis=1).argmin()
        kept[members[spare]], apart[label][spare], apart[label][:, spare] = False, np.inf, np.inf
    return Prototypes(held.levels[kept], held.labels[kept])
