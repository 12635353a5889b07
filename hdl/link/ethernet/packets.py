"""A queue of packets, each of which is kept whole or not at all."""

from amaranth.hdl import Module, Mux, Shape, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from thresyn.hdl.lib.ram import Ram


class PacketQueue(wiring.Component):
    """Takes an `entry` at each `write`. At the `last`, the packet is `kept` if it is `good` and
    every entry had `room`. Only then does it come out, with no gaps. `depth` is a power of two.
    """

    def __init__(self, layout: data.Layout, depth: int) -> None:
        self.width, self.depth = Shape.cast(layout).width, depth
        super().__init__(
            {
                "entry": In(layout),
                "write": In(1),
                "last": In(1),
                "good": In(1),
                "room": Out(1),
                "kept": Out(1),
                "entries": Out(stream.Signature(layout)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.ram = ram = Ram(width=self.width, depth=self.depth)
        head, readable, committed, tail, next_tail = (
            Signal(range(self.depth), name=name)
            for name in ("head", "readable", "committed", "tail", "next_tail")
        )
        overrun, entries = Signal(name="entries"), self.entries
        m.d.comb += [
            next_tail.eq(tail + 1),
            self.room.eq(next_tail != head),
            self.kept.eq(self.write & self.last & self.good & self.room & ~overrun),
            ram.write.eq(self.write & self.room),
            ram.write_address.eq(tail),
            ram.write_data.eq(self.entry),
            ram.read_address.eq(Mux(entries.valid & entries.ready, head + 1, head)),
            Value.cast(entries.payload).eq(ram.read_data),
            entries.valid.eq(head != readable),
        ]
        m.d.sync += [head.eq(ram.read_address), readable.eq(committed)]
        with m.If(self.kept):
            m.d.sync += [tail.eq(next_tail), committed.eq(next_tail)]
        with m.Elif(self.write & self.last):
            m.d.sync += [tail.eq(committed), overrun.eq(0)]
        with m.Elif(self.write & self.room):
            m.d.sync += tail.eq(next_tail)
        with m.Elif(self.write):
            m.d.sync += overrun.eq(1)
        return m
