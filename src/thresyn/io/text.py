"""Reading a text file, within a limit on its size."""

import re
from pathlib import Path

from thresyn.common.errors import InputError


def read_text(path: Path, most_bytes: int, encoding: str = "utf-8-sig", advice: str = "") -> str:
    """The file's text, with every kind of line end as a line feed."""
    require_size(path, path.stat().st_size, most_bytes)
    try:
        return path.read_text(encoding)
    except UnicodeError:
        name = encoding.removesuffix("-sig").upper()
        raise InputError(f"{path} is not {name} text. Save it as UTF-8{advice}.") from None
    except LookupError:
        raise InputError(f"{encoding!r} is not the name of a text encoding.") from None


def is_binary(path: Path) -> bool:
    """Whether it starts with more control codes than text has. UTF-16 has its own mark."""
    with path.open("rb") as file:
        start = file.read(2**12)
    controls = len(re.findall(rb"[\0-\x08\x0e-\x19]", start))
    return start[:2] not in (b"\xff\xfe", b"\xfe\xff") and controls > 1 + len(start) // 100


def require_size(path: Path, size: int, most: int, verb: str = "is") -> None:
    if size > most:
        raise InputError(f"{path} {verb} {size / 2**20:,.1f} MB, and the limit is {most >> 20} MB.")
