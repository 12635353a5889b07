"""The book's nine weight updates, beside those of the update unit."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict

from thresyn.cli.output import Outcome, paragraphs, table
from thresyn.model.layers.formats import DEFAULT_FORMATS
from thresyn.reproduce import backprop as book


def add_arguments(parser: ArgumentParser) -> None:
    """The example has nothing to choose."""


def run(args: Namespace) -> Outcome:
    wide, default = book.changes(book.WIDE_FORMATS), book.changes(DEFAULT_FORMATS)
    rows = list(zip(book.UPDATES, wide, default, strict=True))
    matched = sum(update.matches(change) for update, change, _ in rows)
    formula, slip = book.delta_h2(book.H[2]), book.delta_h2(book.H[1])
    cells = [("weight", "delta", "input", "book", "wide format", "default format")] + [
        (u.weight, f"{u.delta:.4g}", f"{u.input:g}", u.printed, f"{w:.5g}", f"{d:.5g}")
        for u, w, d in rows
    ]
    text = paragraphs(
        '"A First Course in Fuzzy and Neural Control", section 5.6: '
        f"change = -{book.RATE} * delta * input. The book's deltas go through the simulated "
        "gateware of the update unit.",
        table(cells),
        f"The wide format has weights of {book.WIDE_FORMATS.weight}. {matched} of {len(rows)} "
        "updates match the printed digits.",
        f"The default has weights of {DEFAULT_FORMATS.weight}, which move in steps of "
        f"{1 / DEFAULT_FORMATS.weight.one:.3g}. {default.count(0)} updates round to nothing.",
        f"The book's delta_h2 looks like a slip. Its formula, h2 (1 - h2) delta_y u12 with u12 = "
        f"{book.U12}, gives {formula:.4g}. It prints {book.DELTA_H2:.4g}, and h1 (1 - h2) delta_y "
        f"u12 is {slip:.4g}. The table uses the printed delta; the engine follows the formula.",
    )
    data = {
        "updates": [
            asdict(u) | {"wide": w, "default": d, "matches": u.matches(w)} for u, w, d in rows
        ],
        "delta_h2": {"printed": book.DELTA_H2, "formula": formula},
    }
    return Outcome(text, data, ok=matched == len(rows))
