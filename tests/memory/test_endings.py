import numpy as np

from thresyn.memory.endings import endings
from thresyn.model.array.interface import Recall

PATTERNS = np.array([[1, 1, 0, 0], [1, 0, 1, 0], [0, 1, 0, 1]])


def test_each_ending_in_any_coding():
    states = np.array([[0.9, 0.6, 0, 0.4], [0, 0, 1, 1], [0, 1, 0, 1], [1, 1, 1, 0], [0, 0, 1, 1]])
    settled = np.array([True] * 4 + [False])
    for code in (lambda x: x, lambda x: 2 * x - 1, lambda x: x > 0.5):
        ends = endings(Recall(code(states), settled), code(PATTERNS))
        assert ends.ending.tolist() == ["stored", "inverse", "stored", "extraneous", "unsettled"]
        assert ends.pattern.tolist() == [0, 0, 2, -1, -1]
        assert ends.distance.tolist() == [0, 2, 0, 1, 2]


def test_with_nothing_stored():
    ends = endings(Recall(PATTERNS, np.ones(3, bool)), PATTERNS[:0])
    assert (set(ends.ending), set(ends.nearest)) == ({"extraneous"}, {-1})
