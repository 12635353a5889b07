"""The slots for patterns, and the moving of bits between them, the streams and the states."""

import numpy as np
from amaranth.hdl import Cat, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from thresyn.hdl.array.units.flipper import state_words
from thresyn.hdl.lib.dispatcher import command_port
from thresyn.hdl.lib.pipeline import register
from thresyn.hdl.lib.ram import Ram
from thresyn.model.array.config import ArrayConfig
from thresyn.model.array.interface import Contents
from thresyn.model.commands import WORD_BITS, pack_values


def patterns_port(config: ArrayConfig) -> wiring.Signature:
    slot = range(config.patterns + 1)
    return wiring.Signature(
        {
            # Choose the `slot`.
            "set_slot": Out(1),
            "new_slot": Out(slot),
            "next_slot": Out(1),
            "slot": In(slot),
            # Hold one until `moved`: the states become the command's words, or the slot's.
            "take_probe": Out(1),
            "present": Out(1),
            "moved": In(1),
            # Hold until `written`: the command's words go in the slot, unless it is refused.
            "write": Out(1),
            "written": In(1),
            # After a pulse, the states go to the reply.
            "send": Out(1),
            "sent": In(1),
        }
    )


class PatternStore(wiring.Component):
    def __init__(self, config: ArrayConfig, contents: Contents | None) -> None:
        self.config, self.init = config, []
        if contents is not None and contents.patterns.dtype == bool:
            words = pack_values(contents.patterns, 1)
            padding = [(0, 0), (0, config.slot_words - words.shape[1])]
            self.init = np.pad(words, padding).ravel().tolist()
        super().__init__(
            {
                "jobs": In(patterns_port(config)),
                "states": Out(state_words(config)),
                "port": Out(command_port(config)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        jobs, states, words, reply = self.jobs, self.states, self.port.words, self.port.reply
        depth = self.config.patterns * self.config.slot_words
        m.submodules.slots = ram = Ram(width=WORD_BITS, depth=depth, init=self.init)
        slot = Signal.like(jobs.slot, reset_less=True)
        with m.If(jobs.set_slot):
            m.d.sync += slot.eq(jobs.new_slot)
        with m.Elif(jobs.next_slot):
            m.d.sync += slot.eq(slot + 1)

        # The flipper goes to its next word as it becomes ready, and the RAM takes a cycle.
        fetched, writing = register(m, states.target.ready, "fetched"), jobs.write & words.valid
        m.d.comb += [
            jobs.slot.eq(slot),
            ram.read_address.eq(Cat(states.word, slot)),
            ram.write_address.eq(Cat(states.word, slot)),
            ram.write_data.eq(words.payload),
            ram.write.eq(writing & ~self.port.refused),
            jobs.written.eq(words.valid & states.last_word),
            words.ready.eq(jobs.write | jobs.take_probe & states.target.ready),
            states.move.eq(jobs.take_probe | jobs.present),
            states.target.payload.eq(Mux(jobs.present, ram.read_data, words.payload)),
            states.target.valid.eq(Mux(jobs.present, fetched, words.valid)),
            jobs.moved.eq(states.done),
        ]

        # While sending, the flipper's word runs one ahead of the word on offer.
        sending, final = Signal(), Signal(reset_less=True, name="final")
        m.d.sync += sending.eq(jobs.send | sending & ~jobs.sent)
        with m.If(states.next_word):
            m.d.sync += final.eq(states.last_word)
        m.d.comb += [
            reply.valid.eq(sending),
            reply.payload.eq(Mux(sending, states.state_word, 0)),
            states.pause.eq(sending & ~reply.ready),
            states.next_word.eq(writing | jobs.send | sending & reply.ready & ~final),
            jobs.sent.eq(reply.ready & final),
        ]
        return m
