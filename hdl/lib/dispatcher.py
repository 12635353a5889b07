"""The front of an engine, which hands each command to a control block and ends its reply."""

from collections.abc import Sequence

from amaranth.hdl import Module, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from thresyn.hdl.lib.pipeline import register
from thresyn.hdl.lib.states import StateMachine
from thresyn.hdl.lib.streams import ENGINE, Trailer, view
from thresyn.model.commands import OPCODE_BITS, WORD_BITS, Command
from thresyn.model.config import EngineConfig

WORD_BYTES = WORD_BITS // 8


def command_port(config: EngineConfig) -> wiring.Signature:
    """The command in progress, as a control block sees it. All blocks `share` one such port."""
    running = data.StructLayout({command.name: 1 for command in config.commands})
    return wiring.Signature(
        {
            # `header` and `running` are valid from the pulse of `start` to that of `done`.
            # Between commands they follow whatever is on the stream, valid or not.
            "start": In(1),
            "header": In(WORD_BITS),
            "running": In(running),
            "done": Out(1),
            # The words after the header. `remember` keeps the one on offer as `parameter`.
            "words": In(stream.Signature(WORD_BITS)),
            "remember": Out(1),
            "parameter": In(WORD_BITS),
            # The words before the trailer. One may be built up in the result register before it
            # is valid: the bytes that are `filled` stay as they are.
            "reply": Out(stream.Signature(WORD_BITS)),
            "filled": Out(WORD_BYTES),
            # Pulses that set the trailer's bits.
            "flag": Out(1),
            "refuse": Out(1),
            "refused": In(1),
            # No header is taken meanwhile.
            "powering_up": Out(1),
        }
    )


class Dispatcher(wiring.Component):
    """Starts each of the `known` commands a cycle after its header, and refuses any other.

    The trailer follows `done` once the datapath is `idle`.
    """

    def __init__(self, config: EngineConfig, known: Sequence[Command]) -> None:
        self.known = known
        super().__init__({**ENGINE.members, "port": In(command_port(config)), "idle": In(1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        command, result, port = self.command, self.result, self.port
        header, parameter = (
            Signal(WORD_BITS, name=n, reset_less=True) for n in ("header", "parameter")
        )
        running = Signal.like(port.running, reset_less=True)
        unknown = register(m, ~running.as_value().any(), "unknown")
        flag, refused, ending = Signal(), Signal(), Signal(name="ending")
        m.submodules.trailer = trailer = Trailer(lead=1)
        m.d.sync += [flag.eq(flag | port.flag), refused.eq(refused | port.refuse)]
        with m.If(port.remember):
            m.d.sync += parameter.eq(command.payload)

        with StateMachine(m, platform) as fsm:
            with fsm.state("IDLE"):
                opcode = view({"opcode": OPCODE_BITS}, command.payload).opcode
                m.d.comb += trailer.start.eq(1)
                m.d.sync += [header.eq(command.payload), flag.eq(0), refused.eq(0)]
                m.d.sync += [running[each.name].eq(opcode == each.opcode) for each in self.known]
                with m.If(command.valid & ~port.powering_up):
                    fsm.goto("START")
            with fsm.state("START"):
                m.d.comb += port.start.eq(1)
                fsm.goto("RUN")
            with fsm.state("RUN"):
                with m.If(unknown):
                    m.d.sync += refused.eq(1)
                with m.If(port.done | unknown):
                    fsm.goto("TRAILER")
            with fsm.state("TRAILER"), m.If(self.idle):
                m.d.comb += ending.eq(1)
                with m.If(port.reply.ready):
                    fsm.goto("SENDING")
            with fsm.state("SENDING"), m.If(result.ready):
                fsm.goto("IDLE")

        m.d.comb += [
            command.ready.eq(fsm.active["IDLE"] & ~port.powering_up | port.words.ready),
            port.words.valid.eq(command.valid),
            port.words.payload.eq(command.payload),
            port.header.eq(header),
            port.running.eq(running),
            port.parameter.eq(parameter),
            port.refused.eq(refused),
            port.reply.ready.eq(~result.valid | result.ready),
            trailer.flag.eq(flag),
            trailer.refused.eq(refused),
            trailer.pause.eq(~port.reply.ready),
        ]

        in_trailer = fsm.active["TRAILER"].replicate(WORD_BITS)
        word = port.reply.payload | trailer.word & in_trailer
        with m.If(port.reply.ready):
            m.d.sync += [result.valid.eq(port.reply.valid | ending), result.payload.last.eq(ending)]
            for place, filled in enumerate(port.filled):
                with m.If(~filled):
                    byte = slice(8 * place, 8 * place + 8)
                    m.d.sync += result.payload.data[byte].eq(word[byte])
        return m
