"""Which neurons are free to change."""

from amaranth.hdl import Cat, Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from thresyn.hdl.array.units.flipper import state_words
from thresyn.hdl.lib.dispatcher import command_port
from thresyn.hdl.lib.pipeline import gated, register
from thresyn.model.array.config import ArrayConfig
from thresyn.model.commands import WORD_BITS

MASK_PORT = wiring.Signature({"take": Out(1), "taken": In(1), "release": Out(1)})
"""Hold `take` until the command's words are `taken`. `release` frees every neuron."""


class FreeMask(wiring.Component):
    """Every command starts with all neurons `free`.

    The mask's words come by way of the flipper's `last_target`, which saves a register: unless it
    is presenting a pattern, the pattern store passes every command word there.
    """

    def __init__(self, config: ArrayConfig) -> None:
        self.config = config
        super().__init__(
            {
                "jobs": In(MASK_PORT),
                "states": Out(state_words(config)),
                "port": Out(command_port(config)),
                "free": Out(config.neurons),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        jobs, states, words = self.jobs, self.states, self.port.words
        taking = jobs.take & words.valid
        m.d.comb += [
            words.ready.eq(jobs.take),
            states.next_word.eq(taking),
            jobs.taken.eq(words.valid & states.last_word),
        ]
        release, free = register(m, jobs.release | self.port.start, "release"), []
        for number in range(self.config.state_words):
            free.append(ours := Signal(WORD_BITS, name=f"free_{number}", reset_less=True))
            arrived = register(m, taking & (states.word == number), "arrived")
            latest = gated(states.last_target, arrived) | gated(ours, ~arrived)
            m.d.sync += ours.eq(latest | release.replicate(WORD_BITS))
        m.d.comb += self.free.eq(Cat(free))
        return m
