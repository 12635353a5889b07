"""Builds every preset of every board, and rewrites the table in docs/boards.md.

python bench/boards.py [BOARD[:PRESET] ...]    With names, only those rows change.
"""

import sys
from pathlib import Path

from pages import markdown_table, read_rows, rewrite_section

from thresyn.boards.build import Build, build
from thresyn.boards.catalog import BOARDS
from thresyn.boards.design import plan_design
from thresyn.model.array.config import ArrayConfig

PAGE = Path(__file__).parent.parent / "docs/boards.md"
HEADINGS = ["Board", "Preset", "Size", "Lanes", "Clock", "Fmax", "Logic", "Block RAM", "Other"]


def row(preset: str, built: Build) -> list[str]:
    config, used = built.design.config, dict(built.resources)
    if isinstance(config, ArrayConfig):
        size = f"{config.neurons} neurons, {config.threshold_bits} bits, {config.patterns} patterns"
        lanes = f"{config.lanes} x {config.columns}" if config.columns > 1 else str(config.lanes)
    else:
        size, lanes = f"{config.lanes * config.weight_rows:,} weights", str(config.lanes)
    main = ["{:,} of {:,}".format(*used.pop(name)) for name in ("logic", "block RAM")]
    other = ", ".join(f"{count:,} {name}" for name, (count, _) in used.items() if count)
    clocks = f"{built.design.clock_mhz:.4g} MHz", f"{built.fmax_mhz:.1f} MHz"
    return [built.design.board.name, preset, size, lanes, *clocks, *main, other]


def main(chosen: list[str]) -> None:
    builds = [(board, name) for board in BOARDS.values() for name in board.presets]
    for board, name in builds:
        if not chosen or {board.name, f"{board.name}:{name}"} & set(chosen):
            preset = board.presets[name]
            new = row(
                name, build(plan_design(board, preset.config, preset.clock_mhz), seed=preset.seed)
            )
            print(*new, sep="  ", flush=True)
            rows = {(each[0], each[1]): each for each in (*read_rows(PAGE, "builds"), new)}
            ordered = [rows[key] for b, n in builds if (key := (b.name, n)) in rows]
            rewrite_section(PAGE, "builds", markdown_table(HEADINGS, ordered))


if __name__ == "__main__":
    main(sys.argv[1:])
