"""Faults to plant in simulated gateware, to show that the checks find them."""

from dataclasses import dataclass
from typing import Any

from amaranth.hdl import Module, Mux
from amaranth.lib.memory import Memory

from thresyn.common.errors import require_int
from thresyn.hdl.array.thresholds import groups_of, threshold_label
from thresyn.model.array.config import ArrayConfig


@dataclass(frozen=True)
class StuckBit:
    """One bit of one weight's RAM cell that always holds 1.

    It stands in for a platform: Amaranth asks a platform for the implementation of each memory.
    """

    config: ArrayConfig
    neuron: int
    input: int
    bit: int

    def __post_init__(self) -> None:
        require_int("The neuron", self.neuron, 0, self.config.neurons - 1)
        require_int("The input", self.input, 0, self.config.inputs - 1)
        require_int("The bit", self.bit, 0, self.config.threshold_bits - 1)

    def get_memory(self, memory: Memory) -> Any:
        config = self.config
        fold, lane = divmod(self.neuron, config.lanes)
        column, bank = divmod(self.input, config.columns)
        group = next(lanes for lanes in groups_of(config) if lane in lanes)
        if memory.attrs.get("label") != threshold_label(group, bank):
            return memory.elaborate(None)
        m = Module()
        m.submodules.cells = cells = Memory(
            shape=memory.shape, depth=memory.depth, init=memory.init
        )
        (asked,), (told,) = memory.read_ports, memory.write_ports
        reader, writer = cells.read_port(), cells.write_port(granularity=told.signature.granularity)
        stuck = 1 << group.index(lane) * config.threshold_bits + self.bit
        here = told.addr == fold * config.bank_columns + column
        m.d.comb += [
            reader.addr.eq(asked.addr),
            reader.en.eq(asked.en),
            asked.data.eq(reader.data),
            writer.addr.eq(told.addr),
            writer.en.eq(told.en),
            writer.data.eq(told.data | Mux(here, stuck, 0)),
        ]
        return m
