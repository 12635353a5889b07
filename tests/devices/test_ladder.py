"""The UART finds its own speed: the host against the compiled top level, in simulated time."""

import random
from dataclasses import replace

import numpy as np
import pytest

from thresyn.common.errors import DeviceError
from thresyn.devices.handover import write_handover
from thresyn.devices.ladder import RETRY_SECONDS
from thresyn.devices.transports.uart import UartTransport, link_over
from thresyn.drivers.engines import driver_for
from thresyn.model.array.config import ArrayConfig
from thresyn.model.array.interface import RecallOptions
from thresyn.model.baud import OPENING_BAUD, RATES, UartConfig, divisor_for, ladder
from thresyn.model.engines import model_for
from thresyn.sim.checks.scoreboard import Scoreboard
from thresyn.sim.checks.suites import random_commands
from thresyn.sim.line import SimulatedPort
from thresyn.sim.virtual import CompiledTop, virtual_link
from thresyn.sim.wire import Wire

CONFIG = ArrayConfig(neurons=8, lanes=2, patterns=4)
CLOCK_HZ, TOP = 21_000_000, 6_000_000
"""The top rate is 3.5 cycles a bit, the least that there can be."""
PROBES = np.random.default_rng(0).random((1500, 8)) < 0.5


@pytest.fixture
def power_up(monkeypatch):
    monkeypatch.setattr("secrets.randbelow", random.Random(0).randrange)

    def power_up(**line):
        link = replace(virtual_link(CONFIG)[0], clock_hz=CLOCK_HZ, heartbeat=2**18)
        divisor = divisor_for(CLOCK_HZ, OPENING_BAUD)
        uart = UartConfig(baud=OPENING_BAUD, divisor=divisor, top_baud=TOP)
        return SimulatedPort(Wire(CompiledTop(CONFIG, link, uart), divisor), CLOCK_HZ, **line)

    return power_up


def connect(port, most_baud=None):
    port.baudrate = OPENING_BAUD
    link = link_over(UartTransport(port, "the line", port.clock), most_baud)
    return Scoreboard(driver_for(CONFIG, link), model_for(CONFIG))


def learn(scoreboard):
    scoreboard.run("write", lambda d: d.write_patterns(0, PROBES[:2]))
    scoreboard.run("hold", lambda d: d.hold(2, "hebb"))
    scoreboard.run("hebb", lambda d: d.hebb(0, 3, 1))
    assert scoreboard.run("read", lambda d: d.read_weights()).any()


def recall(scoreboard, count):
    scoreboard.run("recall", lambda d: d.recall(PROBES[:count], RecallOptions("rounds", 20)))


@pytest.mark.parametrize("clock_hz", [12_000_000, 39_000_000, 42_000_000, 53_571_429, 81_000_000])
def test_a_ladder_has_only_rates_that_the_clock_makes_and_the_bridge_may_take(clock_hz):
    for top in RATES[1:]:
        rates = list(ladder(clock_hz, top).values())
        assert rates == sorted(rates)
        assert 2 * OPENING_BAUD <= rates[0] <= rates[-1] <= top
        assert ladder(clock_hz, rates[-1]) == ladder(clock_hz, top)  # As the host works it out.
        for baud in rates:
            assert clock_hz / divisor_for(clock_hz, baud) == pytest.approx(baud, rel=0.016)


@pytest.mark.parametrize(
    ("limit", "reached"),
    [(TOP, TOP), (5e6, 3e6), (2.5e6, 2e6), (1e6, 921_600), (5e5, 460_800), (2e5, OPENING_BAUD)],
)
def test_a_bridge_that_fails_above_some_rate_ends_up_just_below_it(power_up, limit, reached):
    port = power_up(most_baud=limit, latency=0.016)
    scoreboard = connect(port)
    learn(scoreboard)
    assert (port.baudrate, scoreboard.device.channel.resends) == (reached, 0)


def test_a_rate_that_the_system_refuses_or_the_user_rules_out_is_passed_over(power_up):
    class Refusing(SimulatedPort):
        def __setattr__(self, name, value):
            if (name, value) == ("baudrate", 3_000_000):
                raise ValueError("no such rate")
            super().__setattr__(name, value)

    port = Refusing(power_up().wire, CLOCK_HZ)
    learn(connect(port, most_baud=4_000_000))
    assert port.baudrate == 2_000_000


@pytest.mark.parametrize("error", [-0.015, 0.015])
def test_the_top_rate_stands_the_error_that_a_build_allows(power_up, error):
    port = power_up()
    port.clock_hz *= 1 + error
    scoreboard = connect(port)
    recall(scoreboard, 500)
    assert (port.baudrate, scoreboard.device.channel.resends) == (TOP, 0)


def test_errors_in_mid_batch_lower_the_rate_and_it_is_regained_later(power_up):
    port = power_up()
    scoreboard, write = connect(port), port.write
    learn(scoreboard)
    start = port.clock()

    def failing(data):
        port.most_baud = 2_000_000 if port.clock() > start + 0.003 else TOP
        return write(data)

    port.write = failing
    recall(scoreboard, 1500)
    assert port.baudrate == 2_000_000
    port.write, port.most_baud, port.timeout = write, TOP, RETRY_SECONDS
    port.read(2**20)
    port.timeout = 0.02
    recall(scoreboard, 1)
    assert port.baudrate == TOP


def test_a_rate_that_passes_the_check_but_loses_frames_is_left(power_up):
    port = power_up()
    scoreboard, write = connect(port), port.write

    def losing_long_frames(data):
        frames = data.split(b"\0")
        return write(b"\0".join(f[: 200 if port.baudrate == TOP else None] for f in frames))

    port.write = losing_long_frames
    recall(scoreboard, 100)
    assert port.baudrate == 3_000_000


def test_learning_runs_once_when_its_reply_is_lost_to_a_change_of_rate(power_up):
    port = power_up()
    scoreboard, write = connect(port), port.write
    learn(scoreboard)

    def failing_afterwards(data):
        write(data)
        port.most_baud = 3_000_000

    port.write, resends = failing_afterwards, scoreboard.device.channel.resends
    for _ in range(5):
        scoreboard.run("hebb", lambda d: d.hebb(0, 3, 1))
    scoreboard.run("read", lambda d: d.read_weights())
    assert (port.baudrate, scoreboard.device.channel.resends > resends) == (3_000_000, True)


def test_random_commands_while_the_line_keeps_changing(power_up):
    port, rng, rates = power_up(), np.random.default_rng(0), set()
    scoreboard = connect(port)
    for limit in (TOP, 3_000_000, 2_000_000):
        port.most_baud = limit
        random_commands(scoreboard, rng, scoreboard.commands + 8)
        rates.add(port.baudrate)
    assert len(rates) == 3


def test_a_new_host_finds_a_board_that_was_left_at_speed_with_its_handover(power_up):
    port = power_up()
    first = connect(port)
    learn(first)
    write_handover("the line", first.device.channel.mark, None)
    second = connect(port)
    assert (port.baudrate, second.device.channel.handover is not None) == (TOP, True)
    port.write(b"\0\7killed")
    port.read(1)
    third = connect(port)
    assert (port.baudrate, third.device.channel.handover) == (TOP, None)
    assert (third.device.read_weights() == first.model.read_weights()).all()


def test_an_idle_session_keeps_its_rate(power_up):
    port = power_up()
    scoreboard = connect(port)
    port.wire.run(2**20)  # Several heartbeats. The board has no longer timer.
    port.timeout = 3600
    port.read(2**20)
    port.timeout, start = 0.02, port.clock()
    learn(scoreboard)
    assert (port.baudrate, port.clock() - start < 0.01) == (TOP, True)


def test_a_rate_that_fails_during_a_long_command_costs_no_rung_more(power_up, monkeypatch):
    monkeypatch.setattr("thresyn.devices.link.QUIET", 0.03)
    monkeypatch.setattr("thresyn.devices.ladder.ECHO_SECONDS", 0.005)
    port = power_up()
    scoreboard, write = connect(port), port.write
    learn(scoreboard)

    def failing_afterwards(data):
        write(data)
        port._damage = lambda data: b"" if port.baudrate == TOP else data

    port.write, start = failing_afterwards, port.clock()
    scoreboard.run("hebb", lambda d: d.hebb(0, 1, 12_000))
    assert port.clock() - start > 0.05
    scoreboard.run("read", lambda d: d.read_weights())
    assert port.baudrate == 3_000_000


def test_a_reset_board_is_noticed_and_a_silent_one_is_given_up(power_up):
    port = power_up()
    scoreboard = connect(port)
    port.wire.pins = power_up().wire.pins
    with pytest.raises(DeviceError, match="reset"):
        scoreboard.device.status()
    port.write, start = len, port.clock()
    with pytest.raises(DeviceError, match="No answer"):
        scoreboard.device.status()
    assert port.clock() - start < 4
