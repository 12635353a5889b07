from contextlib import closing
from itertools import product

import numpy as np
import pytest
from amaranth.hdl import Const, Signal

from thresyn.common.errors import DeviceError
from thresyn.devices.layers import config_for
from thresyn.drivers.engines import driver_for
from thresyn.estimators.training import Trainer
from thresyn.hdl.lib.states import StateMachine
from thresyn.hdl.lib.streams import Trailer
from thresyn.model.engines import model_for
from thresyn.model.layers import commands as c
from thresyn.model.layers.config import LayersConfig
from thresyn.model.layers.interface import Network
from thresyn.sim.checks.scoreboard import Scoreboard
from thresyn.sim.checks.suites import checks_for, random_commands
from thresyn.sim.cocotb.verify import verify
from thresyn.sim.cxxrtl.compiled import CompiledCore

USUAL = config_for([2, 1])
"""The build that the classifiers use, so that it is compiled only once."""
ODD = LayersConfig(
    inputs=7,
    neurons=35,
    layers=2,
    lanes=3,
    weight_rows=60,
    sample_rows=32,
    samples=20,
    weight_bits=12,
    weight_fraction=7,
    value_bits=10,
    value_fraction=6,
    delta_bits=13,
    delta_fraction=9,
    table_bits=6,
    read_latency=2,
    broadcast_latency=1,
    single_port=True,
)
SPREAD_OUT = LayersConfig(
    inputs=13,
    neurons=11,
    layers=4,
    lanes=9,
    sample_rows=64,
    read_latency=2,
    broadcast_latency=1,
    multiplier_registers=1,
)
"""The pipeline of the ULX3S-85F's build."""
SINGLE_PORT = LayersConfig(inputs=20, neurons=9, lanes=4, sample_rows=64, single_port_weights=True)
PRELOADED = Network.of([np.arange(-12, 12).reshape(4, 6) * 9, np.full((2, 5), -70)], "threshold")
ROWS = np.array([[1, 1], [1, 0], [0, 1], [0, 0]])


def opened(config):
    return closing(driver_for(config, CompiledCore(config, PRELOADED if config is ODD else None)))


@pytest.fixture
def usual():
    with opened(USUAL) as device:
        yield device


@pytest.fixture
def odd():
    with opened(ODD) as device:
        yield device


@pytest.mark.parametrize(
    "config", [USUAL, ODD, SPREAD_OUT, SINGLE_PORT], ids=["usual", "odd", "spread out", "SPRAM"]
)
def test_the_rtl_agrees_with_the_model(config):
    with opened(config) as device:
        scoreboard, rng = Scoreboard(device, model_for(config)), np.random.default_rng(1)
        for check in checks_for(config).values():
            check(scoreboard, rng)
        random_commands(scoreboard, rng, 800)
    assert scoreboard.values > 10_000


@pytest.mark.parametrize(
    "config",
    [
        LayersConfig(
            inputs=5,
            neurons=4,
            lanes=2,
            read_latency=3,
            broadcast_latency=2,
            multiplier_registers=1,
        ),
        LayersConfig(inputs=3, neurons=1, layers=1, lanes=5, threshold_synapses=False),
        LayersConfig(inputs=5, neurons=3, lanes=2, sample_rows=32, single_port_weights=True),
    ],
)
def test_the_verilog_agrees_with_the_model_under_stalls(config):
    outcome = verify(config, commands=24, simulator="icarus")
    assert outcome.failure is None
    assert outcome.commands >= 24


def teach(device, outputs):
    formats = device.config.formats
    device.restore(Network.blank(2, outputs.shape[1]))
    device.write_samples(formats.value.encode(ROWS), outputs.astype(bool))
    training = device.train("perceptron", formats.delta.one, 50, until_clean=True)
    return training, formats.weight.decode(device.snapshot().layers[0])


def test_the_worked_example_stops_on_its_fourth_pass(usual):
    training, weights = teach(usual, np.array([[1], [1], [0], [0]]))
    assert (training.passes, training.mistakes, weights.tolist()) == (4, 0, [[-1, 2, -1]])


def test_fourteen_functions_of_two_inputs_converge_and_two_do_not(usual):
    failed = []
    for outputs in product([0, 1], repeat=4):
        training, weights = teach(usual, np.array(outputs)[:, None])
        if training.mistakes:
            failed.append((outputs, training.passes))
        else:
            assert tuple(weights[0, 0] + ROWS @ weights[0, 1:] >= 0) == outputs
    assert failed == [((0, 1, 1, 0), 50), ((1, 0, 0, 1), 50)]


def test_many_outputs_learn_as_each_would_alone(usual):
    outputs = np.array([[1, 1, 0], [0, 1, 1], [0, 1, 1], [0, 0, 1]])
    alone = [teach(usual, column[:, None])[1][0] for column in outputs.T]
    assert np.array_equal(teach(usual, outputs)[1], alone)


def test_the_cycles_of_a_sample_and_of_one_that_has_nothing_to_teach():
    """On the 85F, 32 hidden neurons take 48 more than these 8, and its deeper tree 4 more."""
    rng = np.random.default_rng(0)
    layers = [rng.integers(-500, 500, shape) for shape in ((8, 9), (10, 9))]
    with opened(SPREAD_OUT) as device:
        device.restore(Network.of(layers, activation="relu"))
        device.write_samples(rng.integers(-30, 30, (50, 8)), rng.random((50, 10)) < 0.5)
        assert device.train("cross-entropy", 1000, 2).cycles // 100 == 63
        assert device.train("squared", 1, 2).cycles // 100 == 51


def test_weights_in_spram_power_up_as_the_blank_network():
    with opened(SINGLE_PORT) as device:
        assert device.snapshot().weights.tolist() == [0, 0]
        assert device.call(c.READ_ROW, row=1, returns=4).data.any()  # The rest is as it came.


def test_a_preloaded_network_is_there_at_power_up(odd):
    model = model_for(ODD)
    model.restore(PRELOADED)
    scoreboard = Scoreboard(odd, model)
    scoreboard.run("read", lambda d: d.snapshot())
    assert scoreboard.run("predict", lambda d: d.predict(np.arange(10).reshape(2, 5))).sums.any()


@pytest.mark.parametrize("until_clean", [False, True])
def test_streamed_samples_give_what_held_ones_do(odd, until_clean):
    inputs = np.random.default_rng(0).integers(-100, 100, (50, 5))
    inputs[:, :2] += 20 * np.sign(inputs[:, :2])
    outcomes = []
    for device in (odd, model_for(ODD.changed(sample_rows=1024, samples=50))):
        device.restore(Network.blank(5, 2))
        training = Trainer(device, inputs, inputs[:, :2] > 0).train("squared", 400, 30, until_clean)
        outcomes.append((training, device.snapshot().weights.tolist()))
    assert ODD.capacity(5) < len(inputs)
    assert outcomes[0] == outcomes[1]
    assert (training.passes < 30) == until_clean


TRAIN = {"passes": 1, "loss": 0, "until_clean": 0, "count": 1, "rate": 100}


@pytest.mark.parametrize(
    ("command", "words", "fields"),
    [
        (c.SHAPE, 0, {"layers": 0, "synapse": 0, "activation": 1}),
        (c.SHAPE, 0, {"layers": 3, "synapse": 0, "activation": 1}),
        (c.WRITE_SIZE, 0, {"level": 0, "size": 8}),
        (c.WRITE_SIZE, 0, {"level": 1, "size": 0}),
        (c.WRITE_SIZE, 0, {"level": 3, "size": 1}),
        (c.READ_SIZE, 0, {"level": 3}),
        (c.WRITE_ROW, 3, {"row": 64}),
        (c.READ_ROW, 0, {"row": 60, "returns": 3}),
        (c.WRITE_SAMPLE, 5, {"slot": 0}),
        (c.WRITE_SAMPLE, 5, {"slot": 17}),
        (c.TRAIN, 0, TRAIN | {"passes": 0}),
        (c.TRAIN, 0, TRAIN | {"count": 0}),
        (c.TRAIN, 0, TRAIN | {"count": 16}),
        (c.TRAIN, 0, TRAIN | {"rate": 2**12}),
    ],
)
def test_a_refused_command_changes_nothing(odd, command, words, fields):
    scoreboard = Scoreboard(odd, model_for(ODD))
    scoreboard.model.restore(PRELOADED)
    scoreboard.run("write", lambda d: d.write_samples(np.full((1, 5), 30), np.ones((1, 2), bool)))
    with pytest.raises(DeviceError, match="refused"):
        odd.call(command, np.full((1, words), 77, np.uint32), **fields)
    scoreboard.run("train", lambda d: d.train("cross-entropy", 200, 1))
    scoreboard.run("read", lambda d: d.snapshot())


def test_verify_reports_two_states_at_once(monkeypatch):
    def both(fsm, name, goto=StateMachine.goto):
        goto(fsm, name)
        if name == "BACKWARD":
            goto(fsm, "ANSWER")

    monkeypatch.setattr(StateMachine, "goto", both)
    outcome = verify(LayersConfig(inputs=2, neurons=1, layers=1, lanes=2), simulator="icarus")
    assert "not exactly one of these states is active: IDLE, FORWARD" in outcome.failure
    assert "datapath.schedule" in outcome.failure


@pytest.mark.parametrize(
    ("name", "fault", "complaint"),
    [
        ("lib.dispatcher.Trailer", lambda lead: Trailer(lead=lead - 1), "The trailer counts"),
        ("layers.control_samples.slot_exists", lambda *_: Const(1), "refuse WRITE_SAMPLE slot=0"),
        ("layers.control_shape.Signal", lambda of, init, **_: Signal(of, init=init), "a reset"),
    ],
)
def test_verify_checks_cycle_counts_refusals_and_resets(monkeypatch, name, fault, complaint):
    monkeypatch.setattr(f"thresyn.hdl.{name}", fault)
    config = LayersConfig(inputs=2, neurons=1, layers=1, lanes=2)
    assert complaint in verify(config, commands=1, simulator="icarus").failure
