"""The host's link against an Ethernet build, frame by frame, in simulated time."""

import random
import socket
import struct

import numpy as np
import pytest
from scapy.layers.inet import ICMP, IP
from scapy.layers.l2 import ARP, Ether

from thresyn import Memory
from thresyn.common.errors import DeviceError, InputError
from thresyn.devices.board import checked_config, connect
from thresyn.devices.frames import Frame
from thresyn.devices.link import SILENCE, Link, SilentError
from thresyn.devices.transports.uart import UartTransport
from thresyn.devices.transports.udp import UdpTransport, datagram
from thresyn.drivers.engines import driver_for
from thresyn.model.array import commands as c
from thresyn.model.array.interface import RecallOptions
from thresyn.model.engines import model_for
from thresyn.model.ethernet import EthernetConfig
from thresyn.model.link import Kind
from thresyn.sim.checks.scoreboard import Scoreboard
from thresyn.sim.checks.suites import random_commands
from thresyn.sim.ethernet.network import SimulatedNetwork
from thresyn.sim.ethernet.virtual import compile_board
from thresyn.sim.line import SimulatedPort
from thresyn.sim.virtual import virtual_link
from thresyn.sim.wire import Wire

ETHERNET = EthernetConfig()


@pytest.fixture
def power_up(small_config, monkeypatch):
    monkeypatch.setattr("secrets.randbelow", random.Random(0).randrange)  # For the nonces.
    return lambda **faults: SimulatedNetwork(compile_board(small_config, ETHERNET), **faults)


def scored(link):
    config = checked_config(link)
    return Scoreboard(driver_for(config, link), model_for(config))


def over_udp(network):
    return scored(Link(UdpTransport(network.socket(), "the cable", network.clock)))


def over_uart(network, config):
    board = network.neighbour.board
    port = SimulatedPort(Wire(board, virtual_link(config)[1].divisor), board.link.clock_hz)
    return scored(Link(UartTransport(port, "the line", port.clock)))


def learn(scoreboard, pattern=True):
    scoreboard.run("write", lambda d: d.write_patterns(0, np.full((1, 16), pattern)))
    scoreboard.run("hold", lambda d: d.hold(1, "hebb"))
    scoreboard.run("hebb", lambda d: d.hebb(0, 3, 1))


def test_ten_thousand_commands_lost_repeated_reordered_and_delayed(power_up, count_sent):
    """A pattern learned twice would show in the weights that follow each learning command."""
    network = power_up(fault_rate=0.2, latency=2e-4)
    scoreboard = over_udp(network)
    link = scoreboard.device.channel
    sent, rng = count_sent(link), np.random.default_rng(0)
    random_commands(scoreboard, rng, 300)
    while sum(sent.values()) < 7000:
        scoreboard.run("clear", lambda d: d.clear(16))
        learn(scoreboard, rng.random(16) < 0.5)
        scoreboard.run("weights", lambda d: d.read_weights())
    probes = rng.random((3000, 16)) < 0.5  # These fill the window, and so overtake each other.
    scoreboard.run("recall", lambda d: d.recall(probes, RecallOptions("rounds", 1)))
    assert min(network.faults.values()) > 100
    assert link.resends > 300
    assert sent[True] > 200


def test_everything_that_two_hosts_ever_sent_comes_again(power_up):
    """Each HELLO, write and learning command arrives after all the later ones, in both orders."""
    network, history = power_up(), []
    carry = network.carry
    network.carry = lambda *args, **way: history.append((args, way)) or carry(*args, **way)
    learn(first := over_udp(network))
    second = over_udp(network)
    second.model = first.model
    second.run("clear", lambda d: d.clear(16))
    learn(second, pattern=False)
    for args, way in [*history, *history[::-1]]:
        carry(*args, **way)
    assert second.run("weights", lambda d: d.read_weights()).max() == 3
    assert not second.run("patterns", lambda d: d.read_patterns()).any()
    with pytest.raises(DeviceError, match="another program has taken it"):
        first.device.status()
    assert second.device.status().count == 1


@pytest.mark.parametrize("jumps", [0, 1, 2, 3, 4])
def test_serials_wrap_around_and_a_reset_is_noticed_at_any(power_up, small_config, jumps):
    network = power_up()
    ahead = network.socket()
    for jump in range(1, jumps + 1):
        ahead.send(datagram(jump * (2**30 - 2), Frame(Kind.HELLO, 1, 0, b"")))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("thresyn.devices.transports.udp.LEAD", 2)
        scoreboard = over_udp(network)
    learn(scoreboard)
    assert scoreboard.run("weights", lambda d: d.read_weights()).max() == 3
    network.neighbour.board = compile_board(small_config, ETHERNET)
    with pytest.raises(DeviceError, match="has been reset"):
        scoreboard.device.status()


def test_a_long_command_is_waited_for_without_resending(power_up, monkeypatch):
    monkeypatch.setattr("thresyn.devices.link.QUIET", 0.001)
    scoreboard = over_udp(network := power_up())
    learn(scoreboard)
    began = network.clock()
    scoreboard.run("hebb", lambda d: d.hebb(0, 1, 1000))
    assert network.clock() - began > 0.005
    assert scoreboard.device.channel.resends == 0


def test_a_pulled_cable_is_an_error_within_seconds_and_leaves_the_uart_working(
    power_up, small_config
):
    scoreboard = over_udp(network := power_up())
    learn(scoreboard)
    board, sends = network.neighbour.board, network.socket()
    # Replies that can never leave fill the board's buffer, with more requests behind them.
    reads = struct.pack("<I", c.READ_COLUMN.opcode) * 50
    nonce, serial = scoreboard.device.channel._nonce, scoreboard.device.channel.transport._sent
    board.plugged = False
    for k in range(1, 9):
        sends.send(datagram(serial + k, Frame(Kind.RUN, nonce, k, reads)))
    network.wait(0, 0.001)
    serial_host = over_uart(network, small_config)
    assert serial_host.device.read_weights().max() == 3

    network.carry, began = lambda *args, **way: None, network.clock()
    with pytest.raises(SilentError, match="No answer from the cable"):
        scoreboard.device.status()
    assert network.clock() - began < SILENCE + 0.1


def test_the_uart_and_the_network_share_one_memory_and_one_connection(power_up, small_config):
    network = power_up()
    learn(first := over_udp(network))
    second = over_uart(network, small_config)
    second.model = first.model
    with pytest.raises(DeviceError, match="another program has taken it"):
        first.device.hebb(0, 3, 1)
    assert second.run("weights", lambda d: d.read_weights()).max() == 3
    for _ in range(100):  # Its frames now compete with those of the host that lost.
        first.device.channel.transport._sent += 1
        stray = datagram(first.device.channel.transport._sent, Frame(Kind.RUN, 1, 0, bytes(400)))
        network.neighbour.send(1, stray)
    random_commands(second, np.random.default_rng(0), second.commands + 20)
    third = over_udp(network)
    third.model = first.model
    third.run("snapshot", lambda d: d.snapshot())
    with pytest.raises(DeviceError, match="another program has taken it"):
        second.device.status()


def test_no_mangled_frame_stops_the_board(power_up):
    network, rng = power_up(), np.random.default_rng(0)
    scoreboard, board = over_udp(network), network.neighbour.board
    learn(scoreboard)
    ether = Ether(src="02:00:00:00:00:01", dst=ETHERNET.mac.hex(":"))
    hosts = {"src": "169.254.0.1", "dst": ETHERNET.address}
    asking = bytes(ether / ARP(psrc=hosts["src"], pdst=hosts["dst"], hwsrc=ether.src))
    for size in [*range(140), *rng.integers(1600, size=30).tolist()]:
        ping = bytes(ether / IP(**hosts) / ICMP() / rng.bytes(size))
        to_port = struct.pack(">HHH", 1, 29800, rng.integers(2 * size + 1)) + rng.bytes(size)
        for frame in (ping, bytes(ether / IP(proto=17, **hosts) / to_port), asking):
            board.send(frame.ljust(60, b"\0"))
            board.send((frame + rng.bytes(1600))[: rng.integers(1, 2 ** rng.integers(5, 11))])
        network.wait(0, 1e-4)
    network.wait(0, 1)
    assert scoreboard.run("weights", lambda d: d.read_weights()).max() == 3
    board.send(bytes(ether / IP(**hosts) / ICMP() / bytes(56)))
    assert [Ether(frame)[ICMP].type for frame in board.advance(2000)] == [0]


def test_the_virtual_board_serves_udp_on_loopback(virtual_board, thresyn_cli):
    options = "--board=colorlight-5a-75b", "--preset=ethernet", "--set=read_latency=1"
    address, process = virtual_board(*options)
    assert address.startswith("udp://127.0.0.1:")
    patterns = np.random.default_rng(0).random((2, 16)) < 0.5
    with Memory(16, on=address) as memory:
        memory.store(patterns)
    with Memory.attach(address) as memory:
        assert (memory.recall(patterns).states == patterns).all()
        process.terminate()
        process.wait()
        with pytest.raises(DeviceError, match="Check the cable"):
            memory.recall(patterns)


def test_a_port_where_something_else_listens(monkeypatch):
    monkeypatch.setattr("thresyn.devices.transports.udp.OPENING_SILENCE", 0.05)
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as other:
        other.bind(("127.0.0.1", 0))
        with pytest.raises(SilentError, match="No thresyn board answers at udp:"):
            connect("udp://{}:{}".format(*other.getsockname()))


@pytest.mark.parametrize(
    "rest",
    [
        "",
        ":5",
        "127.0.0.1:x",
        "127.0.0.1:0",
        "127.0.0.1:70000",
        "127.0.0.1/a",
        "a@127.0.0.1",
        "[::1",
    ],
)
def test_a_malformed_address(rest):
    with pytest.raises(InputError, match="udp://HOST:PORT"):
        connect(f"udp://{rest}")


def test_auto_opens_no_socket(monkeypatch):
    monkeypatch.setattr("thresyn.devices.transports.uart.candidate_ports", list)
    monkeypatch.delattr("socket.socket")
    with pytest.raises(DeviceError, match="No serial port"):
        connect("auto")
