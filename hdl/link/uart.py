"""A UART: eight data bits, no parity, one stop bit."""

from amaranth.hdl import Cat, Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.cdc import FFSynchronizer
from amaranth.lib.wiring import In, Out

from thresyn.hdl.lib.pipeline import register

BITS_A_BYTE = 10
"""With the start bit and the stop bit."""


class UartReceiver(wiring.Component):
    """`strobe` pulses with each `byte`, in the middle of its stop bit.

    A bad stop bit is left for the CRC to find.
    """

    def __init__(self, divisor: int) -> None:
        self.divisor = divisor
        super().__init__({"rx": In(1, init=1), "byte": Out(8), "strobe": Out(1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        line, was_high = Signal(init=1), Signal(init=1)
        m.submodules.synchronizer = FFSynchronizer(self.rx, line, init=1)
        timer = Signal(range(self.divisor), reset_less=True)
        bits_left = Signal(range(BITS_A_BYTE + 1))
        byte = Signal(8, reset_less=True)
        m.d.comb += self.byte.eq(byte)
        m.d.sync += [timer.eq(timer - 1), self.strobe.eq(0), was_high.eq(line)]
        with m.If(bits_left == 0):
            # The edge is seen half a cycle late on average, and a timer of 0 samples a cycle on.
            m.d.sync += timer.eq((self.divisor - 1) // 2 - 1)
            with m.If(was_high & ~line):
                m.d.sync += bits_left.eq(BITS_A_BYTE)
        with m.Elif(timer == 0):
            m.d.sync += [timer.eq(self.divisor - 1), bits_left.eq(bits_left - 1)]
            with m.If((bits_left == BITS_A_BYTE) & line):
                m.d.sync += bits_left.eq(0)  # A glitch, not a start bit.
            with m.If(bits_left == 1):
                m.d.sync += self.strobe.eq(1)
            with m.Else():
                m.d.sync += byte.eq(Cat(byte[1:], line))
        return m


class UartTransmitter(wiring.Component):
    """Takes a byte at the end of each stop bit, so that bytes follow each other with no gap."""

    def __init__(self, divisor: int) -> None:
        self.divisor = divisor
        super().__init__({"bytes": In(stream.Signature(8)), "tx": Out(1, init=1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        timer, tick = Signal(range(self.divisor)), Signal()
        # The bits to come, up to the stop bit. When only zeros are left, the byte has gone.
        shifter = Signal(BITS_A_BYTE - 1)
        m.d.sync += [timer.eq(timer + 1), tick.eq(timer == self.divisor - 2)]
        empty = register(m, shifter == 0, "empty")
        m.d.comb += self.bytes.ready.eq(tick & empty)
        with m.If(tick):
            m.d.sync += timer.eq(0)
            with m.If(~empty):
                m.d.sync += Cat(self.tx, shifter).eq(shifter)
            with m.Elif(self.bytes.valid):
                m.d.sync += Cat(self.tx, shifter).eq(Cat(0, self.bytes.payload, 1))
        return m
