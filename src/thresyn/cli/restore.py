"""Put a backup, or a saved memory or network, into a board, and check it.

Without a file it takes the latest backup. What the board holds now is backed up in its turn.
"""

from argparse import ArgumentParser, Namespace
from contextlib import closing
from pathlib import Path

from thresyn.cli.output import Outcome
from thresyn.common.errors import InputError
from thresyn.common.files import archive_kind
from thresyn.devices import backup, hil
from thresyn.devices.board import connect
from thresyn.model.layers.config import LayersConfig
from thresyn.model.layers.formats import Formats
from thresyn.preload import read_preload


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", type=Path, metavar="FILE")
    parser.add_argument("--on", default="auto", metavar="PORT", help="(default: auto)")


def run(args: Namespace) -> Outcome:
    if args.on in ("model", "sim"):
        raise InputError("Only a board keeps what it is given. Name its port, or auto.")
    if not (files := [args.file] if args.file else backup.oldest_first("backups")):
        raise InputError(f"There are no backups in {backup.state_folder('backups')}. Name a file.")
    file = files[-1]
    held, formats = read_held(file)
    with closing(connect(args.on)) as board:
        check = hil.restore(board, held, formats)
        backup.record_file(held, file)
    text = check.failure or f"The board holds what is in {file}."
    return Outcome(text, {"file": file, "mismatch": check.mismatch}, ok=check.failure is None)


def read_held(path: Path) -> tuple[backup.Held, Formats | None]:
    """The contents of any kind of file, and the formats of a network's numbers."""
    if archive_kind(path) == backup.KIND:
        return backup.read_backup(path)
    saved = read_preload(path)
    return saved.contents, saved.config.formats if isinstance(saved.config, LayersConfig) else None
