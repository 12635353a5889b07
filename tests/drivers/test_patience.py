"""A core that hangs is given up, wherever it runs, and one that works never is."""

import numpy as np
import pytest
from amaranth.hdl import Module
from amaranth.lib import wiring

from thresyn import DeviceError
from thresyn.devices.link import Link
from thresyn.devices.transports.uart import UartTransport
from thresyn.drivers.engines import driver_for
from thresyn.drivers.patience import HungError
from thresyn.hdl.lib.streams import ENGINE
from thresyn.hdl.verilog import to_verilog
from thresyn.model.array.config import ArrayConfig
from thresyn.model.array.interface import RecallOptions
from thresyn.model.engines import model_for
from thresyn.model.layers.config import LayersConfig
from thresyn.sim.checks.scoreboard import Scoreboard
from thresyn.sim.checks.suites import random_commands
from thresyn.sim.cocotb.verify import TOP, verify
from thresyn.sim.cxxrtl.compiled import CompiledCore
from thresyn.sim.line import SimulatedPort
from thresyn.sim.virtual import CompiledTop, virtual_link
from thresyn.sim.wire import Wire


class Broken(wiring.Component):
    """Takes every word. It answers with none, or if it `babbles`, with words that never end."""

    def __init__(self, *_, babbles=False):
        self.babbles = babbles
        super().__init__(ENGINE)

    def elaborate(self, platform):
        m = Module()
        m.d.sync += [self.command.ready.eq(1), self.result.valid.eq(self.babbles)]
        return m


@pytest.fixture
def hanging(monkeypatch, tmp_path):
    monkeypatch.setenv("THRESYN_CACHE", str(tmp_path))
    monkeypatch.setattr("thresyn.sim.cxxrtl.compiled.core_for", Broken)
    monkeypatch.setattr("thresyn.hdl.link.endpoint.core_for", Broken)


def test_in_the_compiled_simulator(hanging, small_config):
    with pytest.raises(HungError, match="has hung"):
        driver_for(small_config, CompiledCore(small_config))


def test_on_a_board_whose_heartbeat_goes_on(hanging, small_config):
    link, uart = virtual_link(small_config)
    port = SimulatedPort(Wire(CompiledTop(small_config, link, uart), uart.divisor), 100_000)
    transport = UartTransport(port, "the line", port.clock)
    with pytest.raises(HungError):
        driver_for(small_config, Link(transport))
    assert port.clock() < 2
    with pytest.raises(DeviceError, match="still busy"):
        Link(transport)


@pytest.mark.parametrize(("babbles", "message"), [(False, "has hung"), (True, "no command")])
def test_under_verify_in_the_first_exchange(small_config, babbles, message):
    verilog = to_verilog(Broken(babbles=babbles), TOP)
    result = verify(small_config, simulator="icarus", verilog=verilog)
    assert message in result.failure
    assert result.cycles < 20_000


@pytest.mark.parametrize(
    "config",
    [
        ArrayConfig(neurons=24, lanes=1, graded=True, trials=True),
        ArrayConfig(neurons=33, lanes=2, single_port=True, read_latency=4, temperature=True),
        LayersConfig(),
    ],
    ids=["one lane", "slow RAM", "layers"],
)
def test_the_slowest_builds_use_at_most_half_their_patience(config):
    core, shares, rng = CompiledCore(config), [], np.random.default_rng(0)
    exchange = core.exchange

    def timed(commands, reply_words, *, once, patience):
        replies = exchange(commands, reply_words, once=once, patience=patience)
        shares.append((replies[:, -1] % 2**30).max(initial=0) / patience)
        return replies

    core.exchange = timed
    device = driver_for(config, core)
    random_commands(Scoreboard(device, model_for(config)), rng, 80)
    if isinstance(config, ArrayConfig):
        size = config.neurons
        device.clear(size)
        device.write_weights(np.full((size, size), -1, np.int32))  # Every neuron flips every step.
        device.recall(np.ones((1, size), bool), RecallOptions("synchronous", 100))
    assert 0.05 < max(shares) <= 0.5
