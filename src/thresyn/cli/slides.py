"""The sheet and the animation of `recall`."""

from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from thresyn.cli.probes import Probes
from thresyn.common.wording import printable
from thresyn.drawing import as_pictures
from thresyn.memory.coding import as_unit
from thresyn.memory.memory import Memory
from thresyn.sheets import Panel, Row, as_sheet, save_animation

EVERY_STEP = 40
"""After this many steps, an animation shows a long recall less and less often."""


class Slides:
    """A row for each of the first probes, which are `drawn`: its original where that is certain,
    itself, and a state of its recall."""

    def __init__(self, memory: Memory, probes: Probes, drawn: NDArray) -> None:
        self._memory, self._probes, self._drawn = memory, probes, drawn

    def save_sheet(self, file: BinaryIO, titles: list[str], results: NDArray) -> None:
        as_sheet(self._rows(titles, "Recalled", results, self._drawn), None).save(file, "PNG")

    def save_animation(self, file: BinaryIO, options: dict[str, Any], verdicts: list[str]) -> None:
        titles, now = list(map(printable, self._probes.titles)), self._drawn
        frames = [self._rows(titles, "Start", now, now)]
        for step, states in self._steps(options):
            before, now = now, states
            frames.append(
                self._rows(titles, f"Step {step:,}" if step else "Filled in", now, before)
            )
        save_animation(file, [*frames, self._rows(verdicts, "Recalled", now, now)])

    def _rows(self, titles: list[str], caption: str, now: NDArray, before: NDArray) -> list[Row]:
        stored = as_pictures(as_unit(self._memory.patterns), self._probes.shape)
        rows: list[Row] = []
        for n, (probe, slot) in enumerate(zip(self._drawn, self._probes.expected, strict=False)):
            original = None if slot < 0 else stored[slot]
            panels = [] if original is None else [Panel(original, "Original")]
            panels += [Panel(probe, "Probe", original), Panel(now[n], caption, original, before[n])]
            rows.append((titles[n], panels))
        return rows

    def _steps(self, options: dict[str, Any]) -> Iterator[tuple[int, NDArray]]:
        """The states after each number of steps, until they are final or the limit is near."""
        memory, values = self._memory, self._probes.values[: len(self._drawn)]

        def after(limit: int | None) -> NDArray:
            states = memory.recall(values, limit=limit, **options).states
            return as_pictures(as_unit(states), self._probes.shape)

        final, states, limit = after(None), self._drawn, 0
        if "known" in options and memory.rule != "prototype" and not memory.graded:
            yield 0, (states := after(0))
        while not np.array_equal(states, final) and limit < 2**15:
            limit += 1 if limit < EVERY_STEP else limit // 2
            yield limit, (states := after(limit))
