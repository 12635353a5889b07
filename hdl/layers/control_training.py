"""TRAIN, and STATUS, which reports on it."""

from itertools import pairwise

from amaranth.hdl import Module, Signal
from amaranth.lib.wiring import In, Out

from thresyn.hdl.layers.counters import TrainingCounters
from thresyn.hdl.layers.ports import learning_port, network_layout, run_port
from thresyn.hdl.layers.values import slot_exists
from thresyn.hdl.lib.connections import alike
from thresyn.hdl.lib.control import ControlBlock
from thresyn.hdl.lib.pipeline import register
from thresyn.hdl.lib.states import StateMachine
from thresyn.hdl.lib.streams import pack, view
from thresyn.model.layers import commands as c
from thresyn.model.layers.config import LayersConfig


class TrainingControl(ControlBlock):
    """Runs the samples in slots 1 to `count`, pass after pass, and counts how they fare."""

    def __init__(self, config: LayersConfig) -> None:
        self.config = config
        ports = {"learning": Out(learning_port(config)), "run": Out(run_port(config))}
        super().__init__(config, (c.TRAIN, c.STATUS), network=In(network_layout(config)), **ports)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        learning, train = self.learning, self.arguments(c.TRAIN)
        m.submodules.counters = counters = TrainingCounters(self.config)
        passes = Signal(range(c.MAX_PASSES + 1))
        m.d.comb += [
            *alike(counters, learning, "response", "saturated"),
            learning.loss.eq(train.loss),
        ]
        m.d.sync += learning.learn.eq(counters.counting & (learning.rate != 0))
        with m.If(self.port.start):
            m.d.sync += [counters.counting.eq(self.running(c.TRAIN)), self.run.slot.eq(0)]
        with StateMachine(m, platform) as fsm:
            self.idle(m, fsm, {c.TRAIN: train.passes != 0})
            self._take_parameters(m, fsm)
            self._train(m, fsm, counters, passes)
            self._status(m, fsm, counters, passes)
        return m

    def _take_parameters(self, m: Module, fsm: StateMachine) -> None:
        port, rate = self.port, view(c.TRAIN.parameters[1], self.port.words.payload).rate
        held = slot_exists(m, self.config, self.network, self.parameters(c.TRAIN).count)
        with fsm.state("TRAIN"):
            m.d.comb += [port.words.ready.eq(1), port.remember.eq(1)]
            with m.If(port.words.valid):
                fsm.goto("TAKE_RATE")
        with fsm.job("TAKE_RATE", port.words.ready, port.words.valid):
            m.d.sync += self.learning.rate.eq(rate)
            m.d.comb += port.refuse.eq(~held | rate[len(self.learning.rate) :].any())
            fsm.goto("NEW_RUN")

    def _train(
        self, m: Module, fsm: StateMachine, counters: TrainingCounters, passes: Signal
    ) -> None:
        run, train, count = self.run, self.arguments(c.TRAIN), self.parameters(c.TRAIN).count
        last_sample = register(m, run.slot == count[: len(run.slot)], "last_sample")
        last_pass = register(m, passes == train.passes, "last_pass")
        with fsm.state("NEW_RUN"):
            with m.If(self.port.refused):
                self.finish(m, fsm)
            with m.Else():
                m.d.comb += counters.new_run.eq(1)
                m.d.sync += passes.eq(0)
                fsm.goto("NEW_PASS")
        with fsm.state("NEW_PASS"):
            m.d.comb += counters.new_pass.eq(1)
            m.d.sync += [passes.eq(passes + 1), run.slot.eq(1)]
            fsm.goto("PRESENT")
        with fsm.job("PRESENT", run.start, run.done):
            with m.If(last_sample):
                fsm.goto("END_PASS")
            with m.Else():
                m.d.sync += run.slot.eq(run.slot + 1)
        m.d.comb += run.another.eq(fsm.active["PRESENT"] & ~last_sample)
        with fsm.state("END_PASS"):
            clean = counters.mistakes == 0
            with m.If(last_pass | clean & train.until_clean):
                m.d.comb += self.port.flag.eq(clean)
                self.finish(m, fsm)
            with m.Else():
                fsm.goto("NEW_PASS")

    def _status(
        self, m: Module, fsm: StateMachine, counters: TrainingCounters, passes: Signal
    ) -> None:
        facts = {"passes": passes} | {name: self.network[name] for name in c.SHAPE.arguments}
        facts |= {name: getattr(counters, name) for name in counters.signature.members}
        words = [pack(m, each, **{name: facts[name] for name in each}) for each in c.STATUS.report]
        states = ["STATUS", *(f"STATUS_{index}" for index in range(1, len(words)))]
        for (state, then), word in zip(pairwise(states), words, strict=False):
            with fsm.state(state), m.If(self.send(m, word)):
                fsm.goto(then)
        with fsm.state(states[-1]), m.If(self.send(m, words[-1])):
            self.finish(m, fsm)
