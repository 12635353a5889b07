"""The processor time and peak memory of whole commands, start-up and children included."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.datasets import load_digits
from timing import THRESYN, command_usage, shown
from workloads import Table, workload

from thresyn import Memory


@dataclass(frozen=True)
class Sizes:
    neurons: int
    """They hold a tenth as many patterns."""
    digits: int
    """Rows for a classifier."""


USUAL, LARGE = Sizes(100, 180), Sizes(2048, 1797)
PASSES = 5


class Row(NamedTuple):
    """A command, and the options that each column adds to it. None leaves that cell empty."""

    title: str
    command: str
    usual: str | None = ""
    large: str | None = None
    """Its input files are the large ones too."""
    sim: str | None = None
    preset: str | None = None
    """Of the virtual iCEBreaker."""


def _everywhere(command: str, *, title: str = "", preset: str = "default", large: str = "") -> Row:
    return Row(f"`{title or command.split()[0]}`", command, large=large, sim="", preset=preset)


ROWS = (
    Row("`--help`", "--help"),
    Row("`boards`", "boards"),
    Row("`doctor`", "doctor"),
    Row("`build`, cached", "build --board icebreaker"),
    Row("`export`", "export -o core", large="--board icebreaker"),
    Row("`verify`", "verify --neurons 5 --lanes 2 --bits 4 --commands 10", large="--commands 100"),
    Row("`demo`", "demo", usual="--on model", sim="", preset="default"),
    _everywhere("store patterns.npy -o memory.npz --replace"),
    _everywhere("recall memory.npz patterns.npy --noise 10%"),
    _everywhere("recall memory.npz --hide 50%", title="recall --hide"),
    _everywhere("forget copy.npz NAME"),
    _everywhere(f"train digits.csv -o network.npz --passes {PASSES}", preset="layers"),
    _everywhere("predict network.npz digits.csv", preset="layers"),
    _everywhere(
        f"train digits.csv -o regressor.npz --regress --passes {PASSES}",
        title="train --regress",
        preset="layers",
    ),
    _everywhere(
        "sweep --patterns 10 --flips 10 --bits 8 --orders rounds --networks 2 --jobs 1",
        large="--neurons 1000",
    ),
    Row("`reproduce paper`", "reproduce paper --networks 2 --jobs 1", large="--networks 20"),
    Row(
        "`reproduce perceptron`",
        "reproduce perceptron --table nand",
        usual="--on model",
        sim="",
        preset="layers",
    ),
    Row("`reproduce backprop`", "reproduce backprop"),
    Row("`hil`", "hil", usual=None, sim="--board icebreaker", preset="default"),
)


@dataclass(frozen=True)
class VirtualBoard:
    port: str
    pid: int

    def seconds(self) -> float:
        """The processor time that it has taken so far."""
        return int(Path(f"/proc/{self.pid}/schedstat").read_text().split()[0]) / 1e9


@contextmanager
def virtual_board(preset: str) -> Iterator[VirtualBoard]:
    command = [*THRESYN, "virtual-board", "--preset", preset]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield VirtualBoard(process.stdout.readline().strip(), process.pid)
        finally:
            process.terminate()


def digits(sizes: Sizes) -> tuple[np.ndarray, np.ndarray]:
    features, labels = load_digits(return_X_y=True)
    return features[: sizes.digits], labels[: sizes.digits]


def _folder_of_inputs(folder: Path, sizes: Sizes, seed: int) -> Path:
    folder.mkdir()
    np.save(folder / "patterns.npy", workload(seed, sizes.neurons, sizes.neurons // 10, 1)[0])
    np.savetxt(folder / "digits.csv", np.column_stack(digits(sizes)), "%d", ",")
    return folder


def _cell(folder: Path, command: str, *, runs: int = 1, board: VirtualBoard | None = None) -> str:
    """The last run counts. One before it compiles the simulators, and Python's bytecode."""
    environment = os.environ | {
        "PYTHONDONTWRITEBYTECODE": "",
        "PYTHONPYCACHEPREFIX": str(folder.parent / "bytecode"),
        "XDG_STATE_HOME": str(folder.parent / "state"),
    }
    for _ in range(runs):
        words = command.split()
        if "copy.npz" in words:  # The command changes it, so each run needs a new one.
            shutil.copy(folder / "memory.npz", folder / "copy.npz")
            words[words.index("NAME")] = Memory.load(folder / "copy.npz").names[0]
        before = board.seconds() if board else 0
        host, megabytes, error = command_usage(*words, cwd=folder, env=environment)
        if error is not None:
            raise SystemExit(f"thresyn {command}: {error}")
    if board:
        return f"{shown(host + board.seconds() - before)} ({shown(host)})"
    return f"{shown(host)}, {megabytes:.0f} MB"


def _cells(row: Row, usual: Path, large: Path) -> list[str]:
    cells = [
        "" if row.usual is None else _cell(usual, f"{row.command} {row.usual}", runs=2),
        "" if row.large is None else _cell(large, f"{row.command} {row.large}"),
        "" if row.sim is None else _cell(usual, f"{row.command} --on sim {row.sim}", runs=2),
    ]
    if row.preset is None:
        return [*cells, ""]
    with virtual_board(row.preset) as board:
        return [*cells, _cell(usual, f"{row.command} --on {board.port}", board=board)]


def commands(seed: int) -> Table:
    with tempfile.TemporaryDirectory() as scratch:
        usual = _folder_of_inputs(Path(scratch, "usual"), USUAL, seed)
        large = _folder_of_inputs(Path(scratch, "large"), LARGE, seed)
        return [
            ["Command", "Usual", "Large", "Simulator", "Virtual board (host alone)"],
            *([row.title, *_cells(row, usual, large)] for row in ROWS),
        ]
