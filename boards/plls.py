"""The PLL of each FPGA family, within its data sheet's limits. Frequencies are in MHz."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import product
from typing import Any

from amaranth.hdl import Const, Instance, Signal

Dividers = tuple[int, ...]
Settings = Iterator[tuple[Fraction, Dividers]]
"""Each output frequency that a PLL can make, with the dividers that make it."""


@dataclass(frozen=True)
class PllPorts:
    reference: Any
    output: Signal
    locked: Signal


def ice40_settings(reference: Fraction) -> Settings:
    for divr, divf, divq in product(range(16), range(128), range(1, 7)):
        vco = reference / (divr + 1) * (divf + 1)
        if 10 <= reference / (divr + 1) <= 133 and 533 <= vco <= 1066 and vco / 2**divq >= 16:
            yield vco / 2**divq, (divr, divf, divq)


def ice40_pll(reference: Fraction, dividers: Dividers, ports: PllPorts, *, pad: bool) -> Instance:
    """A clock pin beside the PLL has to be taken by the PLL itself, as a `pad`."""
    divr, divf, divq = dividers
    compared = reference / (divr + 1)
    return Instance(
        "SB_PLL40_PAD" if pad else "SB_PLL40_CORE",
        p_FEEDBACK_PATH="SIMPLE",
        p_DIVR=divr,
        p_DIVF=divf,
        p_DIVQ=divq,
        p_FILTER_RANGE=1 + sum(compared >= edge for edge in (17, 26, 44, 66, 101)),
        i_RESETB=1,
        i_BYPASS=0,
        o_PLLOUTGLOBAL=ports.output,
        o_LOCK=ports.locked,
        **{"i_PACKAGEPIN" if pad else "i_REFERENCECLK": ports.reference},
    )


def ecp5_settings(reference: Fraction) -> Settings:
    """CLKOP closes the loop and CLKOS is the output, which frees it from being a multiple of the
    phase detector's frequency. That must be 10 MHz or more, or LOCK is unreliable.
    """
    for refdiv in range(1, int(reference / 10) + 1):
        compared = reference / refdiv
        multiples = range(-int(-400 // compared), int(800 // compared) + 1)
        for loop, out in product(
            sorted(multiples, key=lambda k: abs(k * compared - 600)), range(2, 129)
        ):
            yield compared * loop / out, (refdiv, loop, out)


def ecp5_pll(reference: Fraction, dividers: Dividers, ports: PllPorts) -> Instance:
    refdiv, loop, out = dividers
    feedback = Signal()
    return Instance(
        "EHXPLLL",
        a_FREQUENCY_PIN_CLKI=str(float(reference)),
        a_ICP_CURRENT="12",
        a_LPF_RESISTOR="8",
        a_MFG_ENABLE_FILTEROPAMP="1",
        a_MFG_GMCREF_SEL="2",
        p_FEEDBK_PATH="CLKOP",
        p_CLKI_DIV=refdiv,
        p_CLKFB_DIV=1,
        p_CLKOP_ENABLE="ENABLED",
        p_CLKOP_DIV=loop,
        p_CLKOP_CPHASE=loop - 1,
        p_CLKOS_ENABLE="ENABLED",
        p_CLKOS_DIV=out,
        p_CLKOS_CPHASE=out - 1,
        i_CLKI=ports.reference,
        i_CLKFB=feedback,
        o_CLKOP=feedback,
        o_CLKOS=ports.output,
        o_LOCK=ports.locked,
        **{f"i_{unused}": 0 for unused in ("RST", "STDBY", "PLLWAKESYNC", "ENCLKOP", "ENCLKOS")},
        **{f"i_PHASE{name}": 0 for name in ("SEL0", "SEL1")},
        **{f"i_PHASE{name}": 1 for name in ("DIR", "STEP", "LOADREG")},
    )


def gowin_settings(reference: Fraction) -> Settings:
    for idiv, fbdiv in product(range(min(64, int(reference / 3))), range(64)):
        output = reference * (fbdiv + 1) / (idiv + 1)
        for odiv in (2, 4, 8, 16, 32, 48, 64, 80, 96, 112, 128):
            if 400 <= output * odiv <= 1200:
                yield output, (idiv, fbdiv, odiv)


def gowin_pll(reference: Fraction, dividers: Dividers, ports: PllPorts) -> Instance:
    idiv, fbdiv, odiv = dividers
    unused = {"RESET": 1, "RESET_P": 1, "CLKFB": 1, "PSDA": 4, "DUTYDA": 4, "FDLY": 4}
    unused |= {"FBDSEL": 6, "IDSEL": 6, "ODSEL": 6}
    return Instance(
        "rPLL",
        p_FCLKIN=str(float(reference)),
        p_IDIV_SEL=idiv,
        p_FBDIV_SEL=fbdiv,
        p_ODIV_SEL=odiv,
        i_CLKIN=ports.reference,
        o_CLKOUT=ports.output,
        o_LOCK=ports.locked,
        **{f"i_{name}": Const(0, bits) for name, bits in unused.items()},
    )
