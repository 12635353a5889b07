"""Where each half of the page runs, and how the page names that."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any

from thresyn.boards.catalog import BOARDS, board_named
from thresyn.common.errors import require_choice
from thresyn.devices.board import connect
from thresyn.devices.opening import board_config
from thresyn.model.link import VIRTUAL_CLOCK_HZ

TITLES = {"sim": "Simulated RTL", "model": "Golden model"}


@dataclass(frozen=True, kw_only=True)
class Site:
    on: str
    board: str | None = None
    preset: str | None = None
    config: Any = None
    """None where the build is made to measure."""
    clock_mhz: float | None = None
    title: str = ""

    @property
    def device(self) -> dict[str, Any]:
        """As the API takes it."""
        return {"on": self.on, "board": self.board, "preset": self.preset}

    @property
    def description(self) -> str:
        if self.on == "sim" and self.board:
            return f"the simulated RTL of the {self.board}'s {self.preset} build"
        return {"sim": "the simulated RTL", "model": "the golden model"}.get(self.on, self.title)


class Sites:
    """What the command line chose. A board is greeted at once, to find which engine it holds."""

    def __init__(self, on: str, board: str | None = None, preset: str | None = None) -> None:
        board_config(board, preset, None)
        self._on, self._board, self._preset = on, board, preset
        self._attached: Site | None = None
        if on not in TITLES:
            with closing(connect(on)) as device:
                link = device.channel
                board_config(board, preset, device.config.engine)
            hertz = link.identity.clock_hz  # type: ignore[attr-defined]
            kind = "virtual board" if hertz == VIRTUAL_CLOCK_HZ else "board"
            self._attached = Site(
                on=on,
                board=board,
                preset=preset,
                config=device.config,
                clock_mhz=hertz / 1e6,
                title=f"the {kind} on {link.name}",  # type: ignore[attr-defined]
            )

    def choices(self, engine: str) -> dict[str, str]:
        """Each device's title. The first is the default: a board serves only the engine it has."""
        if self._attached and self._attached.config.engine == engine:
            title = self._attached.title.removeprefix("the ")
            return {"board": title[0].upper() + title[1:], **TITLES}
        return dict(sorted(TITLES.items(), key=lambda item: item[0] != self._on))

    def site(self, engine: str, choice: str, suits: Callable[[Any], bool], rank: Callable) -> Site:
        """Unless a build was named, the RTL is that of the board's build which `suits` the job and
        is the least by `rank`, so that its cycles and its clock belong together."""
        require_choice("The device", choice, tuple(self.choices(engine)))
        if choice == "board":
            assert self._attached is not None
            return self._attached
        named = [] if self._attached else _builds(engine, self._board, self._preset)
        if self._board and named:
            return replace(next((b for b in named if suits(b.config)), named[0]), on=choice)
        builds = [build for build in _builds(engine) if choice == "sim" and suits(build.config)]
        return min(builds, key=lambda build: rank(build.config), default=Site(on=choice))


def _builds(engine: str, board: str | None = None, preset: str | None = None) -> list[Site]:
    return [
        Site(on="sim", board=each.name, preset=name, config=build.config, clock_mhz=build.clock_mhz)
        for each in ([board_named(board)] if board else BOARDS.values())
        for name, build in each.presets.items()
        if build.config.engine == engine and preset in (None, name)
    ]


def cost(site: Site, cycles: int | None) -> dict[str, Any]:
    """Where something was computed and what it took, for the page to word."""
    return {"where": site.description, "cycles": cycles, "clock_mhz": site.clock_mhz}
