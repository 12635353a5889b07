"""The options that choose a design, shared by the commands that build or simulate one."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from thresyn.boards.catalog import board_named
from thresyn.boards.spec import Board, Preset
from thresyn.cli.options import add_board_options
from thresyn.common.errors import InputError
from thresyn.devices.array import GRADED_PRESET
from thresyn.hdl.engines import ENGINES
from thresyn.model.array.config import ArrayConfig
from thresyn.model.config import EngineConfig
from thresyn.model.ethernet import DEFAULT_ADDRESS, EthernetConfig
from thresyn.preload import Preload, read_preload

SHORTCUTS = ("neurons", "lanes", "threshold_bits")


@dataclass(frozen=True, kw_only=True)
class Choice:
    config: EngineConfig
    preset: Preset | None
    """The board's build that it started from."""
    variant: str | None
    """The preset or engine, if an option or the file called for one."""
    preload: Preload | None

    @property
    def contents(self) -> object:
        return None if self.preload is None else self.preload.contents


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


def add_load_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--load", type=Path, metavar="FILE", help="a saved memory or network to hold at power-up"
    )


def add_address_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--address", metavar="IP", help=f"of an `ethernet` build (default: {DEFAULT_ADDRESS})"
    )


def chosen_ethernet(preset: Preset | None, address: str | None) -> EthernetConfig | None:
    ethernet = None if preset is None else preset.ethernet
    if address is None:
        return ethernet
    if ethernet is None:
        raise InputError("--address needs a board's `ethernet` preset. See `thresyn boards`.")
    return replace(ethernet, address=address)


def chosen_design(args: Namespace, load: Path | None = None) -> Choice:
    """The design that the options describe, which must be able to hold the file `load`.

    It starts from the board's preset, or else a build that just fits the file, or else the engine's
    example. The file decides the engine and the preset where the options do not.
    """
    preload = None if load is None else read_preload(load)
    fitted = None if preload is None else preload.config
    engine = args.engine or (None if fitted is None else fitted.engine)
    preset, variant = None, args.engine
    if args.board is not None:
        board = board_named(args.board)
        name = args.preset or _graded_preset(board, fitted, engine)
        preset = board.preset(name, engine)
        start, variant = preset.config, name or (variant if preset is board.preset() else engine)
    elif args.preset is not None:
        raise InputError("--preset needs --board.")
    elif fitted is not None and fitted.engine == engine:
        start = fitted
    else:
        start = ENGINES[engine or "array"].example
    config = start.changed(**_overrides(args))
    if preload is not None:
        preload.require_fit(config)
        preload.remember()
    return Choice(config=config, preset=preset, variant=variant, preload=preload)


def _graded_preset(board: Board, fitted: EngineConfig | None, engine: str | None) -> str | None:
    """If the file needs it. On a board without one, `--set graded=true` may still serve."""
    needed = isinstance(fitted, ArrayConfig) and fitted.graded and engine == fitted.engine
    return GRADED_PRESET if needed and GRADED_PRESET in board.presets else None


def _overrides(args: Namespace) -> dict[str, int]:
    given = {name: getattr(args, name) for name in SHORTCUTS if getattr(args, name) is not None}
    for setting in args.set:
        name, _, text = setting.partition("=")
        number = {"true": "1", "false": "0"}.get(text.lower(), text)
        if not number.isdecimal():
            raise InputError(f"--set takes NAME=NUMBER, NAME=true or NAME=false, not {setting!r}.")
        given[name.replace("-", "_")] = int(number)
    return given


def describe(config: EngineConfig) -> str:
    shown = (
        name if value is True else f"{name}={value}"
        for name, value in asdict(config).items()
        if value
    )
    return f"{config.engine}: {', '.join(shown)}"
