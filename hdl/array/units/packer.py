"""Unpacks weights and levels from command words, and packs them into result words."""

from amaranth.hdl import Array, Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from thresyn.hdl.array.lanes.beats import SHIFT_LATENCY
from thresyn.hdl.lib.dispatcher import command_port
from thresyn.hdl.lib.pipeline import delayed, delayed_pulse
from thresyn.model.array.config import ArrayConfig
from thresyn.model.commands import WORD_BITS, cell_bits


def packer_port(config: ArrayConfig) -> wiring.Signature:
    """Hold `read` or `write` to move a run of values, one for each `want` that `move` answers.

    `SHIFT_LATENCY` cycles after a move, `incoming` has the value being written, or `outgoing`
    must have the one being read. Nothing moves while a whole result word is `unsent`.
    """
    value = signed(config.threshold_bits)
    return wiring.Signature(
        {
            **dict.fromkeys(("read", "write", "want"), Out(1)),
            **dict.fromkeys(("move", "all_moved", "unsent"), In(1)),
            "incoming": In(value),
            "outgoing": Out(value),
        }
    )


class Packer(wiring.Component):
    """Moves values 0 to `last`. The result register must be empty when a `read` begins."""

    def __init__(self, config: ArrayConfig) -> None:
        self.bits = cell_bits(config.threshold_bits)
        self.count = WORD_BITS // self.bits
        super().__init__(
            {
                "jobs": In(packer_port(config)),
                "port": Out(command_port(config)),
                "last": In(range(config.inputs)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        jobs, words = self.jobs, self.port.words
        following, place = Signal(len(self.last) + 1), Signal(range(self.count), name="place")
        at_last, word_ends = Signal(), Signal(name="word_ends")
        wanted = jobs.want & ~jobs.all_moved
        m.d.comb += [
            jobs.move.eq(wanted & Mux(jobs.read, ~jobs.unsent, words.valid)),
            words.ready.eq(wanted & jobs.write & word_ends),
        ]
        with m.If(~jobs.read & ~jobs.write):
            m.d.sync += [following.eq(1), place.eq(0), jobs.all_moved.eq(0)]
            m.d.sync += [at_last.eq(self.last == 0), word_ends.eq(self.last == 0)]
        with m.Elif(jobs.move):
            m.d.sync += [
                following.eq(following + 1),
                place.eq(place + 1),
                at_last.eq(following == self.last),
                word_ends.eq((following == self.last) | (place == self.count - 2)),
                jobs.all_moved.eq(at_last),
            ]

        cells = Array(words.payload.word_select(k, self.bits) for k in range(self.count))
        m.d.comb += jobs.incoming.eq(delayed(m, cells[place], SHIFT_LATENCY, "incoming")[-1])
        self._pack(m, jobs.move & jobs.read, place, word_ends)
        return m

    def _pack(self, m: Module, taking: Value, place: Value, word_ends: Value) -> None:
        """Build each word in the result register, which saves a register of its own."""
        jobs, reply = self.jobs, self.port.reply
        places = Cat(taking & (place == k) for k in range(self.count))
        filling = delayed_pulse(m, places, SHIFT_LATENCY, "filling")
        whole = delayed_pulse(m, taking & word_ends, SHIFT_LATENCY, "whole")
        filled, waiting, cell = Signal(self.count), Signal(), Signal(self.bits)
        m.d.comb += [
            cell.eq(jobs.outgoing),
            reply.payload.eq(Cat(Mux(here, cell, 0)[: self.bits] for here in filling)),
            reply.valid.eq(whole),
            self.port.filled.eq(Cat(here.replicate(self.bits // 8) for here in filled)),
        ]
        m.d.sync += [
            filled.eq(Mux(whole, 0, filled | filling)),
            waiting.eq(whole | waiting & ~reply.ready),
            jobs.unsent.eq(taking & word_ends | jobs.unsent & ~(waiting & reply.ready)),
        ]
