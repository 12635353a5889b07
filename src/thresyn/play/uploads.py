"""Files from the browser, as paths for the readers that the command line uses."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from werkzeug.datastructures import FileStorage

from thresyn.common.errors import InputError, ThresynError

MAX_BYTES, MAX_FILES = 128 * 2**20, 4096
TOO_LARGE = f"The page takes up to {MAX_BYTES >> 20} MB and {MAX_FILES:,} files at a time."
PREFIX = "thresyn-upload-"


@contextmanager
def on_disk(uploads: Sequence[FileStorage]) -> Iterator[list[Path]]:
    """Each keeps its name, in a folder of its own. Errors name no folder."""
    with TemporaryDirectory(prefix=PREFIX) as folder:
        paths = []
        for number, upload in enumerate(uploads):
            path = Path(folder, str(number), re.split(r"[/\\:]", upload.filename or "")[-1])
            try:
                Path(folder, str(number)).mkdir()
                upload.save(path)
            except (OSError, ValueError) as error:
                reason = getattr(error, "strerror", error)
                raise InputError(f"Cannot take the file {upload.filename!r}: {reason}.") from None
            paths.append(path)
        try:
            yield paths
        except ThresynError as error:
            error.args = (without_folders(str(error), paths),)
            raise


def without_folders(text: str, paths: Sequence[Path]) -> str:
    return re.sub(f"{re.escape(str(paths[0].parents[1]))}.\\d+{re.escape(os.sep)}", "", text)
