"""Pieces of C."""

import textwrap


def c_string(text: str) -> str:
    """Anything that could end the string, or begin a trigraph, is written in octal."""
    data = text.encode(errors="backslashreplace")
    plain = (chr(b) if 32 <= b < 127 and b not in b'"\\?' else f"\\{b:03o}" for b in data)
    return f'"{"".join(plain)}"'


def c_comment(text: str) -> str:
    return textwrap.fill(f"/* {text}", 97, subsequent_indent="   ") + " */"
