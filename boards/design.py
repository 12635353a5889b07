"""A design for a board: engine, link, clock and pins."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from amaranth.build import Attrs, Pins, Resource, ResourceError, Subsignal
from amaranth.hdl import Cat, ClockDomain, Elaboratable, Module, Signal
from amaranth.lib import io
from amaranth.lib.cdc import FFSynchronizer

from thresyn.boards.families import ICE40, family_of, is_up5k
from thresyn.boards.fit import check_fit, shortages
from thresyn.boards.plls import Dividers, PllPorts
from thresyn.boards.spec import Board
from thresyn.hdl.link.top import Top
from thresyn.model.config import EngineConfig
from thresyn.model.errors import InputError, require_int
from thresyn.model.link import LinkConfig, buffer_size
from thresyn.sim.netlists import build_id

MAX_BAUD_ERROR = 0.015
RESET_MICROSECONDS = 15
"""iCE40 block RAM reads zero for a few microseconds after configuration."""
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
    `uart_pins` are the
    package pins for receiving and sending. `spram=False` keeps the link out of SPRAM.
    """
    platform = board.new_platform()
    if getattr(platform, "default_clk", None) is None:
        raise InputError(f"{type(platform).__name__} has no default clock.")
    reference = Fraction(round(platform.default_clk_frequency), 10**6)
    clock_mhz = float(reference) if clock_mhz is None else clock_mhz
    if not 1 <= clock_mhz <= 400:
        raise InputError(f"The clock must be from 1 to 400 MHz, not {clock_mhz}.")
    choices: list[tuple[Fraction, Dividers | None]] = [(reference, None)]
    choices += family_of(platform).pll_settings(reference)
    if not (usable := [choice for choice in choices if choice[0] <= clock_mhz + 1e-3]):
        lowest = min(choice[0] for choice in choices)
        raise InputError(f"The {board.name} cannot run below {float(lowest):g} MHz.")
    clock, dividers = max(usable, key=lambda choice: choice[0])

    baud = require_int("baud", board.baud if baud is None else baud, 9600, 12_000_000)
    clock_hz = round(clock * 10**6)
    divisor = max(4, round(clock_hz / baud))
    if abs(clock_hz / divisor / baud - 1) > MAX_BAUD_ERROR:
        raise InputError(
            f"A clock of {float(clock):g} MHz cannot make {baud:,} baud: the nearest is "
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


class BoardTop(Elaboratable):
    def __init__(self, design: Design) -> None:
        self.design = design

    def elaborate(self, platform: Any) -> Module:
        m, design = Module(), self.design
        self._clock(m, platform)
        m.submodules.top = top = Top(
            design.config, design.link, build_id(design.config), design.contents
        )

        uart = self._uart(platform)
        m.submodules.rx = rx = io.Buffer("i", uart.rx)
        m.submodules.tx = tx = io.Buffer("o", uart.tx)
        m.d.comb += [top.rx.eq(rx.i), tx.o.eq(top.tx)]

        leds = design.board.leds
        for number in sorted(set(leds.values())):
            try:
                port = platform.request("led", number, dir="-")
            except ResourceError:
                continue  # The user has moved the UART onto its pin.
            m.submodules[f"led_{number}"] = led = io.Buffer("o", port)
            shown = Cat(getattr(top, role) for role in leds if leds[role] == number)
            m.d.comb += led.o.eq(shown.any())
        return m

    def _uart(self, platform: Any) -> Any:
        if self.design.uart_pins is None:
            return platform.request("uart", 0, dir="-")
        rx, tx = self.design.uart_pins
        standard = "IO_STANDARD" if family_of(platform) is ICE40 else "IO_TYPE"
        attrs = Attrs(**{standard: "SB_LVCMOS" if family_of(platform) is ICE40 else "LVCMOS33"})
        pins = Subsignal("rx", Pins(rx, dir="i")), Subsignal("tx", Pins(tx, dir="o"))
        platform.add_resources([Resource("link", 0, *pins, attrs)])
        return platform.request("link", 0, dir="-")

    def _clock(self, m: Module, platform: Any) -> None:
        design, family = self.design, family_of(platform)
        m.domains.sync = sync = ClockDomain()
        m.domains.start = start = ClockDomain(reset_less=True, local=True)
        pin, locked = platform.request(platform.default_clk, dir="-"), Signal(init=1)

        # On the UP5K, pin 35 belongs to the PLL whenever the PLL is in use.
        pad = is_up5k(platform) and pin.io.metadata[0].name == "35"
        if pad and design.dividers is not None:
            reference = pin.io
        else:
            m.submodules.oscillator = buffer = io.Buffer("i", pin)
            reference = buffer.i
        if design.dividers is None:
            m.d.comb += sync.clk.eq(reference)
        else:
            ports = PllPorts(reference, sync.clk, locked)
            options = {"pad": pad} if family is ICE40 else {}
            m.submodules.pll = family.pll(design.reference_mhz, design.dividers, ports, **options)

        steady = Signal()
        m.submodules.lock = FFSynchronizer(locked, steady, o_domain="start")
        timer = Signal(int(design.clock_mhz * RESET_MICROSECONDS).bit_length() + 1)
        reset = Signal(init=1)
        m.d.start += reset.eq(~timer[-1])
        with m.If(~steady):
            m.d.start += timer.eq(0)
        with m.Elif(~timer[-1]):
            m.d.start += timer.eq(timer + 1)
        m.d.comb += [start.clk.eq(sync.clk), sync.rst.eq(reset)]
