"""The notes on what a board holds, which the host keeps because a board has no room for them."""

import json
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from thresyn.common.errors import InputError
from thresyn.common.files import write_atomically
from thresyn.devices import backup
from thresyn.memory import coding
from thresyn.memory.file import read_memory
from thresyn.memory.notes import Notes, as_facts, from_facts
from thresyn.memory.sigmoid import Sigmoid
from thresyn.model.array.config import ArrayConfig
from thresyn.model.array.interface import Contents

FOLDER = "notes"
NO_WEIGHTS = np.empty((0, 0), np.int32)


def remember(contents: Contents, notes: Notes) -> None:
    """Keep `notes` for a board that has these patterns and this rule, whatever its weights.

    Failing to costs no more than the names, the next time that the board is attached.
    """
    if notes.names:
        with suppress(OSError, InputError):
            backup.state_folder(FOLDER).mkdir(parents=True, exist_ok=True)
            with write_atomically(_entry(contents), durable=False) as file:
                file.write(json.dumps(as_facts(notes, contents)).encode())
            backup.prune(FOLDER, backup.MOST_INDEXED)


def notes_on(contents: Contents, config: ArrayConfig, graded: bool) -> Notes:
    """The host's, if it has any, for a board of `config` that holds `contents`."""
    count, inputs = contents.patterns.shape
    notes = _found(contents) or Notes(
        neurons=inputs, sigmoid=None, names=coding.unused_names((), count)
    )
    sigmoid = notes.sigmoid if config.graded else None
    if graded or contents.rule == "graded hebb":
        sigmoid = sigmoid or Sigmoid()
    neurons = config.neurons if contents.rule == "prototype" else inputs
    return replace(notes, neurons=neurons, sigmoid=sigmoid)


def _found(contents: Contents) -> Notes | None:
    """From a memory's file with these contents, or from `remember`: whichever was seen last."""
    entry, indexed = _entry(contents), backup.state_folder("index") / backup.digest(contents)
    with suppress(OSError, InputError):
        newer = not entry.exists() or indexed.stat().st_mtime_ns > entry.stat().st_mtime_ns
        if newer and (path := backup.file_holding(contents)):
            return read_memory(path).notes
    with suppress(OSError, KeyError, TypeError, ValueError):
        return from_facts(json.loads(entry.read_bytes()), contents)
    return None


def _entry(contents: Contents) -> Path:
    """Named after the patterns and the rule, since the weights would have to be read back."""
    key = Contents(contents.threshold_bits, NO_WEIGHTS, contents.patterns, contents.rule)
    return backup.state_folder(FOLDER) / backup.digest(key)
