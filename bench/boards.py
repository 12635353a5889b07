"""Builds every preset of every board, and rewrites the table in docs/boards.md.

python bench/boards.py [BOARD[:PRESET] ...]    With names, only those rows change.
"""

import sys

from builds_table import PRESETS, design_of, record

from thresyn.boards.build import build
from thresyn.boards.catalog import BOARDS

if __name__ == "__main__":
    chosen = set(sys.argv[1:])
    if unknown := chosen - BOARDS.keys() - {f"{board}:{preset}" for board, preset in PRESETS}:
        raise SystemExit(f"There is no build {', '.join(sorted(unknown))}.")
    for board, preset in PRESETS:
        if not chosen or {board, f"{board}:{preset}"} & chosen:
            built = build(design_of(board, preset), seed=BOARDS[board].presets[preset].seed)
            print(*record(preset, built), sep="  ", flush=True)
