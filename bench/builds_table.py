"""The table of builds in docs/boards.md, which is the record of what meets timing."""

from pathlib import Path

from pages import markdown_table, read_rows, rewrite_section

from thresyn.boards.build import Build, prepare
from thresyn.boards.catalog import BOARDS
from thresyn.boards.design import Design, plan_design
from thresyn.model.array.config import ArrayConfig
from thresyn.model.config import EngineConfig

PAGE = Path(__file__).parent.parent / "docs/boards.md"
HEADINGS = ["Board", "Preset", "Size", "Lanes", "Clock", "Fmax", "Logic", "Block RAM", "Other"]
HEADINGS += ["Build ID"]
PRESETS = [(board.name, preset) for board in BOARDS.values() for preset in board.presets]


def design_of(board: str, preset: str) -> Design:
    chosen = BOARDS[board].preset(preset)
    return plan_design(BOARDS[board], chosen.config, chosen.clock_mhz, ethernet=chosen.ethernet)


def timed_design(board: str, preset: str) -> Design:
    """A preset's design, provided that the table has it at that size and clock."""
    design = design_of(board, preset)
    if _rows().get((board, preset), [])[2:5] != _described(design):
        raise SystemExit(f"Build it first: python bench/boards.py {board}:{preset}")
    return design


def is_stale(board: str, preset: str) -> bool:
    """Whether the table lacks the design that the source now gives."""
    _, build_id = prepare(design_of(board, preset))
    return _rows().get((board, preset), [""])[-1] != f"{build_id:08x}"


def record(preset: str, built: Build) -> list[str]:
    used, board = dict(built.resources), built.design.board.name
    main = ["{:,} of {:,}".format(*used.pop(name)) for name in ("logic", "block RAM")]
    others = [f"{count:,} {name}" for name, (count, _) in used.items() if count]
    others += [f"{each.name} Fmax {each.fmax_mhz:.1f} MHz" for each in built.domains[1:]]
    other = ", ".join(others)
    row = [board, preset, *_described(built.design), f"{built.fmax_mhz:.1f} MHz", *main, other]
    row.append(f"{built.build_id:08x}")
    rows = _rows() | {(board, preset): row}
    ordered = [rows[key] for key in PRESETS if key in rows]
    rewrite_section(PAGE, "builds", markdown_table(HEADINGS, ordered))
    return row


def _rows() -> dict[tuple[str, str], list[str]]:
    return {(row[0], row[1]): row for row in read_rows(PAGE, "builds")}


def _described(design: Design) -> list[str]:
    return [*_size_and_lanes(design.config), f"{design.clock_mhz:g} MHz"]


def _size_and_lanes(config: EngineConfig) -> tuple[str, str]:
    if not isinstance(config, ArrayConfig):
        return f"{config.lanes * config.weight_rows:,} weights", str(config.lanes)
    lanes = f"{config.lanes} x {config.columns}" if config.columns > 1 else str(config.lanes)
    bits = f"{config.threshold_bits} bits"
    if config.prototypes_only:
        return f"{config.neurons} prototypes of {config.inputs} values, {bits}", lanes
    return f"{config.neurons:,} neurons, {bits}, {config.patterns} patterns", lanes
