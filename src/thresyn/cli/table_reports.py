"""Results on a table as files. Users' text stays text in both."""

import csv
import io
from collections.abc import Iterable, Sequence
from html import escape

import numpy as np

from thresyn.common.files import FilePath, write_atomically
from thresyn.estimators.evaluation import RegressionScore, Score
from thresyn.io.numbers import is_number

Curve = Sequence[tuple[int, float]]
"""The share of the training rows that were right, after each number of passes."""

MOST_POINTS = 2000

FORMULA_STARTS = frozenset("=+-@\t\r")

STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; margin: 2em auto; max-width: 56em; padding: 0 1em }
table { border-collapse: collapse } td, th { border: 1px solid #ccc; padding: .2em .6em }
td { text-align: right } td.right { background: #cfe3f5 } td.wrong { background: #f8ddd9 }
svg { max-width: 40em; font-size: 13px }
"""


def write_csv(path: FilePath, rows: Iterable[Sequence[str]], separator: str) -> None:
    """With a byte-order mark, without which Excel does not take the file for UTF-8."""
    with write_atomically(path) as file:
        text = io.TextIOWrapper(file, "utf-8-sig", newline="")
        csv.writer(text, delimiter=separator).writerows(map(_inert, row) for row in rows)
        text.detach()


def _inert(cell: str) -> str:
    """A spreadsheet would run a cell that begins like a formula."""
    return "'" + cell if cell[:1] in FORMULA_STARTS and not is_number(cell) else cell


def write_page(
    path: FilePath, title: str, lines: list[str], score: Score | RegressionScore, curve: Curve
) -> None:
    shown = _matrix(score) if isinstance(score, Score) else _scatter(score)
    paragraphs = "".join(f"<p>{escape(line)}</p>\n" for line in lines)
    page = (
        f'<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n<title>{escape(title)}</title>'
        f"\n<style>{STYLE}</style>\n<h1>{escape(title)}</h1>\n{paragraphs}"
        f"{shown}\n<h2>Learning curve</h2>\n{_chart(curve)}\n</html>\n"
    )
    with write_atomically(path) as file:
        file.write(page.encode(errors="replace"))


def _matrix(score: Score) -> str:
    names = [f"<th>{escape(name)}</th>" for name in score.classes]
    rows = ["<td></td>" + "".join(names)]
    for actual, counts in enumerate(score.confusion.tolist()):
        cells = (
            f'<td class="{"right" if at == actual else "wrong"}">{n:,}</td>' if n else "<td>0</td>"
            for at, n in enumerate(counts)
        )
        rows.append(names[actual] + "".join(cells))
    return (
        "<h2>Confusion matrix</h2>\n<p>Rows are the true classes, and columns the predicted.</p>\n"
        "<table>\n" + "".join(f"<tr>{row}</tr>\n" for row in rows) + "</table>"
    )


def _scatter(score: RegressionScore) -> str:
    pairs = np.column_stack([score.actual, score.predicted])[:: 1 + score.rows // MOST_POINTS]
    low, high = pairs.min(), pairs.max()
    points = "".join(
        f'<circle cx="{90 + 400 * x:.1f}" cy="{410 - 400 * y:.1f}" r="2.5"/>'
        for x, y in (pairs - low) / (high - low or 1)
    )
    return (
        '<h2>Predicted against true</h2>\n<svg viewBox="0 0 600 440" role="img">'
        '<path d="M90 410L490 10V410H90V10H490" fill="none" stroke="#ddd"/>'
        f'<g fill="#1f5f9f" opacity=".6">{points}</g><g text-anchor="end">'
        f'<text x="84" y="20">{high:.4g}</text><text x="84" y="214">predicted</text>'
        f'<text x="84" y="426">{low:.4g}</text><text x="300" y="426">true</text>'
        f'<text x="490" y="426">{high:.4g}</text></g></svg>'
    )


def _chart(curve: Curve) -> str:
    last = curve[-1][0]
    points = [(50 + 530 * passes / last, 210 - 200 * right) for passes, right in curve]
    parts = [
        f'<path d="M50 {210 - 2 * percent}H580" stroke="#ddd"/>'
        f'<text x="44" y="{214 - 2 * percent}" text-anchor="end">{percent}%</text>'
        for percent in range(0, 101, 25)
    ]
    parts += [f'<circle cx="{x:.1f}" cy="{y:.1f}" r="2.5" fill="#1f5f9f"/>' for x, y in points]
    line = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    return (
        f'<svg viewBox="0 0 600 240" role="img">{"".join(parts)}'
        f'<polyline points="{line}" fill="none" stroke="#1f5f9f"/>'
        f'<text x="50" y="230">0</text><text x="580" y="230" text-anchor="end">{last:,}</text>'
        '<text x="315" y="230" text-anchor="middle">training rows right, by pass</text></svg>'
    )
