"""Shared fixtures. Each design has to be compiled, so many tests use the same small one."""

import json
import subprocess
import sys
from contextlib import ExitStack

import pytest
from hypothesis import settings

from thresyn.cli.main import main
from thresyn.model.array.config import ArrayConfig

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

SMALL = ArrayConfig(neurons=16, lanes=4, patterns=16, trials=True)


@pytest.fixture
def small_config():
    return SMALL


@pytest.fixture
def small_options():
    """The command-line options that describe `small_config`."""
    return [
        "--neurons=16",
        "--lanes=4",
        "--set=patterns=16",
        "--set=trials=true",
        "--set=sums_in_ram=0",
    ]


@pytest.fixture
def thresyn_cli(capsys, tmp_path, monkeypatch):
    """Runs a command in an empty folder. Gives its status, its output or JSON, and its errors."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return status, json.loads(out) if "--json" in arguments and out else out, err

    return run


@pytest.fixture
def interrupt_saving(monkeypatch):
    """Once called, Ctrl-C comes halfway through writing any archive."""

    def interrupted(file, **arrays):
        file.write(b"half")
        raise KeyboardInterrupt

    return lambda: monkeypatch.setattr("numpy.savez_compressed", interrupted)


@pytest.fixture
def virtual_board(small_options, tmp_path, monkeypatch):
    """Starts `thresyn virtual-board`. Gives its port and its process."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    with ExitStack() as stack:

        def start(*options):
            command = [sys.executable, "-m", "thresyn", "virtual-board", *small_options, *options]
            process = stack.enter_context(
                subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
            )
            stack.callback(process.terminate)
            return process.stdout.readline().strip(), process

        yield start
