"""What the control blocks of both engines have in common."""

from collections.abc import Mapping, Sequence
from typing import Any

from amaranth.hdl import Cat, Module, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import Out

from thresyn.hdl.lib.dispatcher import command_port
from thresyn.hdl.lib.pipeline import register
from thresyn.hdl.lib.states import StateMachine
from thresyn.hdl.lib.streams import view
from thresyn.model.commands import Command
from thresyn.model.config import EngineConfig


def at_most(value: Value, most: Value | int) -> Value:
    """Testing the high bits apart keeps the comparison short."""
    bits = len(Value.cast(most))
    return (value[bits:] == 0) & (value[:bits] <= most)


class ControlBlock(wiring.Component):
    """Runs those of `commands` that the build has, with a state machine that rests in IDLE.

    A refused command takes and returns as many words as any other.
    """

    def __init__(self, config: EngineConfig, commands: Sequence[Command], **ports: Any) -> None:
        self.commands = [command for command in commands if command in config.commands]
        super().__init__({"port": Out(command_port(config)), **ports})

    def running(self, *commands: Command) -> Value:
        return Cat(self.port.running[each.name] for each in commands if each in self.commands).any()

    def arguments(self, command: Command) -> data.View:
        return view(command.header, self.port.header)

    def parameters(self, command: Command) -> data.View:
        """The fields of the word that `take_parameter` took."""
        return view(command.parameters[0], self.port.parameter)

    def idle(self, m: Module, fsm: StateMachine, acceptable: Mapping[Command, Value]) -> None:
        """Add IDLE, which leads to the state with the command's name. By then, a command whose
        arguments are not `acceptable` is `refused`.
        """
        checked = Signal()
        m.d.sync += checked.eq(self.port.start)
        bad = Cat(
            self.running(command) & ~register(m, fine, "acceptable")
            for command, fine in acceptable.items()
        )
        with fsm.state("IDLE"), m.If(checked):
            m.d.comb += self.port.refuse.eq(bad.any())
            for command in self.commands:
                with m.If(self.running(command)):
                    fsm.goto(command.name)

    def take_parameter(self, m: Module, fsm: StateMachine, state: str, then: str) -> None:
        """Add `state`, and one after it that leaves time to register checks of the parameter."""
        with fsm.state(state):
            m.d.comb += [self.port.words.ready.eq(1), self.port.remember.eq(1)]
            with m.If(self.port.words.valid):
                fsm.goto(f"{state}_CHECK")
        with fsm.state(f"{state}_CHECK"):
            fsm.goto(then)

    def send(self, m: Module, word: Value) -> Value:
        """Offer `word` to the reply. Returns when it is taken."""
        m.d.comb += [self.port.reply.valid.eq(1), self.port.reply.payload.eq(word)]
        return self.port.reply.ready

    def finish(self, m: Module, fsm: StateMachine) -> None:
        m.d.comb += self.port.done.eq(1)
        fsm.goto("IDLE")
