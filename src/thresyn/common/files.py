"""Writing files whole or not at all, and the archive format that memories and networks share."""

import hashlib
import json
import os
import secrets
import shutil
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from tokenize import TokenError
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from thresyn.common import progress
from thresyn.common.errors import InputError

FilePath = str | os.PathLike[str]

MAX_ARCHIVE_BYTES = 2**28
"""Unpacked. The largest memory takes about a quarter of this."""


def check_writable(path: FilePath, *, inputs: Iterable[FilePath] = ()) -> None:
    """Refuse an output path now, rather than after the work that it is to hold."""
    target = Path(path).resolve()
    if target.exists() and any(Path(each).exists() and target.samefile(each) for each in inputs):
        raise InputError(f"Cannot write {path}: it is one of the inputs.")
    if target.is_dir():
        raise InputError(f"Cannot write {path}: it is a folder.")
    if target.exists() and not target.is_file():
        raise InputError(f"Cannot write {path}: it is not an ordinary file.")
    if not target.parent.is_dir():
        raise InputError(f"Cannot write {path}: the folder {target.parent} does not exist.")
    if not os.access(target.parent, os.W_OK):
        raise InputError(f"Cannot write {path}: no permission to write in {target.parent}.")


def can_write_in(folder: Path) -> bool:
    """Whether `folder` can be written in, once it has been made if it does not exist."""
    folder = folder.absolute()
    # Unlike Path.exists, this gives False for a path that may not be looked at.
    nearest = next(filter(os.path.lexists, (folder, *folder.parents)), None)
    return nearest is not None and os.access(nearest, os.W_OK | os.X_OK) and nearest.is_dir()


def holds_anything(path: Path) -> bool:
    """Whether writing to `path` would lose something."""
    return path.exists() and path.stat().st_size > 0


@contextmanager
def write_atomically(path: FilePath, *, durable: bool = True) -> Iterator[BinaryIO]:
    """A file that replaces `path` when the block ends without an error.

    Unless it is `durable`, nothing waits for the disk, so a power cut may leave it empty.
    """
    check_writable(path)
    target = Path(path).resolve()
    scratch = target.with_name(f".thresyn-{secrets.token_hex(6)}.partial")
    try:
        with scratch.open("xb") as file:
            yield file
            file.flush()
            if durable:
                os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, scratch)
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def locked(path: FilePath) -> Iterator[None]:
    """Wait for `path`, and keep it from other processes while it is read, changed and written."""
    from filelock import FileLock, Timeout  # Slow to import, and most commands need no lock.

    check_writable(path)
    target = Path(path).resolve()
    # Not the name itself, which may leave no room for more.
    key = hashlib.sha256(os.fsencode(target.name.casefold())).hexdigest()[:12]
    lock = FileLock(target.with_name(f".thresyn-{key}.lock"), is_singleton=True)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        with progress.task(f"Waiting for another command to finish with {path}"):
            lock.acquire()
    try:
        yield
    finally:
        if lock.lock_counter == 1:
            # A waiter that wins a deleted file tries again. Windows deletes it on release instead.
            with suppress(OSError):
                Path(lock.lock_file).unlink()
        lock.release()


def file_digest(path: FilePath) -> str | None:
    """None unless it is an ordinary file that can be read."""
    with suppress(OSError):
        if Path(path).is_file():
            with Path(path).open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    return None


class Origin:
    """The file that something is loaded from, if any. Make it before the file is read."""

    def __init__(self, path: FilePath | None = None) -> None:
        self._path = None if path is None else Path(path).resolve()
        self._digest = None if path is None else file_digest(path)

    @contextmanager
    def saving(self, path: FilePath) -> Iterator[None]:
        """Lock `path`. If it is this file, refuse to lose what another has saved there since."""
        with locked(path):
            same = Path(path).resolve() == self._path
            if same and file_digest(path) not in (None, self._digest):
                raise InputError(
                    f"{path} has changed since it was loaded, and saving over it would lose that "
                    "change. Save under another name, load it again, or delete it first."
                )
            yield
            if same:
                self._digest = file_digest(path)


def save_archive(
    path: FilePath, kind: str, version: int, facts: Mapping[str, Any], **arrays: Any
) -> None:
    """Write an .npz file of `arrays`, with a JSON header of `facts`."""
    header = json.dumps({"format": f"thresyn-{kind}", "version": version, **facts})
    with write_atomically(path) as file:
        np.savez_compressed(
            file, allow_pickle=False, header=np.frombuffer(header.encode(), np.uint8), **arrays
        )


def archive_kind(path: FilePath) -> str:
    """What `save_archive` was told that the file holds."""
    return _read_archive(path, "file")[0]["format"].removeprefix("thresyn-")


@contextmanager
def open_archive(
    path: FilePath, kind: str, version: int
) -> Iterator[tuple[dict[str, Any], dict[str, NDArray]]]:
    """The facts and arrays of a file of at most `version`.

    A KeyError, OverflowError, TypeError or ValueError in the block is reported as damage.
    """
    facts, arrays = _read_archive(path, kind)
    if (found := facts["format"].removeprefix("thresyn-")) != kind:
        raise InputError(f"{path} holds a {found}, not a {kind}.")
    if facts["version"] > version:
        raise InputError(
            f"{path} is in format version {facts['version']}, and this thresyn reads up to "
            f"version {version}. Upgrade thresyn."
        )
    try:
        yield facts, arrays
    except KeyError as error:
        raise InputError(f"{path} is damaged: it has no {error}.") from None
    except (OverflowError, TypeError, ValueError) as error:
        raise InputError(f"{path} is damaged: {error}") from None


def _read_archive(path: FilePath, kind: str) -> tuple[dict[str, Any], dict[str, NDArray]]:
    try:
        file = Path(path).open("rb")  # noqa: SIM115 (closed below; only this error is the path's)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    try:
        with file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            assert archive.zip is not None
            if sum(item.file_size for item in archive.zip.infolist()) > MAX_ARCHIVE_BYTES:
                raise ValueError(f"it unpacks to more than {MAX_ARCHIVE_BYTES >> 20} MB")
            arrays = {name: np.asarray(archive[name]) for name in archive.files}
        facts = json.loads(arrays.pop("header", np.empty(0)).tobytes() or b"{}")
        match facts:
            case {"format": str(name), "version": int()} if name.startswith("thresyn-"):
                return facts, arrays
        raise ValueError("it has no thresyn header")
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        MemoryError,
        OSError,
        OverflowError,
        RuntimeError,
        TokenError,
        ValueError,
    ) as error:
        raise InputError(f"{path} is damaged, or is not a thresyn {kind}: {error}.") from None
