"""Block RAM."""

from collections.abc import Sequence

from amaranth.hdl import Module, Mux
from amaranth.lib import wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

SINGLE_PORT = "single_port"
"""The name of every single-port memory, by which a board's script can move them into SPRAM."""
STARTS_UNKNOWN = "starts_unknown"
"""The attribute of a memory whose contents at power-up must not be relied on."""


class Ram(wiring.Component):
    """`read_data` follows `read_address` by one cycle.

    It is undefined after a cycle that wrote the same address, or, with `single_port`, any address.
    A `single_port` RAM without `init` starts with unknown contents.
    Each of the `enables` bits of `write` covers an equal share of the word.
    `block` takes a block RAM even for a few words. `label` becomes an attribute of the memory.
    """

    def __init__(
        self,
        *,
        width: int,
        depth: int,
        enables: int = 1,
        single_port: bool = False,
        block: bool = False,
        label: str = "",
        init: Sequence[int] = (),
    ) -> None:
        self.width, self.depth, self.single_port, self.init = width, depth, single_port, init
        self.attrs = {"no_rw_check": 1, **({"ram_style": "block"} if block else {})}
        self.attrs |= {"label": label} if label else {}
        self.attrs |= {STARTS_UNKNOWN: 1} if single_port and not any(init) else {}
        super().__init__(
            {
                "read_address": In(range(depth)),
                "read_data": Out(width),
                "write_address": In(range(depth)),
                "write_data": In(width),
                "write": In(enables),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        memory = Memory(shape=self.width, depth=self.depth, init=self.init, attrs=self.attrs)
        m.submodules[SINGLE_PORT if self.single_port else "memory"] = memory
        reader, enables = memory.read_port(), len(self.write)
        writer = memory.write_port(granularity=self.width // enables if enables > 1 else None)
        m.d.comb += [
            self.read_data.eq(reader.data),
            writer.data.eq(self.write_data),
            writer.en.eq(self.write),
        ]
        if self.single_port:
            address = Mux(self.write, self.write_address, self.read_address)
            m.d.comb += [
                reader.addr.eq(address),
                writer.addr.eq(address),
                reader.en.eq(~self.write.any()),
            ]
        else:
            m.d.comb += [reader.addr.eq(self.read_address), writer.addr.eq(self.write_address)]
        return m
