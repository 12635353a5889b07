"""What commands print: results on standard output, progress on standard error."""

import json
import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

from thresyn.model import progress


@dataclass(frozen=True)
class Outcome:
    text: str
    data: dict[str, Any]
    """What `--json` prints in place of the text."""
    ok: bool = True


def run_and_print(args: Namespace) -> int:
    with progress.watching(_Display().step):
        outcome: Outcome = args.run(args)
    text = json.dumps(outcome.data, default=_plain) if args.json else outcome.text
    # Pictures and users' names may hold characters that the output's encoding lacks.
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "replace").decode(encoding), flush=True)
    return 0 if outcome.ok else 1


def table(rows: Sequence[Sequence[object]]) -> str:
    """Rows of cells in aligned columns."""
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


def _plain(value: object) -> object:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)


class _Display:
    """A spinner for each step on a terminal, and elsewhere a line as each kind of step starts."""

    def __init__(self) -> None:
        self.console = Console(stderr=True)
        self.announced: set[str] = set()
        self.spinners = Progress(
            SpinnerColumn(),
            TextColumn("{task.description} {task.fields[detail]}", markup=False),
            TimeElapsedColumn(),
            console=self.console,
            transient=True,
            redirect_stdout=False,
        )

    @contextmanager
    def step(self, title: str) -> Iterator[progress.Update]:
        if not self.console.is_terminal:
            if title not in self.announced:
                self.announced.add(title)
                self.console.out(f"{title}...", highlight=False)
            yield lambda detail: None
            return
        task = self.spinners.add_task(f"{title}...", detail="")
        self.spinners.start()
        try:
            yield lambda detail: self.spinners.update(task, detail=detail)
        finally:
            self.spinners.remove_task(task)
            if not self.spinners.tasks:
                self.spinners.stop()
