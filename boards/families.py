"""What differs between the FPGA families."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from amaranth.vendor import GowinPlatform, LatticePlatform, SiliconBluePlatform

from thresyn.boards import plls
from thresyn.boards.timing import DELAYS
from thresyn.common.errors import InputError
from thresyn.hdl.lib.ram import SINGLE_PORT


@dataclass(frozen=True, kw_only=True)
class Family:
    name: str
    pll_settings: Callable[[Fraction], plls.Settings]
    pll: Callable[..., Any]
    ram_shapes: tuple[tuple[int, int], ...]
    """The (width, depth) that one block RAM can take."""
    small_memory: int
    """Memories of at most this many words need no block RAM."""
    multiplier_bits: int
    cells: Mapping[str, str]
    """Our names for the resources in nextpnr's report."""
    suffix: str
    smallest_set: int
    """The fewest flip-flops that are worth a reset of their own."""
    synth_options: str = ""
    nextpnr_options: tuple[str, ...] = ()
    untimed: str = ""
    """The paths that Fmax does not cover."""


_RAM_18K = ((1, 16384), (2, 8192), (4, 4096), (9, 2048), (18, 1024), (36, 512))

ICE40 = Family(
    name="ice40",
    pll_settings=plls.ice40_settings,
    pll=plls.ice40_pll,
    ram_shapes=((2, 2048), (4, 1024), (8, 512), (16, 256)),
    small_memory=8,
    multiplier_bits=16,
    cells={
        "ICESTORM_LC": "logic",
        "ICESTORM_RAM": "block RAM",
        "ICESTORM_SPRAM": "SPRAM",
        "ICESTORM_DSP": "multipliers",
    },
    suffix=".bin",
    nextpnr_options=("--sdf", DELAYS),
    smallest_set=5,
)
ECP5 = Family(
    name="ecp5",
    pll_settings=plls.ecp5_settings,
    pll=plls.ecp5_pll,
    ram_shapes=_RAM_18K,
    small_memory=64,
    multiplier_bits=18,
    cells={
        "TRELLIS_COMB": "logic",
        "TRELLIS_FF": "flip-flops",
        "DP16KD": "block RAM",
        "MULT18X18D": "multipliers",
    },
    suffix=".bit",
    smallest_set=10,
)
GOWIN = Family(
    name="gowin",
    pll_settings=plls.gowin_settings,
    pll=plls.gowin_pll,
    ram_shapes=_RAM_18K,
    small_memory=64,
    multiplier_bits=18,
    cells={"LUT4": "logic", "DFF": "flip-flops", "BSRAM": "block RAM", "MULT18X18": "multipliers"},
    suffix=".fs",
    synth_options="-nowidelut",
    untimed="paths to and from port B of dual-port block RAM",
    smallest_set=5,
)
FAMILIES = {family.name: family for family in (ICE40, ECP5, GOWIN)}

SPRAM_SHAPE = (16, 16384)
NO_COLLISIONS = "setparam -set COLLISION_X_MASK 1 a:no_rw_check %m t:$memrd_v2 %i"
"""Amaranth promises the old data when a read meets a write, and Yosys would spend logic on that."""
KEEP_COPIES = "setattr -set keep 1 a:keep %ci1 t:$dff %i"
"""Amaranth puts a register's attributes on its wire, and Yosys merges copies unless on the cell."""
ECP5_LUTS = "abc9 -W 900; clean"
"""Yosys takes a wire as 300 ps, a third of the truth, and would chain a dozen LUTs to save one."""
INTO_SPRAM = (
    f'setattr -set ram_style "huge" m:{SINGLE_PORT}; '
    rf"delete t:$meminit_v2 r:MEMID=\{SINGLE_PORT} %i"
)
"""Yosys will not use SPRAM for a memory with initial contents, and Amaranth always gives some."""


def merge_small_sets(family: Family, *, asynchronous: bool = False) -> str:
    """The cells of a tile share their enable and reset, so a rare one strands the rest of the tile.

    With a reset of its own on each lane, a full part takes many times as long to place. Only a
    design with several clocks has `asynchronous` resets.
    """
    kinds: tuple[str, ...] = ("DFF_?", "DFFE_??", "SDFF_???", "SDFFE_????", "SDFFCE_????")
    kinds += ("DFF_???",) * asynchronous
    cells = " ".join(f"-cell $_{kind}_ 01" for kind in kinds)
    return f"dfflegalize {cells} -mince 4 -minsrst {family.smallest_set}"


def is_up5k(platform: Any) -> bool:
    return getattr(platform, "device", None) == "iCE40UP5K"


def family_of(platform: Any) -> Family:
    if isinstance(platform, SiliconBluePlatform):
        return ICE40
    if isinstance(platform, LatticePlatform) and platform.family == "ecp5":
        return ECP5
    if isinstance(platform, GowinPlatform) and platform.series.startswith("GW1N"):
        return GOWIN
    raise InputError(f"{type(platform).__name__} is not an iCE40, ECP5 or Gowin GW1N platform.")
