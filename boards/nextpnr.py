"""Runs nextpnr, shows how far it has got, and stops it when it gets no further."""

import math
import re
from collections.abc import Sequence
from pathlib import Path

from thresyn.boards.families import ECP5, Family, family_of
from thresyn.boards.floorplan import place_rams
from thresyn.boards.spec import Board
from thresyn.boards.toolchain import find_tool
from thresyn.common.errors import ToolError, option
from thresyn.common.progress import Update
from thresyn.common.tools import run_tool

STALLED_REPORTS = 120
"""The router has stalled after this many reports with no fewer connections left than before."""
STATIC_SHARE = 0.8
STATIC_STEPS = 900
"""The static placer takes 400 to 600 steps, but may never end with more of a part's logic or
block RAM to place than that share."""
FULL_LOGIC = 0.9
"""Placement can fail a little short of a full part, since cells that share a tile must match."""

_LIMITED = {"static": ("logic", "block RAM"), "floorplan": ("logic",), "heap": ()}
"""The ways to place a design, best first, and the resources that each takes only that share of."""

_USED = re.compile(r"(\w+): +(\d+)/ *(\d+) +\d+%")
_STATIC_STEP = re.compile(r"iter=(\d+) steplen")
_REFINING = re.compile(r"at iteration #(\d+): temp")
_ARCS_LEFT = re.compile(r"\d+ \| +\d+ +\d+ \| +\d+ +\d+ \| +(\d+)\|")


class _CrowdedError(Exception):
    """The static placer cannot place this design as it is."""


class _StalledError(ToolError):
    pass


class _Log:
    """Takes nextpnr's lines as they come."""

    def __init__(self, family: Family, update: Update, *, limited: Sequence[str]) -> None:
        self._family, self._update, self._limited = family, update, limited
        self.used: dict[str, tuple[int, int]] = {}
        self._fewest, self._reports_since = math.inf, 0

    def __call__(self, line: str) -> None:
        if (found := _USED.search(line)) and (name := self._family.cells.get(found[1])):
            used, total = self.used[name] = int(found[2]), int(found[3])
            if name in self._limited and used > STATIC_SHARE * total:
                raise _CrowdedError
        elif found := _STATIC_STEP.search(line):
            self._update(f"placing, step {found[1]}")
            if self._limited and int(found[1]) > STATIC_STEPS:
                raise _CrowdedError
        elif found := _REFINING.search(line):
            self._update(f"refining, step {found[1]}")
        elif found := _ARCS_LEFT.search(line):
            self._routing(int(found[1]))
        elif "ripped up due to negative slack" in line:  # All was routed, and some begins again.
            self._fewest = math.inf

    def _routing(self, left: int) -> None:
        self._update(f"routing, {left:,} connections left")
        self._reports_since = 0 if left < self._fewest else self._reports_since + 1
        self._fewest = min(self._fewest, left)
        if self._reports_since >= STALLED_REPORTS:
            used, total = self.used.get("logic", (0, 1))
            raise _StalledError(
                f"Routing has stalled with {self._fewest:,} connections left: the design is too "
                f"congested, with {used / total:.0%} of the logic in use. Use fewer lanes, neurons "
                f"or bits, or try another {option('seed')}."
            )


def place_and_route(command: list[str], board: Board, folder: Path, update: Update) -> None:
    name, *arguments = (word for word in command if word != "--quiet")
    platform = board.new_platform()
    family = family_of(platform)
    for way in _LIMITED if family is ECP5 else ["heap"]:
        if way == "floorplan":
            place_rams(folder / arguments[arguments.index("--json") + 1], platform.device)
        log = _Log(family, update, limited=_LIMITED[way])
        placer = "heap" if way == "heap" else "static"
        whole = [*find_tool(name).command, "--placer", placer, *arguments]
        try:
            run_tool(name, whole, folder, caches=True, follow=log)
        except _CrowdedError:
            continue
        except _StalledError:
            raise
        except ToolError:
            _explain_overflow(board.name, log)
            raise
        return


def _explain_overflow(board: str, log: _Log) -> None:
    for name, (used, total) in log.used.items():
        if used > (FULL_LOGIC if name == "logic" else 1) * total:
            raise ToolError(
                f"The design does not fit the {board}: it needs {used:,} cells of {name}, and "
                f"the part has {total:,}. Use fewer lanes, neurons or bits."
            ) from None
