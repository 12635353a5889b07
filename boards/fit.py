"""Refuses a design whose RAM or multipliers cannot fit, before any tool has run."""

from collections import Counter
from contextlib import suppress
from dataclasses import asdict
from math import ceil, prod

from thresyn.boards.families import FAMILIES, SPRAM_SHAPE
from thresyn.boards.spec import Part
from thresyn.common.errors import InputError
from thresyn.model.config import EngineConfig
from thresyn.model.link import LinkConfig


def _blocks(width: int, depth: int, shapes: tuple[tuple[int, int], ...]) -> int:
    # Yosys stacks the slices of a deep memory side by side, so only their total width rounds up.
    return min(ceil(width * ceil(depth / rows) / bits) for bits, rows in shapes)


def needs(part: Part, config: EngineConfig, link: LinkConfig) -> Counter[str]:
    """The fewest blocks of each kind that the design can take."""
    family, count = FAMILIES[part.family], Counter[str]()
    for memory in (*config.memories, *link.memories):
        width, depth, *single_port = memory
        if part.sprams and any(single_port):
            count["sprams"] += ceil(width / SPRAM_SHAPE[0]) * ceil(depth / SPRAM_SHAPE[1])
        elif depth > family.small_memory:
            count["block_rams"] += _blocks(width, depth, family.ram_shapes)
    for operands in config.multipliers:
        count["multipliers"] += prod(ceil(bits / family.multiplier_bits) for bits in operands)
    return count


def shortages(part: Part, config: EngineConfig, link: LinkConfig) -> list[str]:
    names = {"block_rams": "block RAMs", "sprams": "SPRAMs", "multipliers": "multipliers"}
    return [
        f"{count:,} {names[kind]} of the {getattr(part, kind):,} there are"
        for kind, count in needs(part, config, link).items()
        if count > getattr(part, kind)
    ]


def check_fit(board: str, part: Part, config: EngineConfig, link: LinkConfig) -> None:
    if not (short := shortages(part, config, link)):
        return
    remedies = []
    for name, value in asdict(config).items():
        if name == "inputs" and value == getattr(config, "neurons", None):
            continue  # These follow the neurons.
        for smaller in range(value - 1, 0, -1):
            with suppress(InputError):
                if not shortages(part, config.changed(**{name: smaller}), link):
                    remedies.append(f"{name}={smaller}")
                    break
    advice = f"Any one of these would fit: {', '.join(remedies)}." if remedies else ""
    raise InputError(
        f"This design does not fit the {board}: it needs {' and '.join(short)}. "
        + (advice or "No single change would make it fit; start from one of the board's presets.")
    )
