import numpy as np
import pytest

from thresyn import InputError, Memory
from thresyn.letters import LETTERS

NAMES = ["$a^$", "_b", "<b>"]


@pytest.fixture
def memory():
    memory = Memory(100)
    memory.store(LETTERS[:3], names=NAMES)
    return memory


def titled(figure, title):
    (axes,) = (axes for axes in figure.axes if axes.get_title() == title)
    return axes


def test_a_memory_shows_its_patterns_and_thresholds(memory):
    figure = memory.plot(neuron=12)
    assert np.array_equal(titled(figure, "Thresholds").images[0].get_array(), memory.thresholds)
    own = titled(figure, "Those of neuron 12").images[0].get_array()
    assert np.array_equal(own, memory.thresholds[12].reshape(10, 10))
    assert [axes.get_xlabel() for axes in figure.axes[:3]] == NAMES
    assert figure._repr_png_().startswith(b"\x89PNG")
    with pytest.raises(InputError, match="neuron must be"):
        memory.plot(neuron=100)


def test_a_trace_shows_its_energy_and_distances(memory):
    trace = memory.trace(LETTERS[0] ^ np.eye(10, dtype=bool), order="sequential")
    figure = trace.plot()
    assert np.array_equal(titled(figure, "Energy").lines[0].get_ydata(), trace.energy)
    distances = titled(figure, "Distance to each pattern")
    assert np.array_equal(distances.lines[0].get_ydata(), trace.distances[:, 0])
    assert sorted(text.get_text() for text in distances.get_legend().texts) == sorted(NAMES)
    assert figure._repr_png_().startswith(b"\x89PNG")


def test_blank_memories_are_drawn():
    for figure in (Memory(30).plot(), Memory(3, inputs=5).plot(), Memory(2).trace([0, 1]).plot()):
        assert len(figure.axes) >= 2
