"""One bit a neuron, which says that it is unstable or in error."""

from functools import reduce
from operator import or_

from amaranth.hdl import Cat, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from thresyn.hdl.lib.pipeline import delayed, register, slices, thermometer, word_of
from thresyn.model.array.config import ArrayConfig
from thresyn.model.commands import WORD_BITS

LEAD = 3
"""Cycles by which `test` comes before the first fold's `negative`."""


class ErrorFlags(wiring.Component):
    """Flags each `free` neuron in use whose sum is negative in state 1, or not negative in state
    0. With `flag_free` it flags them whatever their sums. `error_word` follows `word` by a cycle.
    """

    def __init__(self, config: ArrayConfig) -> None:
        self.config = config
        super().__init__(
            {
                "size": In(range(config.inputs + 1)),
                "test": In(1),
                "states": In(config.neurons),
                "free": In(config.neurons),
                "flag_free": In(1),
                "negative": In(config.lanes),
                "errors": Out(config.neurons),
                "word": In(range(config.state_words)),
                "error_word": Out(WORD_BITS),
                "any_error": Out(1),
                "tested": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        lanes, folds = self.config.lanes, self.config.folds

        # Testing rows follow each other without a gap, so this counts down in step with them.
        left = Signal.like(self.size, reset_less=True)
        m.d.sync += left.eq(Mux(self.test, self.size, Mux(left < lanes, 0, left - lanes)))
        in_use = thermometer(m, left, lanes)

        errors = [Signal(lanes, name=f"errors_{fold}", reset_less=True) for fold in range(folds)]
        turns = delayed(m, self.test, LEAD + folds - 1, "turn")[LEAD:]
        # One gate a lane for each state leaves a single LUT for each neuron.
        anyway = delayed(m, self.flag_free, 2, "anyway")[-1].replicate(lanes)
        if_one, if_zero = (Signal(lanes, name=n, attrs={"keep": 1}) for n in ("if_one", "if_zero"))
        m.d.comb += if_one.eq(in_use & (anyway | self.negative))
        m.d.comb += if_zero.eq(in_use & (anyway | ~self.negative))
        for fold, ours in enumerate(errors):
            states, free = (bits[fold * lanes :][:lanes] for bits in (self.states, self.free))
            with m.If(turns[fold]):
                m.d.sync += ours.eq(free & (states & if_one | ~states & if_zero))
        m.d.comb += self.errors.eq(Cat(errors))

        words = [self.errors[k * WORD_BITS :][:WORD_BITS] for k in range(self.config.state_words)]
        m.d.comb += self.error_word.eq(register(m, word_of(words, self.word), "error_word"))

        some = reduce(or_, slices(self.errors))
        gathered = [self.errors, register(m, some, "some")]
        gathered.append(register(m, gathered[-1].any(), "any"))
        m.d.comb += [
            self.any_error.eq(gathered[-1]),
            self.tested.eq(delayed(m, turns[-1], len(gathered), "final")[-1]),
        ]
        return m
