"""A design for a board: engine, link, clock and pins."""

from dataclasses import dataclass
from fractions import Fraction

from thresyn.boards.families import family_of
from thresyn.boards.fit import check_fit, shortages
from thresyn.boards.plls import Dividers
from thresyn.boards.spec import Board
from thresyn.model.config import EngineConfig
from thresyn.model.errors import InputError, require_int
from thresyn.model.link import LinkConfig, buffer_size

MAX_BAUD_ERROR = 0.015
WINDOW = 8192
"""More than the 4,800 bytes that are in flight at 3 Mbaud with 16 ms of latency."""


@dataclass(frozen=True, kw_only=True)
class Design:
    board: Board
    config: EngineConfig
    link: LinkConfig
    reference_mhz: Fraction
    dividers: Dividers | None
    """None runs straight from the board's oscillator."""
    baud: int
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
    link = _link(board, config, round(clock * 10**6), baud, spram=spram)
    if board.part is not None:
        check_fit(board.name, board.part, config, link)
    return Design(
        board=board,
        config=config,
        link=link,
        reference_mhz=reference,
        dividers=dividers,
        baud=baud,
        uart_pins=uart_pins,
        contents=contents,
    )


def _clock(board: Board, asked_mhz: float | None) -> tuple[Fraction, Fraction, Dividers | None]:
    """The oscillator's frequency and the design's, in MHz, and the PLL's dividers."""
    platform = board.new_platform()
    if getattr(platform, "default_clk", None) is None:
        raise InputError(f"{type(platform).__name__} has no default clock.")
    reference = Fraction(round(platform.default_clk_frequency), 10**6)
    asked_mhz = float(reference) if asked_mhz is None else asked_mhz
    if not 1 <= asked_mhz <= 400:
        raise InputError(f"The clock must be from 1 to 400 MHz, not {asked_mhz}.")
    choices: list[tuple[Fraction, Dividers | None]] = [(reference, None)]
    choices += family_of(platform).pll_settings(reference)
    if not (usable := [choice for choice in choices if choice[0] <= asked_mhz + 1e-3]):
        lowest = min(choice[0] for choice in choices)
        raise InputError(f"The {board.name} cannot run below {float(lowest):g} MHz.")
    return reference, *max(usable, key=lambda choice: choice[0])


def _link(
    board: Board, config: EngineConfig, clock_hz: int, baud: int, *, spram: bool
) -> LinkConfig:
    divisor = max(4, round(clock_hz / baud))
    if abs(clock_hz / divisor / baud - 1) > MAX_BAUD_ERROR:
        raise InputError(
            f"A clock of {clock_hz / 1e6:g} MHz cannot make {baud:,} baud: the nearest is "
            f"{clock_hz // divisor:,}. "
            f"Try --clock {max(4, clock_hz // baud) * baud / 1e6:g}, or --baud 115200."
        )
    has_spram = board.part is not None and board.part.sprams > 0
    # A smaller window only slows the link, so it gives way to the engine.
    for window, in_spram in ((WINDOW, spram and has_spram), (2048, False), (512, False)):
        link = LinkConfig(
            clock_hz=clock_hz,
            divisor=divisor,
            heartbeat=2 ** max(clock_hz // 100, 200 * divisor).bit_length(),
            window=buffer_size(config, window),
            reply_buffer=buffer_size(config, 512),
            single_port=in_spram,
        )
        if board.part is None or not shortages(board.part, config, link):
            break
    return link
