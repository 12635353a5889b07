"""What the host left on each board when it last closed its port.

A board remembers the header of the last frame that it ran, until it is reset or greeted again. If
it still knows that `Mark`, nothing has happened to it since, and it need not be read.
"""

import hashlib
import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from thresyn.common.errors import InputError
from thresyn.common.files import open_archive, save_archive
from thresyn.devices.backup import Held, as_archive, from_archive, prune, state_folder

KIND, VERSION = "handover", 1
MOST_BOARDS = 16


class Mark(NamedTuple):
    """Both are random, so another host leaves the same one once in 2**30 times."""

    nonce: int
    sequence: int


class Handover(NamedTuple):
    mark: Mark
    held: Held | None
    """None if the board has learned since it was last read or written whole."""


def read_handover(port: str) -> Handover | None:
    with suppress(InputError), open_archive(_path(port), KIND, VERSION) as (facts, arrays):
        held = from_archive(facts["fields"], arrays) if arrays else None
        return Handover(Mark(*map(int, facts["mark"])), held)
    return None


def write_handover(port: str, mark: Mark, held: Held | None) -> None:
    """Failing to costs no more than a needless reading."""
    fields, arrays = ({}, {}) if held is None else as_archive(held)
    with suppress(InputError, OSError):
        (path := _path(port)).parent.mkdir(parents=True, exist_ok=True)
        save_archive(path, KIND, VERSION, {"mark": mark, "fields": fields}, **arrays)
        prune("handovers", MOST_BOARDS)


def _path(port: str) -> Path:
    real = port if "://" in port else os.path.realpath(port)
    name = hashlib.sha256(os.fsencode(real)).hexdigest()[:16]
    return state_folder("handovers") / name
