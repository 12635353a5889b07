"""The generated sections of the manual, which lie between <!-- name --> and <!-- end -->."""

from collections.abc import Sequence
from pathlib import Path


def _split(page: Path, name: str) -> tuple[str, str, str]:
    start, end = f"<!-- {name} -->\n", "<!-- end -->"
    before, rest = page.read_text().split(start)
    section, after = rest.split(end, 1)
    return before + start, section, end + after


def markdown_table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def read_rows(page: Path, name: str) -> list[list[str]]:
    table = _split(page, name)[1]
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines()[2:]]


def rewrite_section(page: Path, name: str, text: str) -> None:
    before, _, after = _split(page, name)
    page.write_text(before + text + after)
