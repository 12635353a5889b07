"""A design for a board: engine, link, clock and pins."""

from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from thresyn.boards.families import family_of
from thresyn.boards.fit import check_fit, shortages
from thresyn.boards.plls import Dividers
from thresyn.boards.spec import Board
from thresyn.common.errors import InputError, option, require_int
from thresyn.hdl.link.uart import BITS_A_BYTE
from thresyn.model.config import EngineConfig
from thresyn.model.link import BYTES_A_HEARTBEAT, LinkConfig, UartConfig, buffer_size

MAX_BAUD_ERROR = 0.015
WINDOW = 8192
"""More than the 4,800 bytes that are in flight at 3 Mbaud with 16 ms of latency."""


@dataclass(frozen=True, kw_only=True)
class Design:
    board: Board
    config: EngineConfig
    link: LinkConfig
    uart: UartConfig
    reference_mhz: Fraction
    dividers: Dividers | None
    """None runs straight from the board's oscillator."""
    uart_pins: tuple[str, str] | None
    contents: object

    @property
    def clock_mhz(self) -> float:
        return self.link.clock_hz / 1e6


def plan_design(
    board: Board,
    config: EngineConfig,
    clock_mhz: float | None,
    *,
    baud: int | None = None,
    uart_pins: tuple[str, str] | None = None,
    contents: object = None,
    spram: bool = True,
) -> Design:
    """Settle the clock, baud rate and buffers, and refuse what cannot work.

    The clock is the nearest that the PLL makes at or below `clock_mhz`, or the oscillator's.
    `uart_pins` are the package pins for receiving and sending. `spram=False` keeps the link out of
    SPRAM.
    """
    reference, clock, dividers = _clock(board, clock_mhz)
    baud = require_int("baud", board.baud if baud is None else baud, 9600, 12_000_000)
    link, uart = _link(board, config, round(clock * 10**6), baud, spram=spram)
    if board.part is not None:
        check_fit(board.name, board.part, config, link)
    return Design(
        board=board,
        config=config,
        link=link,
        uart=uart,
        reference_mhz=reference,
        dividers=dividers,
        uart_pins=uart_pins,
        contents=contents,
    )


def slowed(design: Design, most_mhz: float) -> Design:
    """`design` at the fastest clock up to `most_mhz` that makes its baud rate, if there is one."""
    board, baud = design.board, design.uart.baud
    usable = [
        (clock, dividers)
        for clock, dividers in _clocks(board.new_platform())
        if clock <= most_mhz and _makes_baud(round(clock * 10**6), baud)
    ]
    if not usable:
        return design
    clock, dividers = max(usable, key=lambda choice: choice[0])
    spram = design.link.single_ports > 0
    link, uart = _link(board, design.config, round(clock * 10**6), baud, spram=spram)
    return replace(design, link=link, uart=uart, dividers=dividers)


def _clocks(platform: Any) -> list[tuple[Fraction, Dividers | None]]:
    """Each frequency in MHz with the PLL's dividers, and first the oscillator's own."""
    if getattr(platform, "default_clk", None) is None:
        raise InputError(f"{type(platform).__name__} has no default clock.")
    reference = Fraction(round(platform.default_clk_frequency), 10**6)
    return [(reference, None), *family_of(platform).pll_settings(reference)]


def _divisor(clock_hz: int, baud: int) -> int:
    """Cycles a bit."""
    return max(4, round(clock_hz / baud))


def _makes_baud(clock_hz: int, baud: int) -> bool:
    return abs(clock_hz / _divisor(clock_hz, baud) / baud - 1) <= MAX_BAUD_ERROR


def _clock(board: Board, asked_mhz: float | None) -> tuple[Fraction, Fraction, Dividers | None]:
    """The oscillator's frequency and the design's, in MHz, and the PLL's dividers."""
    choices = _clocks(board.new_platform())
    reference = choices[0][0]
    asked_mhz = float(reference) if asked_mhz is None else asked_mhz
    if not 1 <= asked_mhz <= 400:
        raise InputError(f"The clock must be from 1 to 400 MHz, not {asked_mhz}.")
    if not (usable := [choice for choice in choices if choice[0] <= asked_mhz + 1e-3]):
        lowest = min(choice[0] for choice in choices)
        raise InputError(f"The {board.name} cannot run below {float(lowest):g} MHz.")
    return reference, *max(usable, key=lambda choice: choice[0])


def _link(
    board: Board, config: EngineConfig, clock_hz: int, baud: int, *, spram: bool
) -> tuple[LinkConfig, UartConfig]:
    divisor = _divisor(clock_hz, baud)
    if not _makes_baud(clock_hz, baud):
        whole_bits_mhz = max(4, clock_hz // baud) * baud / 1e6
        raise InputError(
            f"A clock of {clock_hz / 1e6:g} MHz cannot make {baud:,} baud: the nearest is "
            f"{clock_hz // divisor:,}. "
            f"Try {option('clock', f'{whole_bits_mhz:g}')}, or {option('baud', 115200)}."
        )
    heartbeat = max(clock_hz // 100, BYTES_A_HEARTBEAT * BITS_A_BYTE * divisor)
    has_spram = spram and board.part is not None and board.part.sprams > 0
    # A smaller window only slows the link, so it gives way to the engine.
    for window, in_spram in ((WINDOW, 2 * has_spram), (WINDOW, has_spram), (2048, 0), (512, 0)):
        link = LinkConfig(
            clock_hz=clock_hz,
            heartbeat=2 ** heartbeat.bit_length(),
            window=buffer_size(config, window),
            reply_buffer=buffer_size(config, 512),
            single_ports=int(in_spram),
        )
        if board.part is None or not shortages(board.part, config, link):
            break
    return link, UartConfig(baud=baud, divisor=divisor)
