"""The host's link against the compiled top level, bit by bit, in simulated time."""

import random
from unittest.mock import Mock

import numpy as np
import pytest

from thresyn.common.errors import DeviceError
from thresyn.devices.board import checked_config
from thresyn.devices.frames import Frame
from thresyn.devices.link import SILENCE, Link
from thresyn.devices.transports.uart import UartTransport, delimited
from thresyn.drivers.engines import driver_for
from thresyn.model.array import commands as c
from thresyn.model.array.interface import RecallOptions
from thresyn.model.array.trials import tally
from thresyn.model.engines import model_for
from thresyn.model.link import Kind
from thresyn.sim.checks.scoreboard import Scoreboard
from thresyn.sim.checks.suites import checks_for, random_commands
from thresyn.sim.line import SimulatedPort
from thresyn.sim.virtual import CompiledTop, virtual_link
from thresyn.sim.wire import Wire


@pytest.fixture
def power_up(small_config, monkeypatch):
    monkeypatch.setattr("secrets.randbelow", random.Random(0).randrange)  # For the nonces.

    def power_up(divisor=4, baud_error=0.0, **line):
        link, uart = virtual_link(small_config, divisor)
        wire = Wire(CompiledTop(small_config, link, uart), divisor / (1 + baud_error))
        return SimulatedPort(wire, link.clock_hz, **line)

    return power_up


def greet(port):
    return Link(UartTransport(port, "the line", port.clock))


def connect(port):
    link = greet(port)
    config = checked_config(link)
    return Scoreboard(driver_for(config, link), model_for(config))


def learn_and_recall(scoreboard):
    checks_for(scoreboard.model.config)["recall"](scoreboard, np.random.default_rng(0))
    scoreboard.run("read back", lambda device: device.snapshot())
    assert scoreboard.values > 1000


def test_ten_thousand_commands_over_a_faulty_line(power_up, count_sent):
    """A pattern learned twice would show in the weights that follow each learning command."""
    port = power_up(fault_rate=0.002, latency=0.016)
    scoreboard = connect(port)
    link = scoreboard.device.channel
    sent, rng = count_sent(link), np.random.default_rng(0)
    while sum(sent.values()) < 10_000:
        random_commands(scoreboard, rng, scoreboard.commands + 1)
    assert min(port.faults.values()) > 100
    assert link.resends > 300
    assert sent[True] > 200


def test_a_slow_board_is_not_flooded_with_resends(power_up):
    """As a virtual board on a busy machine: each frame takes longer than the host first waits."""
    port = power_up()
    scoreboard = connect(port)
    port.clock_hz = 30_000
    probes = np.random.default_rng(0).random((600, 16)) < 0.5
    for _ in range(2):
        resends = scoreboard.device.channel.resends
        scoreboard.run("recall", lambda device: device.recall(probes, RecallOptions("rounds", 1)))
    assert scoreboard.device.channel.resends == resends


def test_a_learning_command_runs_once_however_often_it_is_resent(power_up):
    port = power_up()
    scoreboard = connect(port)
    scoreboard.run("write", lambda d: d.write_patterns(0, np.ones((1, 16), bool)))
    scoreboard.run("hold", lambda d: d.hold(1, "hebb"))
    read, write, writes = port.read, port.write, []
    port.write = lambda data: writes.append(data) or write(data)
    port.read = lambda size: read(size) * (len(writes) > 5)  # The first five replies are lost.
    scoreboard.run("hebb", lambda d: d.hebb(0, 3, 1))
    assert writes[:6] == writes[:1] * 6
    assert scoreboard.run("read", lambda d: d.read_weights()).max() == 3


def test_junk_before_the_first_frame(power_up):
    port = power_up()
    port.write(b"AT+GCAP\r\1\1\1\1\1\0" + np.random.default_rng(0).bytes(3000))
    learn_and_recall(connect(port))


@pytest.mark.parametrize("error", [-0.02, 0.02])
def test_a_baud_error_of_two_percent(power_up, error):
    scoreboard = connect(power_up(divisor=13, baud_error=error))
    learn_and_recall(scoreboard)
    assert scoreboard.device.channel.resends == 0


def test_a_host_killed_in_mid_frame_and_in_mid_reply(power_up):
    port = power_up()
    nonce = connect(port).device.channel._nonce
    reads = np.full(12, c.READ_COLUMN.opcode, "<u4").tobytes()
    port.write(delimited(Frame(Kind.RUN, nonce, 900, reads)))
    port.write(delimited(Frame(Kind.RUN, nonce, 901, reads))[:23])
    port.read(30)
    learn_and_recall(connect(port))


def test_a_frame_that_stops_short_of_a_command_does_not_hang_the_board(power_up):
    port = power_up()
    link = connect(port).device.channel
    header = np.array([[c.RECALL.opcode]], np.uint32)
    assert link.exchange(header, 2, once=False, patience=1000).shape == (1, 2)
    learn_and_recall(connect(port))


def test_a_long_command_is_waited_for_without_resending(power_up):
    port = power_up()
    scoreboard = connect(port)
    checks_for(scoreboard.model.config)["perceptron rule"](scoreboard, np.random.default_rng(0))
    port.clock_hz /= 400
    start = port.clock()
    scoreboard.run("trials", lambda d: d.trials(2, 500, 0, RecallOptions("rounds", 50)))
    assert port.clock() - start > SILENCE
    assert scoreboard.device.channel.resends == 0


def test_a_reset_board_is_noticed(power_up):
    port = power_up()
    scoreboard = connect(port)
    port.wire = power_up().wire
    with pytest.raises(DeviceError, match=r"reset.*lost its memory"):
        scoreboard.device.status()


def test_a_board_that_falls_silent_is_given_up_within_seconds(power_up):
    port = power_up()
    scoreboard = connect(port)
    port.write, start = len, port.clock()
    with pytest.raises(DeviceError, match="No answer"):
        scoreboard.device.status()
    assert port.clock() - start < 4


def test_a_line_that_garbles_every_frame_is_given_up(power_up):
    port = power_up()
    scoreboard, write = connect(port), port.write
    port.write = lambda data: write(data[:3] + b"\x55" * 60 + data[3:])
    with pytest.raises(DeviceError, match="garbled"):
        scoreboard.device.status()


def test_another_build_than_the_one_named_is_refused(power_up, small_config):
    port = power_up()
    link = greet(port)
    with pytest.raises(DeviceError, match=r"holds .*neurons=16.*, not .*neurons=15"):
        checked_config(link, small_config.changed(neurons=15))


def test_a_slow_line_is_given_time_for_its_longest_frames(power_up):
    port = power_up()
    port.clock_hz = 4 * 9600
    scoreboard = connect(port)
    scoreboard.run("read", lambda device: device.read_weights())
    assert scoreboard.device.channel.resends == 0


def test_an_interrupted_command_is_waited_for_by_the_next(power_up):
    port = power_up()
    scoreboard = connect(port)
    checks_for(scoreboard.model.config)["perceptron rule"](scoreboard, np.random.default_rng(0))
    read, port.read = port.read, Mock(side_effect=KeyboardInterrupt)
    with pytest.raises(KeyboardInterrupt):
        scoreboard.device.call(c.HEBB, passes=1000, first=0, step=1)
    port.read = read
    assert scoreboard.device.status() == scoreboard.model.status()


def test_trials_take_one_round_trip_and_may_be_of_some_slots(power_up):
    port = power_up()
    scoreboard, write, writes = connect(port), port.write, []
    checks_for(scoreboard.model.config)["perceptron rule"](scoreboard, np.random.default_rng(0))
    patterns, options = scoreboard.model.read_patterns(), RecallOptions("rounds", 50)
    port.write = lambda data: writes.append(data) or write(data)
    scoreboard.run("all", lambda d: d.trials(5, 20, 0, options))
    slots = np.array([len(patterns) - 1, 0])
    some = scoreboard.run("some", lambda d: d.trials(5, 20, 0, options, slots=slots))
    assert len(writes) == 2
    assert (
        some.recalled == tally(scoreboard.model.recall, patterns[slots], 5, 20, 0, options).recalled
    ).all()
