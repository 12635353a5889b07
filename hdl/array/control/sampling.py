"""The control block for recall at a temperature."""

from amaranth.hdl import Cat, Module, Mux, Signal, Value

from thresyn.hdl.array.control.recall import recall_ports
from thresyn.hdl.array.lanes.beats import Mode
from thresyn.hdl.array.units.sweeper import sweep
from thresyn.hdl.lib.control import ControlBlock
from thresyn.hdl.lib.pipeline import delayed, register
from thresyn.hdl.lib.ram import Ram
from thresyn.hdl.lib.states import StateMachine
from thresyn.hdl.lib.xorshift import xorshift
from thresyn.model.array.commands import SAMPLE, TRIAL_STRIDE, XORSHIFT
from thresyn.model.array.config import ArrayConfig
from thresyn.model.array.tables import LOGISTIC_ENTRIES, logistic_table
from thresyn.model.commands import WORD_BITS

ENTRY_BITS = (LOGISTIC_ENTRIES - 1).bit_length()
NOISE_LATENCY = 6
"""The RAM, two registers on each side of the multiplier, and the clip."""


class SamplingControl(ControlBlock):
    """The noise is a margin: the neuron at the cursor flips if it is in error at that margin.

    The next margin is worked out during each visit.
    """

    def __init__(self, config: ArrayConfig) -> None:
        self.config = config
        super().__init__(config, [SAMPLE], **recall_ports(config))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        cursor, finder, patterns, words = self.cursor, self.finder, self.patterns, self.port.words
        x, draw, negative = (
            Signal(WORD_BITS, reset_less=True),
            Signal(),
            Signal(reset_less=True, name="negative"),
        )
        with m.If(draw):
            m.d.sync += x.eq(xorshift(x, XORSHIFT))
        noise = self._noise(m, x)
        drawing = Cat(delayed(m, draw, NOISE_LATENCY, "drawing")[1:]).any()

        with StateMachine(m, platform) as fsm:
            self.idle(m, fsm, {})
            self.take_parameter(m, fsm, "SAMPLE", "SEED")
            with fsm.job("SEED", words.ready, words.valid):
                m.d.sync += x.eq(words.payload)
                fsm.goto("START")
            with fsm.state("START"):
                m.d.sync += x.eq(Cat((x + TRIAL_STRIDE)[: WORD_BITS - 1], 1))
                m.d.comb += [self.counter.restart.eq(1), cursor.rewind.eq(1)]
                fsm.branch(self.sweeper.stale, "REBUILD", "MASK")
            with fsm.state("REBUILD"), m.If(sweep(m, self.sweeper, Mode.SUM)):
                fsm.goto("MASK")
            with fsm.job("MASK", self.mask.take, self.mask.taken):
                fsm.goto("FIRST_DRAW")
            with fsm.state("FIRST_DRAW"):
                m.d.comb += draw.eq(1)
                fsm.goto("PROBE")
            with fsm.job("PROBE", patterns.take_probe, patterns.moved):
                fsm.goto("SWEEP")

            with fsm.state("SWEEP"):
                m.d.comb += self.counter.count.eq(~self.counter.spent)
                fsm.branch(self.counter.spent, "SETTLED?", "VISIT")
            with fsm.state("VISIT"):
                m.d.comb += [finder.set_margin.eq(1), finder.new_margin.eq(noise)]
                m.d.sync += negative.eq(x[ENTRY_BITS])
                with m.If(~drawing):
                    m.d.comb += draw.eq(1)
                    fsm.goto("TEST")
            with fsm.job("TEST", finder.start, finder.done):
                fsm.branch(finder.any_error, "FLIP", "NEXT")
            with fsm.job("FLIP", self.flipper.one_error, self.flipper.done):
                fsm.goto("NEXT")
            with fsm.state("NEXT"):
                m.d.comb += cursor.advance.eq(1)
                fsm.branch(cursor.at_last, "SWEEP", "VISIT")

            with fsm.job("SETTLED?", finder.start, finder.done):
                m.d.comb += [self.port.flag.eq(~finder.any_error), patterns.send.eq(1)]
                fsm.goto("SENDING")
            with fsm.state("SENDING"), m.If(patterns.sent):
                self.finish(m, fsm)
        testing = fsm.active["TEST"]
        m.d.comb += [finder.with_margin.eq(testing), finder.negative.eq(testing & negative)]
        return m

    def _noise(self, m: Module, x: Value) -> Value:
        """temperature * |ln(u / (1 - u))| in codes, `NOISE_LATENCY` cycles after `x`.

        It is clipped where it outweighs any sum.
        """
        table, most = logistic_table().tolist(), self.config.max_margin
        m.submodules.logistic = ram = Ram(
            width=table[-1].bit_length(), depth=len(table), init=table
        )
        m.d.comb += ram.read_address.eq(x[:ENTRY_BITS])
        # Two registers on each side of the multiplier, which may sit far from its logic.
        logarithm = delayed(m, ram.read_data, 2, "logarithm")[-1]
        temperature = register(m, self.parameters(SAMPLE).temperature, "temperature")
        product = delayed(m, logarithm * temperature, 2, "product")[-1]
        # The temperature has 10 fraction bits and the table 12, and 1 is 2**(bits - 1) codes.
        size, bits = product[23 - self.config.threshold_bits :], most.bit_length()
        return register(m, Mux(size[bits:].any(), most, size[:bits]), "noise")
