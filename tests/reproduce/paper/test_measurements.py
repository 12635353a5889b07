from functools import partial

import numpy as np
import pytest

from thresyn.experiments.network import RandomNetwork
from thresyn.experiments.rig import Rig, Task
from thresyn.model.array.config import ArrayConfig
from thresyn.model.array.device import ArrayModel
from thresyn.reproduce.paper import probing
from thresyn.reproduce.paper.measurements import Curve, half_way
from thresyn.reproduce.paper.plan import RANDOM_PROBES, Plan

PLAN = Plan(100, 8, "rounds", None)


@pytest.fixture
def network():
    return RandomNetwork(ArrayModel(ArrayConfig(neurons=100)), 100, 0, 0)


def test_the_capacity_of_100_neurons_is_from_8_to_12():
    with Rig("model", board=None, preset=None, networks=50, seed=0, jobs=1) as rig:
        measure = partial(probing.learning_curve, PLAN.loads, PLAN.rule, PLAN.order)
        (counts,) = rig.run("", [Task(measure, 100, rig.build(100, 8))])
    assert 8 <= Curve(PLAN.loads, np.array(counts)).capacity.value <= 12


def test_a_blank_network_has_learned_nothing_though_every_pattern_is_stable(network):
    network.teach(5, PLAN.rule)
    assert probing.learned(network, "rounds") == 5
    network.device.write_weights(np.zeros((100, 100), np.int32))
    assert network.recall(network.patterns, "rounds", 0).settled.all()
    assert probing.learned(network, "rounds") == 0


@pytest.mark.parametrize("order", ["rounds", "synchronous"])
def test_the_census_counts_every_probe_once(network, order):
    census = probing.census(Plan(100, 8, order, None), 10, network)
    assert census.learned.any()
    assert census.extraneous.any()
    assert (census.unsettled > 0) == (order == "synchronous")
    rest = census.rarer + census.unsettled
    assert census.learned.sum() + census.extraneous.sum() + rest == RANDOM_PROBES


@pytest.mark.parametrize(
    ("shares", "distance"), [([1, 0.6, 0.2], 12.5), ([0.4, 0.6, 0], 0), ([1, 1, 0.9], 20)]
)
def test_the_distance_of_half_recall(shares, distance):
    assert half_way([0, 10, 20], np.array(shares)) == pytest.approx(distance)
