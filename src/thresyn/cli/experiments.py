"""The options that `sweep` and `reproduce paper` share."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from joblib import parallel_config

from thresyn.cli.options import add_device_options, add_seed_option, chosen_device
from thresyn.experiments.records import check_folder, unused_folder

BACKENDS = ("loky", "threading", "multiprocessing")


def add_experiment_options(parser: ArgumentParser, folder: str, *, networks: int) -> None:
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="FOLDER",
        help=f"(default: {folder}, or {folder}-2 if that exists, and so on)",
    )
    add_device_options(parser, "model")
    add_seed_option(parser)
    parser.add_argument("--jobs", type=int, help="workers (default: one for each core)")
    parser.add_argument(
        "--backend", choices=BACKENDS, default=BACKENDS[0], help="joblib's (default: %(default)s)"
    )
    parser.add_argument("--neurons", type=int, default=100, help="(default: %(default)s)")
    parser.add_argument(
        "--networks", type=int, default=networks, help="for each point (default: %(default)s)"
    )


def check_output(args: Namespace, default: str, files: Iterable[str]) -> None:
    check_folder(args.output or unused_folder(default), files)


def workers(args: Namespace) -> AbstractContextManager[Any]:
    return parallel_config(args.backend)


def rig_options(args: Namespace) -> dict[str, Any]:
    names = "neurons", "networks", "seed", "jobs"
    return chosen_device(args) | {name: getattr(args, name) for name in names}
