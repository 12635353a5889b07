"""The options that choose a design, shared by the commands that build or simulate one."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict

from thresyn.boards.catalog import board_named
from thresyn.boards.spec import Preset
from thresyn.cli.options import add_board_options
from thresyn.hdl.engines import ENGINES
from thresyn.model.config import EngineConfig
from thresyn.model.errors import InputError

SHORTCUTS = ("neurons", "lanes", "threshold_bits")


def add_config_options(parser: ArgumentParser) -> None:
    add_board_options(parser)
    parser.add_argument("--engine", choices=list(ENGINES), help="default: array")
    parser.add_argument("--neurons", type=int, metavar="N")
    parser.add_argument("--lanes", type=int, metavar="P")
    parser.add_argument("--threshold-bits", "--bits", type=int, metavar="B")
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="any other generator parameter; may be repeated",
    )


def chosen_preset(args: Namespace) -> Preset | None:
    if args.board is None:
        if args.preset is not None:
            raise InputError("--preset needs --board.")
        return None
    return board_named(args.board).preset(args.preset, args.engine)


def chosen_config(args: Namespace, default: EngineConfig | None = None) -> EngineConfig:
    """The board's preset, or else `default`, or else the engine's example, with the overrides."""
    preset = chosen_preset(args)
    config = preset.config if preset else default or ENGINES[args.engine or "array"].example
    given = {name: getattr(args, name) for name in SHORTCUTS if getattr(args, name) is not None}
    for setting in args.set:
        name, _, text = setting.partition("=")
        number = {"true": "1", "false": "0"}.get(text.lower(), text)
        if not number.isdecimal():
            raise InputError(f"--set takes NAME=NUMBER, NAME=true or NAME=false, not {setting!r}.")
        given[name.replace("-", "_")] = int(number)
    return config.changed(**given)


def describe(config: EngineConfig) -> str:
    shown = (
        name if value is True else f"{name}={value}"
        for name, value in asdict(config).items()
        if value
    )
    return f"{config.engine}: {', '.join(shown)}"
