"""The files that an experiment leaves in its folder."""

import csv
import io
import json
import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from importlib.metadata import version
from itertools import count
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from thresyn.common.errors import InputError
from thresyn.common.files import FilePath, check_writable, write_atomically
from thresyn.experiments.rig import Rig
from thresyn.model.array.config import ArrayConfig

Row = dict[str, Any]
RUN_FILE = "run.json"


def run_facts(rig: Rig, settings: Mapping[str, Any], builds: Iterable[ArrayConfig]) -> Row:
    """What it takes to repeat a run, and what it ran on."""
    return {
        "version": version("thresyn"),
        "seed": rig.seed,
        "networks": rig.networks,
        **settings,
        "on": str(rig.on),
        "builds": [asdict(build) for build in dict.fromkeys(builds)],
        "cycles": rig.cycles or None,
    }


def device_name(facts: Row) -> str:
    names = {"model": "the golden model", "sim": "the simulated RTL", "auto": "a serial port"}
    return names.get(facts["on"], f"the serial port {facts['on']}")


def as_csv(rows: Sequence[Row]) -> bytes:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), lineterminator="\n")
    writer.writeheader()
    for row in rows:
        writer.writerow({k: round(v, 6) if isinstance(v, float) else v for k, v in row.items()})
    return text.getvalue().encode()


def as_json(facts: Row) -> bytes:
    return json.dumps(facts, indent=2).encode() + b"\n"


def whole_ticks() -> MaxNLocator:
    return MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True, min_n_ticks=1)


def as_png(figure: Figure) -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format="png", dpi=110)
    return file.getvalue()


def unused_folder(name: str) -> Path:
    """`name`, or else name-2, name-3 and so on, so that earlier results stay."""
    paths = (Path(name if number == 1 else f"{name}-{number}") for number in count(1))
    return next(path for path in paths if not os.path.lexists(path))


def claim_folder(name: str) -> Path:
    """Make an `unused_folder`. Runs that end at the same moment each get their own."""
    while True:
        with suppress(FileExistsError):
            (folder := unused_folder(name)).mkdir()
            return folder


def check_folder(folder: FilePath, names: Iterable[str]) -> None:
    """Refuse a folder now, rather than after the work that it is to hold."""
    path = Path(folder)
    if path.is_dir():
        for name in names:
            check_writable(path / name)
    elif path.exists():
        raise InputError(f"Cannot write into {folder}: it is not a folder.")
    elif path.parent.is_dir():
        check_writable(path)
    else:
        check_folder(path.parent, ())


def write_folder(folder: FilePath, files: Mapping[str, bytes]) -> None:
    check_folder(folder, files)
    Path(folder).mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        with write_atomically(Path(folder) / name) as file:
            file.write(content)
