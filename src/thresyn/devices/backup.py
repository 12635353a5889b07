"""Backup files, and the host's index of which file has which contents."""

import hashlib
import json
from contextlib import suppress
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from platformdirs import user_state_path

from thresyn.common.errors import InputError, require_choice, require_int
from thresyn.common.files import FilePath, file_digest, open_archive, save_archive
from thresyn.devices.array import require_room_for
from thresyn.model.array.commands import RULES
from thresyn.model.array.config import ArrayConfig
from thresyn.model.array.interface import Contents
from thresyn.model.config import EngineConfig
from thresyn.model.layers.commands import ACTIVATIONS, SYNAPSES
from thresyn.model.layers.config import LayersConfig
from thresyn.model.layers.formats import Formats
from thresyn.model.layers.interface import Network

KIND, VERSION = "backup", 2
"""A network in version 1 names no activation, and has the sigmoid."""
MOST_BACKUPS = 100
MOST_A_PROCESS = 10
"""For each board, so that a loop over classifiers does not push out all the older backups."""
MOST_INDEXED = 1000

Held = Contents | Network
"""What either engine holds."""

_made: dict[str, list[Path]] = {}
"""This process's backups of each board."""


def state_folder(name: str) -> Path:
    return user_state_path("thresyn") / name


def oldest_first(folder: str) -> list[Path]:
    """The files in a folder of the host's own, less any that is still being written."""
    times = {}
    for path in state_folder(folder).glob("[!.]*"):
        with suppress(FileNotFoundError):  # Another process may be pruning.
            times[path] = path.stat().st_mtime_ns, path.name
    return sorted(times, key=times.__getitem__)


def prune(folder: str, keep: int) -> None:
    for path in oldest_first(folder)[:-keep]:
        path.unlink(missing_ok=True)


def new_backup_path() -> Path:
    folder = state_folder("backups")
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"What the board holds must be backed up first, and {folder} cannot be made: "
            f"{error.strerror}. XDG_STATE_HOME chooses another place."
        ) from None
    return folder / f"backup-{datetime.now():%Y%m%d-%H%M%S-%f}.npz"


def add_backup(board: str, config: EngineConfig, held: Held) -> Path:
    """A new file among the backups, in place of the oldest if they are too many."""
    write_backup(path := new_backup_path(), config, held)
    (made := _made.setdefault(board, [])).append(path)
    if len(made) > MOST_A_PROCESS:
        made.pop(1).unlink(missing_ok=True)  # The first is what the process found there.
    prune("backups", MOST_BACKUPS)
    return path


def write_backup(path: FilePath, config: EngineConfig, held: Held) -> None:
    fields, arrays = as_archive(held)
    save_archive(path, KIND, VERSION, {"config": asdict(config), "fields": fields}, **arrays)
    record_file(held, path)


def read_backup(path: FilePath) -> tuple[Held, Formats | None]:
    """The contents, and the formats of a network's numbers."""
    with open_archive(path, KIND, VERSION) as (facts, arrays):
        held = from_archive(facts["fields"], arrays)
        if isinstance(held, Contents):
            _check_contents(held)
            return held, None
        formats = Formats.from_fields(facts["config"])
        _check_network(held, formats)
        return held, formats


def require_fit(config: EngineConfig, held: Held, formats: Formats | None) -> None:
    """Any build with room for the contents will do, if its numbers mean the same."""
    if isinstance(config, ArrayConfig) and isinstance(held, Contents):
        require_room_for(config, held)
    elif isinstance(config, LayersConfig) and isinstance(held, Network):
        config.require_room(held.sizes.tolist(), held.synapse)
        if formats != config.formats:
            raise InputError(f"The network has {formats}, but this build has {config.formats}.")
    else:
        raise InputError(f"That file is not for the {config.engine} engine, which this build has.")


def as_archive(held: Held) -> tuple[dict[str, Any], dict[str, NDArray]]:
    """Its plain fields, and its arrays."""
    arrays = {name: value for name, value in vars(held).items() if np.ndim(value)}
    return {name: value for name, value in vars(held).items() if name not in arrays}, arrays


def from_archive(fields: dict[str, Any], arrays: dict[str, Any]) -> Held:
    return (Network if "sizes" in arrays else Contents)(**fields | arrays)


def digest(held: Held) -> str:
    """The same for equal contents, whatever their arrays' types."""
    fields, arrays = as_archive(held)
    hashed = hashlib.sha256(repr((fields, [array.shape for array in arrays.values()])).encode())
    for array in arrays.values():
        hashed.update(array.astype("<i4").tobytes())
    return hashed.hexdigest()


def record_file(held: Held, path: FilePath) -> None:
    """Note that `path` has `held`. Failing to costs no more than a needless backup."""
    entry = {"path": str(Path(path).resolve()), "digest": file_digest(path)}
    with suppress(OSError):
        (folder := state_folder("index")).mkdir(parents=True, exist_ok=True)
        (folder / digest(held)).write_text(json.dumps(entry))
        prune("index", MOST_INDEXED)


def record_for(on: object, held: Held, path: FilePath) -> None:
    """As `record_file`, if `on` is a board."""
    if on not in ("model", "sim"):
        record_file(held, path)


def file_holding(held: Held) -> Path | None:
    """The memory, network or backup that was last seen to have `held`, if it is unchanged."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        entry = json.loads((state_folder("index") / digest(held)).read_text())
        if entry["digest"] is not None and file_digest(entry["path"]) == entry["digest"]:
            return Path(entry["path"])
    return None


def _check_contents(held: Contents) -> None:
    rule = require_choice("its rule", held.rule, RULES)
    bits = require_int("its threshold_bits", held.threshold_bits, 2, 16)
    count, size = held.patterns.shape
    prototypes, levels = rule == "prototype", rule in ("graded hebb", "prototype")
    if (
        held.weights.shape != (count if prototypes else size, size)
        or held.labels.shape != (count if prototypes else 0,)
        or (held.patterns.dtype == bool) == levels
        or size < (1 if prototypes else 2)
    ):
        raise ValueError("its weights, patterns and rule do not match.")
    _check_codes(held.weights, bits)
    if levels:
        _check_codes(held.patterns, bits)


def _check_network(held: Network, formats: Formats) -> None:
    require_choice("its synapse", held.synapse, SYNAPSES)
    require_choice("its activation", held.activation, ACTIVATIONS)
    sizes = held.sizes.astype(np.int64, casting="safe")
    layered = sizes.ndim == 1 and len(sizes) > 1 and sizes.min() > 0
    if not layered or held.weights.shape != ((1 + sizes[:-1]) @ sizes[1:],):
        raise ValueError("its weights do not match its layers.")
    _check_codes(held.weights, formats.weight.bits)


def _check_codes(codes: NDArray, bits: int) -> None:
    """A faulty board may hold the one code that no rule makes, -2**(bits - 1)."""
    if codes.dtype.kind != "i" or ((codes < -(2 ** (bits - 1))) | (codes > 2 ** (bits - 1))).any():
        raise ValueError(f"its values are not codes of {bits} bits.")
