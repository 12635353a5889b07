"""The cache of compiled simulators and bitstreams."""

import functools
import hashlib
import io
import json
import pickle
import shutil
import zlib
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

from filelock import FileLock

import thresyn.hdl
import thresyn.model
from thresyn.common.cache_folder import cache_root

CHECKSUMS = "checksums.json"


def digest(*parts: object) -> str:
    """A hash of strings, bytes, configurations and contents."""
    hasher = hashlib.sha256()
    for part in parts:
        pickled = io.BytesIO()
        pickler = pickle.Pickler(pickled)
        pickler.fast = True  # Without its memo, equal values pickle alike.
        pickler.dump(part)
        hasher.update(pickled.getvalue())
    return hasher.hexdigest()[:24]


@functools.cache
def source_digest() -> str:
    """A hash of everything that goes into elaborating a design."""
    folders = [Path(package.__path__[0]) for package in (thresyn.hdl, thresyn.model)]
    files = [file for folder in folders for file in sorted(folder.rglob("*.py"))]
    files.append(Path(__file__).with_name("faults.py"))
    return digest(version("amaranth"), *(file.read_bytes() for file in files))


def cached(kind: str, key: str, make: Callable[[Path], object]) -> Path:
    """The folder for `key`, which `make` fills the first time, and again if it is damaged."""
    folder = cache_root() / kind / key
    if _is_whole(folder):
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        if not _is_whole(folder):
            scratch = folder.with_suffix(".partial")
            shutil.rmtree(scratch, ignore_errors=True)  # A killed process leaves it behind.
            scratch.mkdir()
            try:
                make(scratch)
                names = [file.name for file in scratch.iterdir() if file.name != CHECKSUMS]
                checksums = {name: _checksum(scratch / name) for name in names}
                (scratch / CHECKSUMS).write_text(json.dumps(checksums))
                shutil.rmtree(folder, ignore_errors=True)
                scratch.rename(folder)
            finally:
                shutil.rmtree(scratch, ignore_errors=True)
    return folder


def _is_whole(folder: Path) -> bool:
    """A library that a full disk or a power cut has truncated would kill the process."""
    try:
        checksums = json.loads((folder / CHECKSUMS).read_bytes())
        return all(_checksum(folder / name) == checksum for name, checksum in checksums.items())
    except OSError, ValueError:
        return False


def _checksum(file: Path) -> int:
    return zlib.crc32(file.read_bytes())
