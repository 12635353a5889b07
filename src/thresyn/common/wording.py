"""Names, counts and lists as people read them."""

import re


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
