"""Builds every preset of every board, and rewrites the table in docs/boards.md."""

import argparse

from builds_table import PRESETS, design_of, is_stale, record

from thresyn.boards.build import build
from thresyn.boards.catalog import BOARDS

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="BOARD[:PRESET]", help="default: all")
    parser.add_argument("--stale", action="store_true", help="only list those that have changed")
    args = parser.parse_args()
    names = set(args.names)
    if unknown := names - BOARDS.keys() - {f"{board}:{preset}" for board, preset in PRESETS}:
        parser.error(f"there is no build {', '.join(sorted(unknown))}")
    for board, preset in PRESETS:
        if names and not {board, f"{board}:{preset}"} & names:
            continue
        if not args.stale:
            built = build(design_of(board, preset), seed=BOARDS[board].presets[preset].seed)
            print(*record(preset, built), sep="  ", flush=True)
        elif is_stale(board, preset):
            print(f"{board}:{preset}", flush=True)
