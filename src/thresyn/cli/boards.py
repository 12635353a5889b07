"""List the supported boards and their builds. None has been run on a physical board."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict

from thresyn.boards.catalog import BOARDS
from thresyn.cli.designs import describe
from thresyn.cli.output import Outcome, table


def add_arguments(parser: ArgumentParser) -> None:
    """There are none."""


def run(args: Namespace) -> Outcome:
    rows, boards = [("Board", "Preset", "Clock", "Baud", "Design")], []
    for board in BOARDS.values():
        presets = {}
        for name, preset in board.presets.items():
            clock, config = f"{preset.clock_mhz:g} MHz", preset.config
            rows.append((board.name, name, clock, f"{board.baud:,}", describe(config)))
            presets[name] = {
                "engine": config.engine,
                "clock_mhz": preset.clock_mhz,
                **asdict(config),
            }
        boards.append({"name": board.name, "baud": board.baud, "presets": presets})
    return Outcome(table(rows), {"boards": boards})
