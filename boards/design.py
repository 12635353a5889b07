"""A design for a board: engine, link, clock and pins."""

from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from thresyn.boards.families import ECP5, family_of
from thresyn.boards.fit import check_fit, shortages
from thresyn.boards.plls import Dividers
from thresyn.boards.spec import Board
from thresyn.common.errors import InputError, option, require_int
from thresyn.hdl.link.uart import BITS_A_BYTE
from thresyn.model.baud import OPENING_BAUD, UartConfig, divisor_for, ladder
from thresyn.model.config import EngineConfig
from thresyn.model.ethernet import RGMII_CLOCK_HZ, EthernetConfig, EthernetLink
from thresyn.model.link import BYTES_A_HEARTBEAT, LinkConfig, buffer_size

WINDOW = 8192
"""More than are in flight at 3 Mbaud with 16 ms of latency, or at 12 Mbaud with 5 ms."""
CLOCK_FOR_BAUD = 0.93
"""A clock that has to be lowered goes down to this much of the most, if the UART gains by it."""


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

    @property
    def ethernet(self) -> EthernetConfig | None:
        return self.link.ethernet if isinstance(self.link, EthernetLink) else None

    @property
    def clocks_mhz(self) -> dict[str, float]:
        """Of every clock domain, and first the engine's."""
        clocks = {"engine": self.clock_mhz}
        if self.ethernet is not None:
            clocks |= {"network": self.ethernet.clock_hz / 1e6, "RGMII": RGMII_CLOCK_HZ / 1e6}
        return clocks


def plan_design(
    board: Board,
    config: EngineConfig,
    clock_mhz: float | None,
    *,
    baud: int | None = None,
    uart_pins: tuple[str, str] | None = None,
    contents: object = None,
    spram: bool = True,
    ethernet: EthernetConfig | None = None,
) -> Design:
    """Settle the clock, baud rate and buffers, and refuse what cannot work.

    The clock is the nearest that the PLL makes at or below `clock_mhz`, or the oscillator's.
    `baud` fixes the UART's rate. `uart_pins` are the package pins for receiving and sending.
    `spram=False` keeps the link out of SPRAM.
    """
    reference, clock, dividers = _clock(board, clock_mhz)
    baud = None if baud is None else require_int("baud", baud, 9600, 12_000_000)
    link, uart = _link(board, config, round(clock * 10**6), baud, spram=spram)
    link = _with_ethernet(board, config, link, ethernet)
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
    """`design` at a clock up to `most_mhz` that suits its UART, if there is one."""
    board, baud = design.board, None if design.uart.top_baud else design.uart.baud
    usable = [
        (clock, dividers)
        for clock, dividers in _clocks(board.new_platform())
        if clock <= most_mhz and divisor_for(round(clock * 10**6), design.uart.baud)
    ]
    if not usable:
        return design
    least = CLOCK_FOR_BAUD * max(clock for clock, _ in usable)
    clock, dividers = max(
        (choice for choice in usable if choice[0] >= least),
        key=lambda choice: (_uart(board, round(choice[0] * 10**6), baud).fastest, choice[0]),
    )
    spram = design.link.single_ports > 0
    link, uart = _link(board, design.config, round(clock * 10**6), baud, spram=spram)
    link = _with_ethernet(board, design.config, link, design.ethernet)
    return replace(design, link=link, uart=uart, dividers=dividers)


def _with_ethernet(
    board: Board, config: EngineConfig, link: LinkConfig, ethernet: EthernetConfig | None
) -> LinkConfig:
    if ethernet is None:
        return link
    if board.phy is None or family_of(board.new_platform()) is not ECP5:
        raise InputError("Ethernet needs an ECP5 board with an RGMII PHY.")
    return EthernetLink.around(link, config, ethernet)


def _clocks(platform: Any) -> list[tuple[Fraction, Dividers | None]]:
    """Each frequency in MHz with the PLL's dividers, and first the oscillator's own."""
    if getattr(platform, "default_clk", None) is None:
        raise InputError(f"{type(platform).__name__} has no default clock.")
    reference = Fraction(round(platform.default_clk_frequency), 10**6)
    return [(reference, None), *family_of(platform).pll_settings(reference)]


def _uart(board: Board, clock_hz: int, fixed_baud: int | None) -> UartConfig:
    baud = fixed_baud or OPENING_BAUD
    if (divisor := divisor_for(clock_hz, baud)) is None:
        cycles = max(4, clock_hz // baud)
        raise InputError(
            f"A clock of {clock_hz / 1e6:g} MHz cannot make {baud:,} baud. Try "
            f"{option('clock', f'{cycles * baud / 1e6:g}')}, or "
            f"{option('baud', clock_hz // cycles)}."
        )
    top_baud = None if fixed_baud else max(ladder(clock_hz, board.baud).values(), default=None)
    return UartConfig(baud=baud, divisor=divisor, top_baud=top_baud)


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
    board: Board, config: EngineConfig, clock_hz: int, baud: int | None, *, spram: bool
) -> tuple[LinkConfig, UartConfig]:
    uart = _uart(board, clock_hz, baud)
    heartbeat = max(clock_hz // 100, BYTES_A_HEARTBEAT * BITS_A_BYTE * round(uart.divisor))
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
    return link, uart
