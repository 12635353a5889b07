"""Options that several commands share."""

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from typing import Any


def add_device_options(parser: ArgumentParser, default: str) -> None:
    parser.add_argument(
        "--on",
        default=default,
        metavar="DEVICE",
        help=f"model, sim, auto, a serial port or udp://ADDRESS (default: {default})",
    )
    add_board_options(parser)


def chosen_device(args: Namespace) -> dict[str, Any]:
    """The device options, as the API takes them."""
    return {"on": args.on, "board": args.board, "preset": args.preset}


def add_board_options(parser: ArgumentParser, *, required: bool = False) -> None:
    parser.add_argument("--board", required=required, help="a name from `thresyn boards`")
    parser.add_argument("--preset", help="one of the board's named builds")


def add_seed_option(parser: ArgumentParser) -> None:
    parser.add_argument("--seed", type=_seed, default=0, help="for all random choices (default: 0)")


def share(text: str) -> float:
    match = re.fullmatch(r"(\d*\.?\d+)(%?)", text)
    if match and (value := float(match[1]) / (100 if match[2] else 1)) <= 1:
        return value
    raise ArgumentTypeError(f"must be a share from 0 to 1, as in 0.1 or 10%, not {text!r}")


def _seed(text: str) -> int:
    if not text.isdecimal() or int(text) >= 2**32:
        raise ArgumentTypeError(f"must be a whole number from 0 to {2**32 - 1}, not {text!r}")
    return int(text)
