import numpy as np

from thresyn.experiments.network import Hopfield, RandomNetwork
from thresyn.memory.rules import LearningOptions
from thresyn.model.array.config import ArrayConfig
from thresyn.model.array.device import ArrayModel


def test_teaching_in_stages_is_teaching_at_once():
    staged, whole = (RandomNetwork(ArrayModel(ArrayConfig(neurons=20)), 20, 0, 0) for _ in range(2))
    for network, loads in ((staged, (3, 10, 30)), (whole, (30,))):
        for load in loads:
            network.teach(load, LearningOptions("hebb", relax_every=2))
    assert np.array_equal(staged.device.read_weights(), whole.device.read_weights())


def test_the_baseline_is_the_textbook_hopfield_network():
    network = Hopfield(32, 0, 0)
    network.teach(40, LearningOptions("hebb"))
    signs = np.where(network.patterns, 1.0, -1.0)
    weights = signs.T @ signs / 32
    np.fill_diagonal(weights, 0)
    probes = network.random_states(10)
    states = np.where(probes, 1.0, -1.0)
    for s in states:
        while (s * (weights @ s) < 0).any():
            for i in range(32):
                s[i] = np.sign(weights[i] @ s) or s[i]
    assert np.array_equal(network.recall(probes, "sequential").states, states > 0)
