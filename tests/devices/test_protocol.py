"""The bytes on the line, pinned to the protocol's version."""

import pkgutil
from dataclasses import astuple, replace
from itertools import count
from types import SimpleNamespace

import pytest

import thresyn.hdl.link
from thresyn import DeviceError, InputError
from thresyn.devices import transports
from thresyn.devices.board import TRANSPORTS, checked_config, connect
from thresyn.devices.frames import Frame
from thresyn.devices.hil import run_suite
from thresyn.devices.layers import config_for
from thresyn.devices.link import Link
from thresyn.devices.transports.uart import FrameDecoder, delimited
from thresyn.drivers.base import Driver
from thresyn.drivers.engines import driver_for
from thresyn.model.array.commands import STATUS
from thresyn.model.array.config import ArrayConfig
from thresyn.model.layers.config import LayersConfig
from thresyn.model.layers.interface import Network
from thresyn.model.link import OLDEST_PROTOCOL, PROTOCOL, Kind, LinkConfig, identity
from thresyn.sim.cxxrtl.compiled import CompiledCore

ARRAY = ArrayConfig(neurons=100, lanes=20, sums_in_ram=7, trials=True)
CONFIGS = {1: ARRAY, 2: LayersConfig()}
LINK = LinkConfig(clock_hz=45_000_000, heartbeat=2**19, window=8192, reply_buffer=512)
BUILD_ID = 0xC0FFEE42
IDENTITIES = {
    1: {
        1: "01010d09 40a5ae02 42eeffc0 6400 0800 1400 6400 0100 4000 0100 0000 0700 0100 0000 0000",
        2: "01020d09 40a5ae02 42eeffc0 1000 1000 1000 0300 0400 f000 0001 ff00 1000 0b00 0800 0500"
        "1000 0e00 0800 0100 0100 0000 0000 0000",
    },
    2: {
        1: "02010d09 40a5ae02 42eeffc0 6400 0800 1400 6400 0100 4000 0100 0000 0700 0100 0000 0000"
        "0000 0000",
        2: "02020d09 40a5ae02 42eeffc0 1000 1000 1000 0300 0400 f000 0001 ff00 1000 0b00 0800 0500"
        "1000 0e00 0800 0100 0100 0000 0000 0000 0000 0000",
    },
}
"""By version and engine. Boards out there send these: add a version, and never edit one."""


def board_that_says(about):
    """A transport with nothing of the UART in it. It keeps what it is sent."""
    sent = []

    def transfer(frames):
        sent.extend(frames)
        return [frame._replace(payload=about) for frame in frames]

    return SimpleNamespace(
        name="the stand-in",
        transfer=transfer,
        seconds_for=lambda size: 0,
        clock=count(step=0.001).__next__,
        close=None,
        sent=sent,
    )


@pytest.mark.parametrize(
    ("frame", "line"),
    [
        (Frame(Kind.HELLO, 0x1234, 1, b""), "00 0434120105b5f6b458 00"),
        (Frame(Kind.BUSY, 0, 0, b""), "00 01010106c0ac1d20ba 00"),
        (
            Frame(Kind.HELLO, 0x1234, 1, bytes.fromhex(IDENTITIES[1][1])),
            "00 043412010e01010d0940a5ae0242eeffc06402080214026402010240020101010207020101010101"
            "050faee52c 00",
        ),
    ],
)
def test_the_header_crc_and_framing_are_those_of_every_version(frame, line):
    assert delimited(frame) == bytes.fromhex(line)
    assert FrameDecoder().feed(bytes.fromhex(line)) == [frame]


@pytest.mark.parametrize("engine", CONFIGS)
def test_a_change_to_the_identity_needs_a_new_version(engine):
    pinned = bytes.fromhex(IDENTITIES[PROTOCOL][engine])
    assert identity(engine, CONFIGS[engine], LINK, BUILD_ID).hex(" ", 2) == pinned.hex(" ", 2)


@pytest.mark.parametrize("engine", CONFIGS)
@pytest.mark.parametrize("version", range(OLDEST_PROTOCOL, PROTOCOL + 1))
def test_every_version_in_the_range_is_understood_whatever_its_build_id(version, engine):
    link = Link(board_that_says(bytes.fromhex(IDENTITIES[version][engine])))
    assert (link.version, link.identity.build_id) == (version, BUILD_ID)
    assert repr(checked_config(link)) == repr(CONFIGS[engine])


def test_fields_that_are_not_announced_take_their_defaults():
    assert ArrayConfig.announced(astuple(ARRAY)[:3]) == ArrayConfig(neurons=100, lanes=20)


@pytest.mark.parametrize(
    ("start", "message"),
    [
        ([PROTOCOL + 1], "Upgrade thresyn"),
        ([OLDEST_PROTOCOL - 1], "load a new bitstream"),
        ([PROTOCOL, 9], "does not know"),
    ],
)
def test_what_the_host_cannot_talk_to_is_refused(start, message):
    about = bytes(start) + bytes.fromhex(IDENTITIES[1][1])[len(start) :]
    with pytest.raises(DeviceError, match=message):
        checked_config(Link(board_that_says(about)))


def test_a_command_newer_than_the_board_is_not_sent():
    board = board_that_says(bytes.fromhex(IDENTITIES[1][1]))
    with pytest.raises(DeviceError, match="needs protocol version 2"):
        Driver(ARRAY, Link(board)).call(replace(STATUS, since=2))
    assert [frame.kind for frame in board.sent] == [Kind.HELLO]


def test_an_older_layer_engine_is_not_given_what_it_would_misread():
    core = CompiledCore(config := config_for([2, 1]))
    core.version = 1
    device = driver_for(config, core)
    with pytest.raises(DeviceError, match="ReLU needs protocol version 2"):
        device.restore(replace(Network.blank(2, 1), activation="relu"))
    with pytest.raises(DeviceError, match="Regression needs protocol version 2"):
        device.train("huber", 1, 1)
    assert device.snapshot().sizes.tolist() == [1, 1]


def test_each_transport_has_a_host_side_gateware_and_an_entry():
    hosts, gateware = (
        {module.name for module in pkgutil.iter_modules(package.__path__)}
        for package in (transports, thresyn.hdl.link)
    )
    assert hosts == TRANSPORTS.keys()
    assert {"ethernet" if name == "udp" else name for name in hosts} <= gateware
    with pytest.raises(InputError, match="no transport 'pigeon'"):
        connect("pigeon://loft")


def test_hil_checks_what_an_older_board_has(small_config):
    core = CompiledCore(small_config)
    core.version = 1
    results, _ = run_suite(driver_for(small_config, core))
    passed = {result.name for result in results if result.failure is None}
    assert len(passed) == len(results)
    assert {"pattern RAM", "recall", "putting the contents back"} < passed
