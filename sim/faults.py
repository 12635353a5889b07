"""Simulated hardware at its worst, and faults to plant in it to show that the checks find them."""

from dataclasses import dataclass
from random import Random
from typing import Any

from amaranth.hdl import Module, Mux, Value
from amaranth.lib.memory import Memory

from thresyn.common.errors import require_int
from thresyn.hdl.array.lanes.thresholds import groups_of, threshold_label
from thresyn.hdl.lib.pipeline import register
from thresyn.hdl.lib.ram import STARTS_UNKNOWN
from thresyn.model.array.config import ArrayConfig


@dataclass(frozen=True)
class StuckBit:
    """One bit of one weight's RAM cell that always holds 1."""

    config: ArrayConfig
    neuron: int
    input: int
    bit: int

    def __post_init__(self) -> None:
        require_int("The neuron", self.neuron, 0, self.config.neurons - 1)
        require_int("The input", self.input, 0, self.config.inputs - 1)
        require_int("The bit", self.bit, 0, self.config.threshold_bits - 1)

    def ones(self, memory: Memory, address: Value) -> Value | int:
        """The bits that are stuck in the word of `memory` at `address`."""
        config = self.config
        fold, lane = divmod(self.neuron, config.lanes)
        column, bank = divmod(self.input, config.columns)
        group = next(lanes for lanes in groups_of(config) if lane in lanes)
        if memory.attrs.get("label") != threshold_label(group, bank):
            return 0
        stuck = 1 << group.index(lane) * config.threshold_bits + self.bit
        return Mux(address == fold * config.bank_columns + column, stuck, 0)


@dataclass(frozen=True, kw_only=True)
class StrictPlatform:
    """Stands in for a board's platform, and gives a design no more than `Ram` promises.

    A read that meets a write has every bit inverted, and single-port RAM starts random.
    """

    checks_states: bool = False
    """State machines assert that they are one-hot."""
    fault: StuckBit | None = None

    def get_memory(self, memory: Memory) -> Any:
        """Amaranth asks a platform for the implementation of each memory."""
        if "no_rw_check" not in memory.attrs:  # It is not a `Ram`.
            return memory.elaborate(None)
        m = Module()
        (asked,), (told,) = memory.read_ports, memory.write_ports
        init, random = list(memory.init), Random(0)
        if STARTS_UNKNOWN in memory.attrs:
            init = [random.getrandbits(len(asked.data)) for _ in init]
        m.submodules.cells = cells = Memory(shape=memory.shape, depth=memory.depth, init=init)
        reader, writer = cells.read_port(), cells.write_port(granularity=told.signature.granularity)
        collided = register(m, told.en.any() & (told.addr == asked.addr), "collided")
        m.d.comb += [
            reader.addr.eq(asked.addr),
            reader.en.eq(asked.en),
            asked.data.eq(Mux(collided, ~reader.data, reader.data)),
            writer.addr.eq(told.addr),
            writer.en.eq(told.en),
            writer.data.eq(told.data | (self.fault.ones(memory, told.addr) if self.fault else 0)),
        ]
        return m
