"""The array's generated Verilog against the golden model, under cocotb and Icarus."""

import numpy as np
import pytest
from amaranth.hdl import Module

from thresyn.common.errors import DeviceError
from thresyn.drivers.engines import driver_for
from thresyn.hdl.array.control.orders import TOGETHER
from thresyn.hdl.array.lanes import synapse
from thresyn.hdl.array.lanes.beats import Stages
from thresyn.hdl.lib.update import UpdateUnit
from thresyn.model.array import commands as c
from thresyn.model.array.config import ArrayConfig
from thresyn.model.commands import Command
from thresyn.model.engines import model_for
from thresyn.sim.checks.scoreboard import Scoreboard
from thresyn.sim.checks.suites import checks_for, random_commands
from thresyn.sim.cocotb.verify import verify
from thresyn.sim.cxxrtl.compiled import CompiledCore

# Every sequence plants ties and saturating steps, and then runs at a size below the build's.
CONFIGS = {
    "one lane": ArrayConfig(neurons=6, lanes=1),
    "a lane a neuron": ArrayConfig(neurons=8),
    "prime, uneven folds": ArrayConfig(neurons=13, lanes=4, threshold_bits=5),
    "2 bits": ArrayConfig(neurons=9, lanes=5, threshold_bits=2),
    "16 bits": ArrayConfig(neurons=5, threshold_bits=16),
    "smallest": ArrayConfig(neurons=2, patterns=1),
    "two words, two groups": ArrayConfig(neurons=34, lanes=19, threshold_bits=3),
    "four columns, trials": ArrayConfig(neurons=7, columns=4, threshold_bits=4, trials=True),
    "single port, sums in RAM": ArrayConfig(neurons=7, lanes=2, single_port=True, sums_in_ram=1),
    "slow RAM, spare inputs": ArrayConfig(neurons=6, inputs=9, lanes=3, columns=2, read_latency=4),
    "graded": ArrayConfig(neurons=3, graded=True, threshold_bits=16),
    "graded, folded": ArrayConfig(neurons=5, inputs=7, lanes=2, threshold_bits=4, graded=True),
    "prototypes only": ArrayConfig(neurons=19, inputs=5, threshold_bits=6, prototypes_only=True),
    "temperature": ArrayConfig(neurons=5, lanes=2, threshold_bits=4, temperature=True),
    "prototypes, single port": ArrayConfig(
        neurons=10, inputs=3, lanes=2, prototypes_only=True, single_port=True
    ),
    "prototypes only, folded": ArrayConfig(neurons=7, inputs=3, lanes=3, prototypes_only=True),
}


@pytest.mark.parametrize("name", CONFIGS)
def test_no_mismatch(name):
    result = verify(CONFIGS[name], seed=len(name), commands=30, simulator="icarus")
    assert result.failure is None
    assert result.commands >= 30
    assert result.values > 20 * CONFIGS[name].neurons


def test_the_bench_finds_an_update_unit_that_wraps(monkeypatch):
    class Wrapping(UpdateUnit):
        def elaborate(self, platform):
            m = Module()
            m.d.comb += self.updated.eq(self.weight + self.change + self.carry)
            return m

    monkeypatch.setattr(synapse, "UpdateUnit", Wrapping)
    result = verify(ArrayConfig(neurons=5), commands=100, simulator="icarus")
    assert result.mismatch["command"] == "read weights"
    assert set(result.mismatch["place"]) == {"neuron", "input"}
    assert abs(result.mismatch["expected"]) == 127 != abs(result.mismatch["actual"])
    assert f"expected {result.mismatch['expected']}, actual" in result.failure


def compiled_scoreboard(config):
    return Scoreboard(driver_for(config, CompiledCore(config)), model_for(config))


@pytest.fixture
def scoreboard():
    config = ArrayConfig(neurons=40, lanes=5, columns=2, threshold_bits=4, patterns=5, trials=True)
    return compiled_scoreboard(config)


def test_the_compiled_rtl_agrees_over_a_long_sequence(scoreboard):
    rng = np.random.default_rng(0)
    for check in checks_for(scoreboard.model.config).values():
        check(scoreboard, rng)
    random_commands(scoreboard, rng, 2000)
    assert scoreboard.values > 100_000


@pytest.mark.parametrize(
    "config",
    [
        ArrayConfig(neurons=38, columns=2, threshold_bits=3, read_latency=2, patterns=4),
        ArrayConfig(neurons=45, lanes=37, threshold_bits=4, patterns=4, graded=True),
    ],
    ids=["binary", "graded"],
)
def test_control_relayed_to_many_groups(config):
    assert Stages(config).relay
    scoreboard = compiled_scoreboard(config)
    random_commands(scoreboard, np.random.default_rng(0), 600)
    assert scoreboard.values > 50_000


def test_more_states_than_one_stage_of_multiplexers_takes():
    config = ArrayConfig(neurons=270, lanes=16, threshold_bits=3, patterns=4, trials=True)
    scoreboard = compiled_scoreboard(config)
    checks = checks_for(config)
    for name in ("Hebbian rule", "perceptron rule", "recall", "trials", "fine updates"):
        checks[name](scoreboard, np.random.default_rng(0))
    assert scoreboard.values > 2 * 270**2


def test_a_refused_command_changes_nothing(scoreboard):
    checks_for(scoreboard.model.config)["perceptron rule"](scoreboard, np.random.default_rng(0))
    ones, trial = np.full((1, 10), 2**32 - 1, np.uint32), {"count": 1, "seed": 0, "limit": 5}
    for command, data, fields in [
        (Command(name="unknown", opcode=0xEE, summary=""), None, {}),
        (c.CLEAR, None, {"size": 1}),
        (c.CLEAR, None, {"size": 41}),
        (c.CLEAR, None, {"size": 2**15 + 8}),
        (c.WRITE_COLUMN, ones, {"column": 64}),
        (c.READ_COLUMN, None, {"column": 40, "returns": 10}),
        (c.WRITE_PATTERN, ones[:, :2], {"slot": 8}),
        (c.READ_PATTERN, None, {"slot": 5, "returns": 2}),
        (c.HOLD, None, {"count": 6, "rule": 0}),
        (c.RECALL, ones[:, :2], {"limit": 5, "order": 3, "returns": 2}),
        (c.PERCEPTRON, None, {"passes": 1, "margin": 2**20}),
        (c.HEBB, None, {"passes": 1, "step": 9, "first": 0}),
        (c.COMPLETE, ones[:, :4], {"limit": 5, "order": 3, "hold": 0, "returns": 2}),
        (c.HIDING_TRIALS, None, {"slot": 0, "flips": 41, "order": 0, **trial}),
        (c.TRIALS, None, {"slot": 0, "flips": 41, "order": 0, **trial}),
        (c.TRIALS, None, {"slot": 5, "flips": 1, "order": 0, **trial}),
    ]:
        with pytest.raises(DeviceError, match=f"refused a {command.name}"):
            scoreboard.device.call(command, data, **fields)
        scoreboard.run("read back", lambda device: device.snapshot())


def test_padding_bits_in_a_probe_are_ignored(scoreboard):
    checks_for(scoreboard.model.config)["perceptron rule"](scoreboard, np.random.default_rng(0))
    clean = np.array([[0x1234_5678, 0x9A]], np.uint32)
    dirty = clean | np.array([0, 0xFFFF_FF00], np.uint32)
    a, b = (
        scoreboard.device.call(c.RECALL, p, returns=2, limit=99, order=0).data
        for p in (clean, dirty)
    )
    assert (a == b & np.array([0xFFFF_FFFF, 0xFF])).all()


def test_the_gateware_has_every_order():
    assert set(TOGETHER) == set(c.ORDERS)
