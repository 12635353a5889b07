import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from thresyn.boards.catalog import BOARDS
from thresyn.cli.main import COMMANDS, GROUPS


def test_the_demo_recalls_every_letter_in_rtl(thresyn_cli):
    status, report, _ = thresyn_cli("demo", "--json")
    assert (status, report["mismatches"]) == (0, 0)
    assert report["rules"]["perceptron"]["exact"] == 7 > report["rules"]["hebb"]["exact"]
    assert min(report["rules"]["perceptron"]["cycles"]) > 0
    assert report["rules"]["perceptron"]["completed"]["exact"] == 7
    assert Image.open("thresyn-demo.png").width > 700


def test_verify_writes_waveforms(thresyn_cli):
    options = ["--neurons=3", "--bits=4", "--commands=1", "--waves=w.fst", "--simulator=icarus"]
    status, report, _ = thresyn_cli("verify", *options, "--json")
    assert (status, report["mismatches"], report["config"]["neurons"]) == (0, 0, 3)
    assert Path("w.fst").stat().st_size > 10_000


def test_a_missing_simulator_is_an_error(thresyn_cli, monkeypatch):
    monkeypatch.setenv("PATH", "")
    status, _, error = thresyn_cli("verify", "--neurons=2")
    assert (status, "apt install iverilog" in error) == (1, True)


def test_boards_are_listed(thresyn_cli):
    assert [board["name"] for board in thresyn_cli("boards", "--json")[1]["boards"]] == list(BOARDS)


def test_doctor_says_how_to_mend_things(thresyn_cli, monkeypatch):
    monkeypatch.setattr("serial.tools.list_ports.comports", list)
    monkeypatch.setenv("ICESPROG", "missing")
    assert thresyn_cli("doctor")[0] == 0
    status, out, _ = thresyn_cli("doctor", "--board=icesugar")
    assert (status, "icesprog was not found" in out) == (1, True)
    assert 'ATTRS{idProduct}=="6015"' in thresyn_cli("doctor", "--udev")[1]


@pytest.mark.parametrize(
    "command", [*COMMANDS, *(f"{group} {name}" for group in GROUPS for name in GROUPS[group])]
)
def test_every_command_has_help(thresyn_cli, capsys, command):
    with pytest.raises(SystemExit, match="0"):
        thresyn_cli(*command.split(), "--help")
    assert "--json" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("command", "unwanted"),
    [
        ("--help", {"numpy"}),
        ("reproduce --help", {"numpy"}),
        ("reproduce paper --help", {"sklearn", "amaranth"}),
        ("reproduce backprop --help", {"sklearn", "matplotlib"}),
        ("reproduce perceptron --table=or --on=model", {"sklearn", "matplotlib", "rich"}),
    ],
)
def test_a_command_imports_nothing_heavy_that_it_does_not_use(command, unwanted):
    arguments = [sys.executable, "-X", "importtime", "-m", "thresyn", *command.split()]
    done = subprocess.run(arguments, capture_output=True, text=True, check=True)
    imported = {line.split()[-1] for line in done.stderr.splitlines()}
    assert "thresyn.cli.main" in imported
    assert not imported & unwanted


def test_json_may_come_before_or_after_the_command_of_a_group(thresyn_cli):
    before = thresyn_cli("reproduce", "--json", "perceptron", "--table=or", "--on=model")[1]
    after = thresyn_cli("reproduce", "perceptron", "--table=or", "--on=model", "--json")[1]
    assert before == after
    assert before["converged"]


def test_progress_is_a_spinner_on_a_terminal_and_lines_elsewhere(thresyn_cli, monkeypatch):
    assert thresyn_cli("demo", "--on=model")[2] == "Training...\nMeasuring recall...\n"
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    shown = thresyn_cli("demo", "--on=model")[2]
    assert ("Training..." in shown, "\x1b[" in shown) == (True, True)


@pytest.mark.parametrize("rule", ["perceptron", "hebb"])
def test_a_graded_memory_recalls_the_pale_pictures_that_it_stored(thresyn_cli, rule):
    Path("pale").mkdir()
    for name, ink in zip("abc", np.random.default_rng(0).random((3, 8, 8)) < 0.5, strict=True):
        Image.fromarray(np.where(ink, 170, 255).astype(np.uint8)).save(f"pale/{name}.png")
    assert thresyn_cli("store", "pale", "--graded", "--rule", rule, "-o", "m.npz")[0] == 0
    results = thresyn_cli("recall", "m.npz", "pale", "--json")[1]["results"]
    assert [result["match"] for result in results] == ["a.png", "b.png", "c.png"]
