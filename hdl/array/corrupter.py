"""The trial engine's source of corruptions."""

from amaranth.hdl import Array, Cat, Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from thresyn.hdl.array.lanes.beats import BIT_IN_WORD
from thresyn.hdl.lib.pipeline import lookup, register
from thresyn.hdl.lib.states import StateMachine
from thresyn.hdl.lib.xorshift import xorshift
from thresyn.model.array.commands import TRIAL_STRIDE, XORSHIFT
from thresyn.model.array.config import ArrayConfig
from thresyn.model.commands import WORD_BITS


class Corrupter(wiring.Component):
    """After `draw`, sets exactly `flips` bits of a mask, and is `ready`. Three cycles a draw.

    `reseed` takes `seed`. Each `draw` steps it by the stride and starts a generator from it.
    """

    def __init__(self, config: ArrayConfig) -> None:
        self.config = config
        super().__init__(
            {
                "reseed": In(1),
                "seed": In(WORD_BITS),
                "flips": In(range(config.max_size + 1)),
                "last_neuron": In(range(config.max_size)),
                "draw": In(1),
                "ready": Out(1),
                "word": In(range(config.state_words)),
                "mask_word": Out(WORD_BITS),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        last, words = self.last_neuron, range(self.config.state_words)
        mask = [Signal(WORD_BITS, name=f"mask_{word}", reset_less=True) for word in words]
        seed, x = (Signal(WORD_BITS, name=name, reset_less=True) for name in ("seed", "x"))
        wanted, clear, take = Signal.like(self.flips), Signal(), Signal(name="take")

        following = xorshift(x, XORSHIFT)
        span = register(m, Cat(last[bit:].any() for bit in range(len(last))), "span")
        neuron = Signal.like(last, reset_less=True)
        taken = lookup(m, Cat(mask), neuron, "taken")
        inside = register(m, neuron <= last, "inside")

        with StateMachine(m, platform, "READY") as fsm:
            with fsm.state("READY"):
                m.d.comb += self.ready.eq(1)
                with m.If(self.reseed):
                    m.d.sync += seed.eq(self.seed)
                with m.If(self.draw):
                    m.d.sync += seed.eq(seed + TRIAL_STRIDE)
                    fsm.goto("START")
            with fsm.state("START"):
                m.d.comb += clear.eq(1)
                m.d.sync += [x.eq(Cat(seed[:-1], 1)), wanted.eq(self.flips)]
                fsm.goto("FIRST")
            with fsm.state("FIRST"):
                m.d.sync += [x.eq(following), neuron.eq(following & span)]
                fsm.goto("LOOK")
            with fsm.state("LOOK"):
                with m.If(wanted == 0):
                    fsm.goto("READY")
                with m.Else():
                    fsm.goto("LOOKING")
            with fsm.state("LOOKING"):
                fsm.goto("TAKE")
            with fsm.state("TAKE"):
                m.d.comb += take.eq(inside)
                m.d.sync += [
                    x.eq(following),
                    neuron.eq(following & span),
                    wanted.eq(wanted - (inside & ~taken)),
                ]
                fsm.goto("LOOK")

        bit = register(m, 1 << neuron[:BIT_IN_WORD], "bit")
        for word, ours in zip(words, mask, strict=True):
            here = register(m, neuron[BIT_IN_WORD:] == word, "here")
            with m.If(clear):
                m.d.sync += ours.eq(0)
            with m.Elif(take & here):
                m.d.sync += ours.eq(ours | bit)
        m.d.comb += self.mask_word.eq(Array(mask)[self.word])
        return m
