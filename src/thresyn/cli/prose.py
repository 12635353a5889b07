"""Explanations for the terminal."""

import textwrap

WIDTH = 88


def paragraphs(*parts: str) -> str:
    """Parts with blank lines between. One with line breaks of its own, a table say, keeps them."""
    return "\n\n".join(part if "\n" in part else textwrap.fill(part, WIDTH) for part in parts)
