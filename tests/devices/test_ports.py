"""Real bridges' habits, as pyserial shows them on each system."""

import errno
import termios
from types import SimpleNamespace

import pytest
import serial
from serial.tools.list_ports_common import ListPortInfo

from thresyn import DeviceError
from thresyn.devices.board import connect
from thresyn.devices.frames import Frame
from thresyn.devices.ports import candidate_ports
from thresyn.devices.transports.uart import UartTransport, delimited
from thresyn.model.link import Kind

BRIDGES = {
    "Linux": [("ttyUSB9", "1-2:1.0", "X"), ("ttyUSB3", "1-2:1.1", "X")],
    "Linux, A alone": [("ttyUSB9", "1-2:1.0", "X"), ("ttyUSB3", "1-3:1.1", "Y")],
    "Windows": [("COM9", None, "FT1A"), ("COM3", None, "FT1B")],
    "Windows, no serial number": [("COM9", None, "5"), ("COM10", None, "5")],
    "macOS": [("/dev/cu.usbserial-140", "20-4", "XA"), ("/dev/cu.usbserial-141", "20-4", "XA")],
}
"""The name, location and serial number of a port A, and then of a port B."""


@pytest.fixture
def plug_in(monkeypatch):
    def plug_in(described):
        ports = [ListPortInfo(name, skip_link_detection=True) for name, _, _ in described]
        for port, (_, location, number) in zip(ports, described, strict=True):
            port.vid, port.pid, port.location, port.serial_number = 0x0403, 0x6010, location, number
        monkeypatch.setattr("serial.tools.list_ports.comports", lambda: ports)

    return plug_in


@pytest.fixture
def refusing(monkeypatch):
    """Makes every attempt to open a port raise an error. Gives the ports and rates tried."""

    def refusing(error):
        def refuse(name, baud, **_):
            tried.append((name, baud))
            raise error

        tried = []
        monkeypatch.setattr("serial.Serial", refuse)
        return tried

    return refusing


@pytest.mark.parametrize("system", BRIDGES)
def test_port_a_is_never_opened(system, plug_in, refusing):
    (a, *_), (b, *_) = BRIDGES[system]
    plug_in(BRIDGES[system])
    tried = refusing(ValueError())
    with pytest.raises(DeviceError, match="Cannot use"):
        connect("auto")
    with pytest.raises(DeviceError, match="port A"):
        connect(a.replace("/cu.", "/tty.") + "@115200")
    assert {name for name, _ in tried} == {b}


def test_port_b_alone_is_used_and_a_link_to_port_a_is_not(plug_in, tmp_path):
    plug_in(BRIDGES["macOS"][1:])
    assert len(candidate_ports()) == 1
    plug_in([(str(tmp_path / "ttyUSB0"), "1-2:1.0", None)])
    (tmp_path / "by-id").symlink_to(tmp_path / "ttyUSB0")
    with pytest.raises(DeviceError, match="port A"):
        connect(str(tmp_path / "by-id"))


@pytest.mark.parametrize(
    "error",
    [
        ValueError("no such rate"),
        serial.SerialException("no such rate"),
        OSError(errno.EINVAL, "no such rate"),
        termios.error(errno.EINVAL, "no such rate"),
    ],
)
def test_the_next_rate_is_tried_after_any_refusal(error, refusing):
    tried = refusing(error)
    with pytest.raises(DeviceError, match="no such rate"):
        connect("COM3")
    assert [baud for _, baud in tried] == [115_200, 3_000_000]


def test_replies_do_not_overflow_the_systems_buffer_during_a_long_write():
    def write(data):
        """Echo it, through a buffer of 4 KB."""
        waiting.extend(data[: 4096 - len(waiting)])
        port.in_waiting = len(waiting)

    def read(size):
        data, waiting[:size] = bytes(waiting[:size]), b""
        port.in_waiting = len(waiting)
        return data

    waiting, port = bytearray(), SimpleNamespace(read=read, write=write, close=None)
    frames = [Frame(Kind.RUN, 1, number, bytes(240)) for number in range(32)]
    assert sum(len(delimited(frame)) for frame in frames) > 8000
    assert UartTransport(port, "the echo").transfer(frames) == frames
