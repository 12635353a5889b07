"""A circular buffer whose writer decides when entries become readable."""

from amaranth.hdl import Cat, Module, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from thresyn.hdl.lib.ram import Ram

SPRAM_DEPTH = 16384


class Ring(wiring.Component):
    """Sends the entries from `head` up to, but not including, `committed`: one in three cycles.

    The writer may write anywhere from `committed` up to `head`, which is the next to be read.
    """

    def __init__(self, *, width: int, depth: int, single_port: bool = False) -> None:
        # SPRAM has room to spare. A ring twice as deep needs only a rough test of being full.
        self._roomy = single_port and 2 * depth <= SPRAM_DEPTH
        depth *= 1 + self._roomy
        self.width, self.depth, self.single_port = width, depth, single_port
        super().__init__(
            {
                "write": In(1),
                "address": In(range(depth)),
                "data": In(width),
                "committed": In(range(depth)),
                "head": Out(range(depth)),
                "entries": Out(stream.Signature(width)),
            }
        )

    def full_at(self, tail: Value) -> Value:
        """Whether a writer that has reached `tail` must wait: tail + 1 == head.

        A roomy ring compares only which quarter each is in.
        """
        head, tail = (self.head[-2:], tail[-2:]) if self._roomy else (self.head, tail)
        # If so, each carry shows in the bit below it. That needs no adder, which would be slow.
        return (tail ^ head) == Cat(1, tail & ~head)[: len(tail)]

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.ram = ram = Ram(
            width=self.width, depth=self.depth, single_port=self.single_port
        )
        fetched, entry = Signal(), Signal(self.width, reset_less=True, name="entry")
        m.d.comb += [
            ram.write.eq(self.write),
            ram.write_address.eq(self.address),
            ram.write_data.eq(self.data),
            ram.read_address.eq(self.head),
            self.entries.payload.eq(entry),
        ]
        free = ~self.entries.valid & ~fetched
        m.d.sync += fetched.eq(free & (self.head != self.committed) & ~self.write)
        with m.If(fetched):
            m.d.sync += [
                entry.eq(ram.read_data),
                self.entries.valid.eq(1),
                self.head.eq(self.head + 1),
            ]
        with m.Elif(self.entries.ready):
            m.d.sync += self.entries.valid.eq(0)
        return m
