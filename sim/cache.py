"""The cache of compiled simulators and bitstreams."""

import functools
import hashlib
import io
import os
import pickle
import shutil
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

import thresyn.hdl
import thresyn.model


def cache_root() -> Path:
    return Path(os.environ.get("THRESYN_CACHE") or user_cache_path("thresyn")).resolve()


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
    """The folder for `key`, which `make` fills the first time. It appears whole or not at all."""
    folder = cache_root() / kind / key
    if folder.is_dir():
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        if not folder.is_dir():
            scratch = folder.with_suffix(".partial")
            shutil.rmtree(scratch, ignore_errors=True)  # A killed process leaves it behind.
            scratch.mkdir()
            try:
                make(scratch)
                scratch.rename(folder)
            finally:
                shutil.rmtree(scratch, ignore_errors=True)
    return folder
