"""Block RAM with both of its ports in use for reading."""

from amaranth.hdl import Module, Mux
from amaranth.lib import wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out


class DualRam(wiring.Component):
    """A single-port `Ram`, and a second port on which `other_data` follows `other_address`."""

    def __init__(self, *, width: int, depth: int) -> None:
        self.width, self.depth = width, depth
        super().__init__(
            {
                "read_address": In(range(depth)),
                "read_data": Out(width),
                "write_address": In(range(depth)),
                "write_data": In(width),
                "write": In(1),
                "other_address": In(range(depth)),
                "other_data": Out(width),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.memory = memory = Memory(
            shape=self.width, depth=self.depth, init=(), attrs={"no_rw_check": 1}
        )
        writer, reader, other = memory.write_port(), memory.read_port(), memory.read_port()
        address = Mux(self.write, self.write_address, self.read_address)
        m.d.comb += [
            writer.addr.eq(address),
            writer.data.eq(self.write_data),
            writer.en.eq(self.write),
            reader.addr.eq(address),
            self.read_data.eq(reader.data),
            other.addr.eq(self.other_address),
            self.other_data.eq(other.data),
        ]
        return m
