"""A UART: eight data bits, no parity, one stop bit, at a rate that can change."""

import math
from collections.abc import Mapping

from amaranth.hdl import Cat, Module, Mux, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.cdc import FFSynchronizer
from amaranth.lib.wiring import In, Out

from thresyn.hdl.lib.pipeline import delayed, register
from thresyn.model.baud import RUNG_BITS

BITS_A_BYTE = 10
"""With the start bit and the stop bit."""

Divisors = Mapping[int, float]
"""Cycles a bit at each rung: 3.5 or more, in halves. Any other rung is as rung 0."""


def bit_timer(
    m: Module, divisors: Divisors, rung: Value, restart: Value | int = 0, hurry: Value | int = 0
) -> Value:
    """Pulses once a bit. It begins a bit afresh on `restart`, and counts double during `hurry`."""
    period, has_half = Signal(range(math.ceil(max(divisors.values())) - 1)), Signal(name="has_half")
    with m.Switch(rung):
        for number in sorted(divisors, reverse=True):
            with m.Case(number) if number else m.Default():
                whole = math.ceil(divisors[number])
                m.d.comb += [period.eq(whole - 2), has_half.eq(whole != divisors[number])]

    # The count runs down to -1, so that its sign is the pulse. For a half, every other bit skips.
    count, odd = Signal(len(period) + 1, reset_less=True), Signal(name="odd")
    tick = count[-1]
    skip = register(m, tick & odd & has_half, "skip")
    counting = ~(tick | restart)
    # With `counting` as the addend, an iCE40 fits each bit's sum and choice in one cell.
    less = count + Cat(~(skip | hurry), counting.replicate(len(period)))
    m.d.sync += [count.eq(Mux(counting, less, period)), odd.eq(Mux(restart, 0, odd ^ tick))]
    return tick


class UartReceiver(wiring.Component):
    """`strobe` pulses with each `byte`, after its last data bit.

    `broken` pulses while the line stays low for longer than a byte, as a zero at a lower rate
    keeps it. Any other bad stop bit, and any false start, is left for the CRC to find.
    """

    def __init__(self, divisors: Divisors) -> None:
        self.divisors = divisors
        super().__init__(
            {
                "rx": In(1, init=1),
                "rung": In(RUNG_BITS),
                "byte": Out(8),
                "strobe": Out(1),
                "broken": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        line = Signal(init=1)
        m.submodules.synchronizer = FFSynchronizer(self.rx, line, init=1)
        # The timer takes two cycles to start, so it samples the line as it was then.
        _, was_high, sample = delayed(m, line, 2, "line")
        # It starts full of ones. The byte is whole when the start bit reaches the bottom.
        shifter, in_start_bit, start = Signal(9, reset_less=True), Signal(), Signal(name="start")
        receiving = shifter[0]
        tick = bit_timer(m, self.divisors, self.rung, restart=start, hurry=in_start_bit)
        m.d.comb += [start.eq(~receiving & was_high & ~line), self.byte.eq(shifter[1:])]
        m.d.sync += [
            in_start_bit.eq(start | in_start_bit & ~tick),
            self.strobe.eq(tick & receiving & ~shifter[1]),
            self.broken.eq(tick & ~receiving & ~sample & (self.byte == 0)),
        ]
        with m.If(start):
            m.d.sync += shifter.eq(-1)
        with m.Elif(tick & receiving):
            m.d.sync += shifter.eq(Cat(shifter[1:], sample & ~in_start_bit))
        return m


class UartTransmitter(wiring.Component):
    """Takes a byte at the end of each stop bit, so that bytes follow each other with no gap."""

    def __init__(self, divisors: Divisors) -> None:
        self.divisors = divisors
        super().__init__(
            {"bytes": In(stream.Signature(8)), "rung": In(RUNG_BITS), "tx": Out(1, init=1)}
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        tick = bit_timer(m, self.divisors, self.rung)
        # The bits to come, up to the stop bit. When only zeros are left, the byte has gone.
        shifter = Signal(BITS_A_BYTE - 1)
        empty = register(m, shifter == 0, "empty")
        m.d.comb += self.bytes.ready.eq(tick & empty)
        with m.If(tick):
            with m.If(~empty):
                m.d.sync += Cat(self.tx, shifter).eq(shifter)
            with m.Elif(self.bytes.valid):
                m.d.sync += Cat(self.tx, shifter).eq(Cat(0, self.bytes.payload, 1))
        return m
