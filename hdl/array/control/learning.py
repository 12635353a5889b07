"""The control block for the learning rules on binary patterns."""

from amaranth.hdl import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib.wiring import In, Out

from thresyn.hdl.array.control.status import COUNTER_PORT, held
from thresyn.hdl.array.lanes.beats import Mode, rule_layout
from thresyn.hdl.array.units.finder import finder_port
from thresyn.hdl.array.units.patterns import patterns_port
from thresyn.hdl.array.units.sweeper import SWEEPER_PORT, sweep
from thresyn.hdl.lib.connections import joined
from thresyn.hdl.lib.control import ControlBlock
from thresyn.hdl.lib.pipeline import register
from thresyn.hdl.lib.states import StateMachine
from thresyn.hdl.lib.streams import view
from thresyn.hdl.lib.xorshift import xorshift
from thresyn.model.array.commands import FINE_PERCEPTRON, FINE_XORSHIFT, HEBB, PERCEPTRON, RELAX
from thresyn.model.array.config import ArrayConfig


class LearningControl(ControlBlock):
    """Presents each pattern, and sweeps over the weights. The lanes are told the `rule`."""

    def __init__(self, config: ArrayConfig) -> None:
        self.config = config
        super().__init__(
            config,
            [PERCEPTRON, FINE_PERCEPTRON, HEBB, RELAX],
            held=In(held(config)),
            rule=Out(rule_layout(config)),
            counter=Out(COUNTER_PORT),
            finder=Out(finder_port(config)),
            patterns=Out(patterns_port(config)),
            sweeper=Out(SWEEPER_PORT),
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, first = self.config, Signal.like(self.patterns.slot, reset_less=True, name="first")
        perceptron = [0, config.perceptron_increment, config.perceptron_double_increment]
        # No rule has both a margin and an increment of its own, so they share a register.
        rules = {
            PERCEPTRON: perceptron,
            FINE_PERCEPTRON: perceptron,
            HEBB: [self.finder.margin] * 3,
        }
        for command, increments in rules.items():
            with m.If(self.running(command)):
                m.d.comb += joined(list(self.rule.increments), increments)

        with StateMachine(m, platform) as fsm:
            fine = FINE_PERCEPTRON in self.commands
            log_spacing = self.arguments(FINE_PERCEPTRON).log_spacing
            self.idle(
                m, fsm, {FINE_PERCEPTRON: log_spacing <= len(self.rule.sparse)} if fine else {}
            )
            self._parameters(m, fsm, first)
            self._passes(m, fsm, first)
            if fine:
                self._sparse(m, fsm, log_spacing)
            with fsm.state("RELAX"), m.If(sweep(m, self.sweeper, Mode.LOWER)):
                fsm.goto("RAISE")
            with fsm.state("RAISE"), m.If(sweep(m, self.sweeper, Mode.RAISE)):
                self.finish(m, fsm)
        return m

    def _parameters(self, m: Module, fsm: StateMachine, first: Signal) -> None:
        finder, words = self.finder, self.port.words
        margin = view(PERCEPTRON.parameters[0], words.payload).margin
        hebb = view(HEBB.parameters[0], words.payload)
        for command, amount, bits, slot, then in (
            (PERCEPTRON, margin, len(finder.margin), Const(0), "STALE?"),
            (FINE_PERCEPTRON, margin, len(finder.margin), Const(0), "SEED"),
            (HEBB, hebb.step, self.config.threshold_bits - 1, hebb.first, "STALE?"),
        ):
            if command not in self.commands:
                continue
            with fsm.state(command.name):
                m.d.comb += [words.ready.eq(1), self.counter.restart.eq(1)]
                m.d.comb += [finder.set_margin.eq(1), finder.new_margin.eq(amount[:bits])]
                m.d.sync += first.eq(slot)
                with m.If(words.valid):
                    m.d.comb += self.port.refuse.eq(amount[bits:].any() | slot[len(first) :].any())
                    fsm.goto(then)
        with fsm.state("STALE?"):
            fsm.branch(self.sweeper.stale, "REBUILD", "PASS")
        with fsm.state("REBUILD"), m.If(sweep(m, self.sweeper, Mode.SUM)):
            fsm.goto("PASS")

    def _passes(self, m: Module, fsm: StateMachine, first: Signal) -> None:
        finder, patterns = self.finder, self.patterns
        on_errors, clean = (
            self.running(PERCEPTRON, FINE_PERCEPTRON),
            Signal(reset_less=True, name="clean"),
        )
        pass_over = register(m, patterns.slot >= self.held.count, "pass_over")
        m.d.comb += finder.with_margin.eq(on_errors)

        with fsm.state("PASS"):
            m.d.comb += [patterns.set_slot.eq(1), patterns.new_slot.eq(first)]
            m.d.sync += clean.eq(on_errors)
            with m.If(self.counter.spent | self.port.refused):
                self.finish(m, fsm)
            with m.Else():
                m.d.comb += self.counter.count.eq(1)
                fsm.goto("CHECK_SLOT")
        with fsm.state("CHECK_SLOT"):
            fsm.goto("PASS_OVER?")
        with fsm.state("PASS_OVER?"):
            with m.If(pass_over & clean):
                m.d.comb += self.port.flag.eq(1)
                self.finish(m, fsm)
            with m.Else():
                fsm.branch(pass_over, "PASS", "PRESENT")
        with fsm.job("PRESENT", patterns.present, patterns.moved):
            fsm.branch(on_errors, "ERRORS?", "UPDATE")
        with fsm.job("ERRORS?", finder.start, finder.done):
            fsm.branch(finder.any_error, "UPDATE", "NEXT_SLOT")
        with fsm.state("UPDATE"):
            m.d.sync += clean.eq(0)
            with m.If(sweep(m, self.sweeper, Mode.LEARN)):
                fsm.goto("NEXT_SLOT")
        with fsm.state("NEXT_SLOT"):
            m.d.comb += patterns.next_slot.eq(1)
            fsm.goto("CHECK_SLOT")

    def _sparse(self, m: Module, fsm: StateMachine, log_spacing: Value) -> None:
        """A generator draws the offset anew for each update."""
        words, finder = self.port.words, self.finder
        x = Signal(FINE_PERCEPTRON.parameters[1]["seed"], reset_less=True)
        with fsm.job("SEED", words.ready, words.valid):
            m.d.sync += x.eq(Cat(words.payload[: len(x) - 1], 1))
            fsm.goto("STALE?")
        with m.If(register(m, fsm.active["ERRORS?"] & finder.done & finder.any_error, "updating")):
            m.d.sync += x.eq(xorshift(x, FINE_XORSHIFT))
        sparse = Cat(log_spacing > bit for bit in range(len(self.rule.sparse)))
        m.d.comb += [
            self.rule.sparse.eq(Mux(self.running(FINE_PERCEPTRON), sparse, 0)),
            self.rule.offset.eq(x),
        ]
