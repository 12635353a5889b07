"""The top level on a board: a design joined to its PLL, reset, UART pins and LEDs."""

from contextlib import suppress
from typing import Any

from amaranth.build import Attrs, Pins, Resource, ResourceError, Subsignal
from amaranth.hdl import Cat, ClockDomain, Elaboratable, Module, Signal
from amaranth.lib import io
from amaranth.lib.cdc import FFSynchronizer

from thresyn.boards.design import Design
from thresyn.boards.families import ICE40, family_of, is_up5k
from thresyn.boards.plls import PllPorts
from thresyn.hdl.link.top import Top

RESET_MICROSECONDS = 15
"""iCE40 block RAM reads zero for a few microseconds after configuration."""


class BoardTop(Elaboratable):
    def __init__(self, design: Design) -> None:
        self.design = design

    def elaborate(self, platform: Any) -> Module:
        m, design = Module(), self.design
        reference = self._clock(m, platform)
        if design.ethernet is None:
            m.submodules.top = top = Top(design.config, design.link, design.uart, design.contents)
        else:
            from thresyn.boards.ethernet import add_ethernet_top  # LiteX is slow to import.

            top = add_ethernet_top(m, platform, design, reference)

        uart = self._uart(platform)
        m.submodules.rx = rx = io.Buffer("i", uart.rx)
        m.submodules.tx = tx = io.Buffer("o", uart.tx)
        m.d.comb += [top.rx.eq(rx.i), tx.o.eq(top.tx)]

        self._hold_high(m, platform)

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

    def _hold_high(self, m: Module, platform: Any) -> None:
        for number, (name, part) in enumerate(self.design.board.held_high):
            # The user may have put another platform in the board's place, or the UART on the pin.
            with suppress(ResourceError):
                whole = platform.lookup(name)
                (pin,) = (each for each in whole.ios if each.name == part)
                # Asking for the whole resource would claim its other pins too.
                platform.add_resources([Resource("held_high", number, *pin.ios, whole.attrs)])
                port = platform.request("held_high", number, dir="-")
                m.submodules[f"held_high_{number}"] = buffer = io.Buffer("o", port)
                m.d.comb += buffer.o.eq(1)

    def _uart(self, platform: Any) -> Any:
        if self.design.uart_pins is None:
            return platform.request("uart", 0, dir="-")
        rx, tx = self.design.uart_pins
        standard = "IO_STANDARD" if family_of(platform) is ICE40 else "IO_TYPE"
        attrs = Attrs(**{standard: "SB_LVCMOS" if family_of(platform) is ICE40 else "LVCMOS33"})
        pins = Subsignal("rx", Pins(rx, dir="i")), Subsignal("tx", Pins(tx, dir="o"))
        platform.add_resources([Resource("link", 0, *pins, attrs)])
        return platform.request("link", 0, dir="-")

    def _clock(self, m: Module, platform: Any) -> Any:
        """Make the engine's clock and reset. Returns the oscillator's signal."""
        design, family = self.design, family_of(platform)
        m.domains.sync = sync = ClockDomain()
        m.domains.start = start = ClockDomain(reset_less=True, local=True)
        pin, locked = platform.request(platform.default_clk, dir="-"), Signal(init=1, name="locked")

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
        return reference
