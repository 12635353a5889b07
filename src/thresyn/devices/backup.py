"""Keeping what a board holds safe on disk while it is used for something else."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
from platformdirs import user_state_path

from thresyn.common import progress
from thresyn.common.errors import DeviceError, InputError
from thresyn.common.files import FilePath, open_archive, save_archive

KIND, VERSION = "backup", 1


def new_backup_path() -> Path:
    folder = user_state_path("thresyn", ensure_exists=True)
    return folder / f"backup-{datetime.now():%Y%m%d-%H%M%S-%f}.npz"


def save_backup(device: Any, path: FilePath) -> Any:
    """Write what `device` holds to `path`, and return it."""
    with progress.task("Saving what the board holds"):
        contents = device.snapshot()
    fields = asdict(contents)
    arrays = {name: fields.pop(name) for name in list(fields) if np.ndim(fields[name])}
    save_archive(path, KIND, VERSION, {"config": asdict(device.config), "fields": fields}, **arrays)
    return contents


def read_backup(model: Any, path: FilePath) -> Any:
    """The contents in `path`, which must come from the build that `model` stands for."""
    with open_archive(path, KIND, VERSION) as (facts, arrays):
        contents = type(model.snapshot())(**facts["fields"], **arrays)
        same_build = facts["config"] == asdict(model.config)
    if not same_build:
        raise InputError(f"{path} was saved from another build: {facts['config']}.")
    return contents


@contextmanager
def advising_restore(doing: str, path: FilePath) -> Iterator[None]:
    """Say how to use the backup: at the start, and again if the board is lost."""
    advice = f"`thresyn hil --restore {path}` puts back what the board held"
    with progress.task(f"{doing}. If this is cut off, {advice}"):
        try:
            yield
        except DeviceError as error:
            raise DeviceError(f"{error} {advice}.") from None


@contextmanager
def borrowing(device: Any) -> Iterator[None]:
    """Put back afterwards what `device` holds now. A backup remains only if that is not done."""
    path = new_backup_path()
    contents, reachable = save_backup(device, path), True
    with advising_restore("Using the board", path):
        try:
            yield
        except DeviceError:
            reachable = False
            raise
        finally:
            if reachable:
                device.restore(contents)
                path.unlink()
