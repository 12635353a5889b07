"""pyserial against the virtual board, and against ports with no board behind them."""

import os
import tty
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import pytest
from serial.tools.list_ports_common import ListPortInfo

from thresyn import DeviceError, InputError, Memory

PATTERNS = np.random.default_rng(1).random((2, 16)) < 0.5


def usb_port(device, vid=0x0403, pid=0x6010):
    port = ListPortInfo(device, skip_link_detection=True)
    port.vid, port.pid = vid, pid
    return port


@pytest.fixture
def silent_port():
    ours, theirs = os.openpty()
    tty.setraw(theirs)
    os.set_blocking(ours, False)
    yield SimpleNamespace(name=os.ttyname(theirs), far_end=ours)
    os.close(ours)
    os.close(theirs)


def test_hil_passes_and_puts_the_memory_back(virtual_board, thresyn_cli):
    port, _ = virtual_board()
    with Memory(16, on=port) as memory:
        memory.store(PATTERNS)
        before = memory.thresholds
    status, report, _ = thresyn_cli("hil", "--on", port, "--json")
    assert (status, report["mismatches"]) == (0, 0)
    cases = ElementTree.parse(report["junit"]).findall(".//testcase")
    assert {"threshold RAM", "Hebbian rule", "perceptron rule", "recall"} < {
        c.get("name") for c in cases
    }
    with Memory.attach(port) as memory:
        assert (memory.thresholds == before).all()
        assert (memory.patterns == PATTERNS).all()

    assert "exists" in thresyn_cli("hil", "--on", port, "--backup", report["backup"])[2]
    crowded = Memory(16)
    crowded.store(np.random.default_rng(0).random((17, 16)) < 0.5, "hebb")
    crowded.save("crowded.npz")
    with pytest.raises(InputError, match="holds 16"):
        Memory.load("crowded.npz", on=port)
    with Memory.attach(port) as memory:
        assert (memory.thresholds == before).all()

    Memory(9, on=port).close()
    assert thresyn_cli("hil", "--on", port, "--restore", report["backup"])[0] == 0
    with Memory.attach(port) as memory:
        assert (memory.thresholds == before).all()


def test_hil_names_a_stuck_bit(virtual_board, thresyn_cli):
    port, _ = virtual_board("--stuck-bit=13,6,2")
    status, out, _ = thresyn_cli("hil", "--on", port)
    assert status == 1
    assert "neuron 13, input 6" in next(
        line for line in out.splitlines() if "threshold RAM" in line
    )
    assert "neuron 13, input 6" in Path("thresyn-hil.xml").read_text()


def test_a_board_gives_what_the_model_gives_until_it_is_unplugged(virtual_board):
    port, process = virtual_board()
    memory, model = Memory(16, on=port), Memory(16)
    assert memory.store(PATTERNS).recall == model.store(PATTERNS).recall
    assert (memory.thresholds == model.thresholds).all()
    assert (
        memory.trials(5, 300, seed=2**32 - 1).recalled.tolist()
        == model.trials(5, 300, seed=2**32 - 1).recalled.tolist()
    )
    with pytest.raises(DeviceError, match="in use"):
        Memory(16, on=port)
    process.kill()
    process.wait()
    with pytest.raises(DeviceError, match="still plugged in"):
        memory.recall(PATTERNS)


def test_auto_writes_only_to_ports_with_a_known_usb_id(virtual_board, silent_port, monkeypatch):
    ports = [usb_port(silent_port.name, 0x2341, 0x0043)]
    monkeypatch.setattr("serial.tools.list_ports.comports", lambda: ports)
    with pytest.raises(DeviceError, match="No serial port has the USB ID"):
        Memory(16, on="auto")
    ports.append(usb_port(virtual_board()[0]))
    with Memory(16, on="auto") as memory:
        assert memory.config.neurons == 16
    with pytest.raises(BlockingIOError):
        os.read(silent_port.far_end, 1)


def test_ports_without_a_board(silent_port, tmp_path, monkeypatch):
    monkeypatch.setattr("thresyn.devices.link.GREETING_SILENCE", 0.02)
    with pytest.raises(DeviceError, match="No thresyn board answers"):
        Memory(16, on=silent_port.name)
    with pytest.raises(DeviceError, match="no serial port"):
        Memory(16, on=tmp_path / "ttyUSB9")
    (tmp_path / "notes").write_text("keep")
    with pytest.raises(DeviceError, match="as a serial port"):
        Memory(16, on=tmp_path / "notes")
    assert (tmp_path / "notes").read_text() == "keep"


def test_doctor_and_hil_show_the_build_id(virtual_board, thresyn_cli, monkeypatch):
    port, _ = virtual_board()
    monkeypatch.setattr("serial.tools.list_ports.comports", lambda: [usb_port(port)])
    monkeypatch.setattr("thresyn.devices.hil.checks_for", lambda config: {})
    build_id = thresyn_cli("hil", "--json")[1]["build_id"]
    assert int(build_id, 16)
    assert f"build ID {build_id}" in thresyn_cli("hil")[1]
    assert f"build ID {build_id}" in thresyn_cli("doctor")[1]


def test_udev_rules_cover_the_colorlights_programmer(thresyn_cli):
    assert 'ATTRS{idProduct}=="6014"' in thresyn_cli("doctor", "--udev")[1]


def test_the_virtual_board_is_refused_without_pseudo_terminals(thresyn_cli, monkeypatch):
    monkeypatch.delattr("os.openpty")
    status, _, error = thresyn_cli("virtual-board")
    assert (status, "Windows" in error) == (1, True)
