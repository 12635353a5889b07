"""What commands print: results on standard output, progress on standard error."""

import json
import sys
import textwrap
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from thresyn.common import progress

WIDTH = 88


@dataclass(frozen=True)
class Outcome:
    text: str
    data: dict[str, Any]
    """What `--json` prints in place of the text."""
    ok: bool = True


def run_and_print(args: Namespace) -> int:
    with progress.watching(_spinners() if sys.stderr.isatty() else _lines()), _boards(args):
        outcome: Outcome = args.run(args)
    text = json.dumps(outcome.data, default=_plain) if args.json else outcome.text
    # Pictures and users' names may hold characters that the output's encoding lacks.
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "replace").decode(encoding), flush=True)
    return 0 if outcome.ok else 1


@contextmanager
def _boards(args: Namespace) -> Iterator[None]:
    """Say where a board's backup is, and put the board back as it was if the command fails."""
    if getattr(args, "on", "model") in ("model", "sim"):
        yield
        return
    # Imported late, since most commands use no board.
    import logging

    from thresyn.devices import board, keeper

    assert logging.lastResort is not None  # It writes to standard error, wherever that is now.
    keeper.log.addHandler(logging.lastResort)
    try:
        with keeper.one_job(board.connect):
            yield
    finally:
        keeper.log.removeHandler(logging.lastResort)


def table(rows: Sequence[Sequence[object]]) -> str:
    """Rows of cells in aligned columns."""
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in cells)


def paragraphs(*parts: str) -> str:
    """Parts with blank lines between. One with line breaks of its own, a table say, keeps them."""
    return "\n\n".join(part if "\n" in part else textwrap.fill(part, WIDTH) for part in parts)


def _plain(value: object) -> object:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)


def _lines() -> progress.Watcher:
    """A line as each kind of task starts."""
    announced = set()

    @contextmanager
    def watch(title: str) -> Iterator[progress.Update]:
        if title not in announced:
            announced.add(title)
            print(f"{title}...", file=sys.stderr, flush=True)
        yield progress.unwatched

    return watch


def _spinners() -> progress.Watcher:
    """A spinner for each task that is running. Only this needs rich, which is slow to import."""
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    spinners = Progress(
        SpinnerColumn(),
        TextColumn("{task.description} {task.fields[detail]}", markup=False),
        TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )

    @contextmanager
    def watch(title: str) -> Iterator[progress.Update]:
        task = spinners.add_task(f"{title}...", detail="")
        spinners.start()
        try:
            yield lambda detail: spinners.update(task, detail=detail)
        finally:
            spinners.remove_task(task)
            if not spinners.tasks:
                spinners.stop()

    return watch
