"""Arrays of numbers as levels, and .npy, .npz and idx files as arrays."""

import gzip
import math
import zlib
from pathlib import Path
from tokenize import TokenError
from typing import IO
from zipfile import BadZipFile, ZipFile

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from thresyn.common.errors import InputError
from thresyn.io.pictures import Levels
from thresyn.io.text import require_size

MAX_VALUES = 2**26
DAMAGE = (BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, SyntaxError, TokenError, ValueError)


class NoPatternsError(InputError):
    """A file that holds something else. In a folder, it is passed over."""


def read_arrays(path: Path) -> dict[str, NDArray]:
    """By their names in an .npz file, without any that is a label for each pattern of another."""
    try:
        if path.suffix.lower() != ".npz":
            with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
                return {"": _read(path, file)}
        with ZipFile(path) as archive:
            if "header.npy" in (names := archive.namelist()):
                raise NoPatternsError(f"{path} is a saved memory or network, not patterns.")
            require_size(path, sum(x.file_size for x in archive.filelist), 2**29, "unpacks to")
            found = {name.removesuffix(".npy"): _read(path, archive.open(name)) for name in names}
    except InputError:
        raise
    except (*DAMAGE, RuntimeError) as error:
        raise InputError(f"{path} is damaged: {error}") from None
    counts = {len(array) for array in found.values() if array.ndim > 1 and array.size > len(array)}
    return {name: array for name, array in found.items() if array.size not in counts}


def _read(path: Path, file: IO[bytes] | gzip.GzipFile) -> NDArray:
    """One, two or three dimensions of real numbers."""
    start, fortran = file.read(4), False
    if start == npy.MAGIC_PREFIX[:4]:
        short = file.read(4)[2:3] == b"\1"
        header = npy.read_array_header_1_0 if short else npy.read_array_header_2_0
        shape, fortran, dtype = header(file)
    elif start in (b"\0\0\x08\2", b"\0\0\x08\3"):  # Bytes, in two or three dimensions.
        shape, dtype = tuple(np.frombuffer(file.read(4 * start[3]), ">u4").tolist()), np.dtype("u1")
    else:
        kinds = "pictures, text grids, .npy, .npz and idx files of pictures"
        raise NoPatternsError(f"{path} is an unsupported kind of file. Patterns come from {kinds}.")
    if dtype.kind not in "biuf":
        raise InputError(f"{path} holds {dtype.name} values, and is not an array of numbers.")
    if (size := math.prod(shape)) > MAX_VALUES:
        raise InputError(f"{path} holds {size:,} values, and the limit is {MAX_VALUES:,}.")
    kept = shape[:-1] if len(shape) > 2 and shape[-1] == 1 else shape
    if size < 1 or not 1 <= len(kept) <= 3 or (kept[2:] in ((3,), (4,)) and kept[1] > 8):
        raise InputError(
            f"{path} has shape {shape}. Use (pixels,), (height, width), (count, pixels) or "
            "(count, height, width), and save colour pictures as PNG."
        )
    values = np.frombuffer(file.read(size * dtype.itemsize), dtype)
    return values.reshape(kept, order="F" if fortran else "C")


def as_levels(array: NDArray, source: object) -> Levels:
    """From booleans, -1 and +1, numbers from 0 to 1, or whole numbers from 0 to 255."""
    values = array.astype(np.float32)
    if 127 < values.max() <= 255 and (values == values.round()).all():
        values /= 255
    if (np.abs(values) == 1).all():
        return values.clip(0)
    if (wrong := ~((values >= 0) & (values <= 1))).any():
        place = np.unravel_index(wrong.argmax(), wrong.shape)
        raise InputError(
            f"{source} has {array[place]:g} at index {list(map(int, place))}. Use booleans, "
            "-1 and +1, numbers from 0 to 1, or whole numbers from 0 to 255."
        )
    return values
