"""The control block for the commands that set and read what the memory holds."""

from amaranth.hdl import Cat, Module, Signal, Value
from amaranth.lib.wiring import In, Out

from thresyn.hdl.array.control.status import held
from thresyn.hdl.array.lanes.beats import Mode
from thresyn.hdl.array.units.columns import shifter_port
from thresyn.hdl.array.units.patterns import patterns_port
from thresyn.hdl.array.units.sweeper import SWEEPER_PORT, sweep
from thresyn.hdl.lib.control import ControlBlock, at_most
from thresyn.hdl.lib.pipeline import register
from thresyn.hdl.lib.states import StateMachine
from thresyn.model.array import commands as c
from thresyn.model.array.config import ArrayConfig
from thresyn.model.array.interface import Contents
from thresyn.model.commands import Command

COMMANDS = (c.CLEAR, c.HOLD, c.WRITE_COLUMN, c.READ_COLUMN, c.WRITE_PATTERN, c.READ_PATTERN)


class StorageControl(ControlBlock):
    """What is `held` outlasts a reset, as the RAM does. `to_prototypes` gives it over to those."""

    def __init__(self, config: ArrayConfig, contents: Contents | None) -> None:
        self.config = config
        size, count, rule = config.max_size, 0, "none" if contents is None else contents.rule
        if contents is not None and rule != "prototype":
            size, count = len(contents.weights), len(contents.patterns)
        self.initial = {"size": size, "count": count, "rule": c.RULES.index(rule)}
        super().__init__(
            config,
            COMMANDS,
            held=Out(held(config)),
            to_prototypes=In(1),
            patterns=Out(patterns_port(config)),
            shifter=Out(shifter_port(config)),
            sweeper=Out(SWEEPER_PORT),
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        # SPRAM powers up holding anything.
        with StateMachine(m, platform, "POWER_UP" if self.config.single_port else "IDLE") as fsm:
            self.idle(m, fsm, self._acceptable())
            self._bookkeeping(m, fsm)
            self._columns(m, fsm)
            self._patterns(m, fsm)
        return m

    def _acceptable(self) -> dict[Command, Value]:
        config, arguments = self.config, self.arguments
        size, hold = arguments(c.CLEAR).size, arguments(c.HOLD)
        known_rule = Cat(hold.rule == c.RULES.index(rule) for rule in config.rules).any()
        column = at_most(arguments(c.READ_COLUMN).column, self.held.last)
        slot = at_most(arguments(c.READ_PATTERN).slot, config.patterns - 1)
        return {
            c.CLEAR: size[1:].any() & at_most(size, config.max_size),
            c.HOLD: at_most(hold.count, config.patterns) & known_rule,
            c.WRITE_COLUMN: column,
            c.READ_COLUMN: column,
            c.WRITE_PATTERN: slot,
            c.READ_PATTERN: slot,
        }

    def _bookkeeping(self, m: Module, fsm: StateMachine) -> None:
        refused, hold = self.port.refused, self.arguments(c.HOLD)
        size, count, rule = (
            Signal.like(getattr(self.held, name), name=name, init=init, reset_less=True)
            for name, init in self.initial.items()
        )
        m.d.comb += [self.held.size.eq(size), self.held.count.eq(count), self.held.rule.eq(rule)]
        m.d.comb += self.held.last.eq(register(m, size - 1, "last")[: len(self.held.last)])
        with m.If(self.to_prototypes):
            m.d.sync += [count.eq(0), rule.eq(c.RULES.index("prototype"))]

        with fsm.state("CLEAR"):
            with m.If(refused):
                self.finish(m, fsm)
            with m.Else():
                m.d.sync += [size.eq(self.arguments(c.CLEAR).size), count.eq(0), rule.eq(0)]
                fsm.goto("BLANK")
        with fsm.state("BLANK"), m.If(sweep(m, self.sweeper, Mode.BLANK)):
            self.finish(m, fsm)
        if self.config.single_port:
            with fsm.state("POWER_UP"), m.If(sweep(m, self.sweeper, Mode.BLANK)):
                m.d.sync += [count.eq(0), rule.eq(0)]
                fsm.goto("IDLE")
            m.d.comb += self.port.powering_up.eq(fsm.active["POWER_UP"])

        # HOLD ends the loading of a memory. Rebuilding the sums here spares the first recall.
        with fsm.state("HOLD"):
            with m.If(~refused):
                m.d.sync += [count.eq(hold.count), rule.eq(hold.rule)]
            with m.If(self.sweeper.stale):
                fsm.goto("REBUILD")
            with m.Else():
                self.finish(m, fsm)
        with fsm.state("REBUILD"), m.If(sweep(m, self.sweeper, Mode.SUM)):
            self.finish(m, fsm)

    def _columns(self, m: Module, fsm: StateMachine) -> None:
        shifter = self.shifter
        m.d.comb += shifter.column.eq(self.arguments(c.READ_COLUMN).column)
        m.d.comb += shifter.refused.eq(self.port.refused)
        with fsm.job("WRITE_COLUMN", shifter.write, shifter.done):
            self.finish(m, fsm)
        with fsm.job("READ_COLUMN", shifter.read, shifter.done):
            self.finish(m, fsm)

    def _patterns(self, m: Module, fsm: StateMachine) -> None:
        """A pattern is read by way of the states, which saves a path to the result register."""
        patterns, slot = self.patterns, self.arguments(c.READ_PATTERN).slot
        with fsm.state("WRITE_PATTERN"):
            m.d.comb += [patterns.set_slot.eq(1), patterns.new_slot.eq(slot)]
            fsm.goto("TAKE_PATTERN")
        with fsm.job("TAKE_PATTERN", patterns.write, patterns.written):
            self.finish(m, fsm)

        with fsm.state("READ_PATTERN"):
            m.d.comb += [patterns.set_slot.eq(1), patterns.new_slot.eq(slot)]
            fsm.branch(self.port.refused, "SEND", "PRESENT")
        with fsm.job("PRESENT", patterns.present, patterns.moved):
            fsm.goto("SEND")
        with fsm.state("SEND"):
            m.d.comb += patterns.send.eq(1)
            fsm.goto("SENDING")
        with fsm.state("SENDING"), m.If(patterns.sent):
            self.finish(m, fsm)
