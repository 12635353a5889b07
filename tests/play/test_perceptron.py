import numpy as np
import pytest
from scipy.optimize import linprog

from thresyn import InputError
from thresyn.play.perceptron import PerceptronHalf, a_line_separates
from thresyn.play.sites import Sites

HALF = PerceptronHalf(Sites("model"))
EXAMPLES = dict(HALF.examples()["examples"])


def test_whether_a_line_exists_is_as_linear_programming_says():
    random, found = np.random.default_rng(0), []
    for count in [*range(1, 7)] * 30:
        points, fires = random.integers(4, size=(count, 2)) / 32, random.random(count) < 0.5
        rows = np.where(fires, -1, 1)[:, None] * np.column_stack([np.ones(count), points])
        found.append(linprog(np.zeros(3), rows, -np.ones(count), bounds=(None, None)).success)
        assert a_line_separates(points, fires) == found[-1]
    assert 30 < sum(found) < 150


def test_each_update_of_points_follows_the_rule():
    points = EXAMPLES["Two clouds"]
    lesson, weights = HALF.teach(points, "model"), np.zeros(3)
    for update in lesson["updates"]:
        x1, x2, desired = points[update["point"]]
        assert (weights @ (1, x1, x2) >= 0) != desired
        weights += (2 * desired - 1) * np.array([1, x1, x2])
        assert update["weights"] == tuple(weights)
    assert lesson["ending"] == "clean"
    assert all((weights @ (1, x1, x2) >= 0) == desired for x1, x2, desired in points)


def test_a_ring_has_no_line_and_backpropagation_encloses_it():
    points, number = EXAMPLES["A ring"], 0
    assert not HALF.teach(points, "model")["separable"]
    while not (frame := HALF.backprop(points, "model", number))["last"]:
        number += 1
    field = np.reshape(frame["field"], (17, 17))
    assert not any(frame["wrong"])
    assert field[8, 8] > 0 > field[[0, 0, -1, -1], [0, -1, 0, -1]].max()


@pytest.mark.parametrize("points", [[], [[0, 0]], [[9, 0, 1]], [[0.1, 0, 1]], [[0, 0, 2]]])
def test_bad_points_are_refused(points):
    with pytest.raises(InputError, match="point"):
        HALF.teach(points, "model")
