"""WRITE_SAMPLE and PREDICT."""

from itertools import pairwise

from amaranth.hdl import Array, Cat, Module, Signal
from amaranth.lib.wiring import In, Out

from thresyn.hdl.layers.ports import network_layout, run_port, sample_port
from thresyn.hdl.layers.values import slot_exists
from thresyn.hdl.lib.control import ControlBlock
from thresyn.hdl.lib.pipeline import register
from thresyn.hdl.lib.states import StateMachine
from thresyn.model.commands import WORD_BITS, cell_bits, words_for
from thresyn.model.layers import commands as c
from thresyn.model.layers.config import LayersConfig


class SampleControl(ControlBlock):
    """Takes a sample into a slot. A prediction uses slot 0, and so does a refused sample."""

    def __init__(self, config: LayersConfig) -> None:
        self.config = config
        ports = {"sample": Out(sample_port(config)), "run": Out(run_port(config))}
        commands = c.WRITE_SAMPLE, c.PREDICT
        super().__init__(config, commands, network=In(network_layout(config)), **ports)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, port, slot = self.config, self.port, self.arguments(c.WRITE_SAMPLE).slot
        # Counts the words of targets, then the inputs, then the outputs.
        index = Signal(range(max(config.inputs, config.neurons)), reset_less=True)
        with m.If(port.start):
            m.d.sync += [self.run.slot.eq(0), index.eq(0)]
        with StateMachine(m, platform) as fsm:
            self.idle(m, fsm, {c.WRITE_SAMPLE: slot_exists(m, config, self.network, slot)})
            with fsm.state("WRITE_SAMPLE"):
                with m.If(~port.refused):
                    m.d.sync += self.run.slot.eq(slot)
                fsm.goto("TAKE_TARGETS")
            with fsm.state("PREDICT"):
                fsm.goto("NEW_SAMPLE")
            self._take_targets(m, fsm, index)
            self._take_inputs(m, fsm, index)
            self._predict(m, fsm, index)
        return m

    def _take_targets(self, m: Module, fsm: StateMachine, index: Signal) -> None:
        words, count = self.port.words, words_for(self.config.outputs, 1)
        earlier = Signal(WORD_BITS * (count - 1), reset_less=True)
        targets = Cat(earlier, words.payload)
        m.d.comb += self.sample.targets.eq(targets)
        with fsm.job("TAKE_TARGETS", words.ready, words.valid):
            m.d.comb += self.sample.write_targets.eq(1)
            m.d.sync += [earlier.eq(targets[WORD_BITS:]), index.eq(index + 1)]
            with m.If(index == count - 1):
                fsm.goto("NEW_SAMPLE")

    def _take_inputs(self, m: Module, fsm: StateMachine, index: Signal) -> None:
        words, sample, cell = self.port.words, self.sample, cell_bits(self.config.value_bits)
        part = index[: (WORD_BITS // cell - 1).bit_length()]
        last = index == register(m, (self.network.sizes[0] - 1)[: len(index)], "last_input")
        m.d.comb += sample.value.eq(words.payload.word_select(part, cell))
        with fsm.state("NEW_SAMPLE"):
            m.d.comb += sample.start.eq(1)
            m.d.sync += index.eq(0)
            fsm.goto("TAKE_INPUTS")
        with fsm.state("TAKE_INPUTS"):
            m.d.comb += [words.ready.eq(part.all() | last), sample.valid.eq(words.valid)]
            m.d.sync += index.eq(index + words.valid)
            with m.If(words.valid & last & self.running(c.PREDICT)):
                fsm.goto("RUN")
            with m.Elif(words.valid & last):
                self.finish(m, fsm)

    def _predict(self, m: Module, fsm: StateMachine, index: Signal) -> None:
        outputs = Array(self.network.sizes)[self.network.layers]
        last = index == register(m, (outputs - 1)[: len(index)], "last_output")
        fetching = [f"FETCH_SUM_{cycle}" for cycle in range(self.config.read_latency)]
        m.d.comb += self.sample.output.eq(index)
        with fsm.state("RUN"):
            m.d.comb += self.run.start.eq(1)
            m.d.sync += index.eq(0)
            with m.If(self.run.done):
                fsm.goto(fetching[0])
        for name, then in pairwise([*fetching, "SEND_SUM"]):
            with fsm.state(name):
                fsm.goto(then)
        with fsm.state("SEND_SUM"), m.If(self.send(m, self.sample.sum)):
            m.d.sync += index.eq(index + 1)
            with m.If(last):
                self.finish(m, fsm)
            with m.Else():
                fsm.goto(fetching[0])
