"""What the readers of text files share."""

import re
from pathlib import Path

from thresyn.model.errors import InputError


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


def require_size(path: Path, size: int, most: int, verb: str = "is") -> None:
    if size > most:
        raise InputError(f"{path} {verb} {size / 2**20:,.1f} MB, and the limit is {most >> 20} MB.")


def as_people_sort(name: object) -> tuple[str, str]:
    """A key that puts 2 before 10, and a before B."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(name).casefold()), str(name)


def printable(text: str) -> str:
    """With line breaks and other control characters spelled out, for a terminal."""
    return text if text.isprintable() else repr(text)[1:-1]


def quoted(text: str) -> str:
    """A piece of a user's file, for a message."""
    return repr(text if len(text) <= 40 else text[:40] + "...")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith('s') else 's'}"


def listed(items: list[str], most: int = 8) -> str:
    return ", ".join(items[:most]) + (len(items) > most) * f" and {len(items) - most:,} more"
