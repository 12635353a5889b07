"""Answers each frame, running its commands on the engine."""

from amaranth.hdl import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from thresyn.hdl.link.receiver import FRAME_WORD
from thresyn.hdl.link.sender import FRAME_BYTE
from thresyn.hdl.pipeline import register
from thresyn.hdl.steps import Merge, Steps
from thresyn.hdl.streams import ENGINE, view
from thresyn.model.commands import WORD_BITS
from thresyn.model.link import HEADER, Kind


class Responder(wiring.Component):
    """A frame with the same header as the last one is a resend, and does not run again.

    To answer it, each frame's final trailer is left waiting on the engine's result stream until a
    new frame comes. A frame that stops short of a whole command is padded with its end marker, so
    that the engine never waits for words that will not come.
    """

    def __init__(self, identity: bytes) -> None:
        self.identity = identity
        super().__init__(
            {
                "request": In(stream.Signature(FRAME_WORD)),
                "reply": Out(stream.Signature(FRAME_BYTE)),
                "engine": In(ENGINE),
                "busy": Out(1),
                "greeted": Out(1),
            }
        )
        self.running, self.padding = Signal(), Signal()
        self._place, self._sent = Signal(range(len(identity))), Signal()

    def elaborate(self, platform: object) -> Module:
        m = Module()
        request, result = self.request, self.engine.result
        header, last = view(HEADER, request.payload.data), view(HEADER, Signal(WORD_BITS))
        hello = register(m, header.kind == Kind.HELLO, "hello")
        ours = register(m, (header.kind == Kind.RUN) & (header.nonce == last.nonce), "ours")
        again = register(m, (header.sequence == last.sequence) & (last.kind == Kind.RUN), "again")

        # A byte takes two cycles or more, so there is time to register the end of a run of them.
        self._outgoing, self._last = Merge(m, 8), Merge(m, 1)
        m.d.sync += self._sent.eq(0)
        with m.If(self.reply.valid):
            m.d.sync += self.reply.valid.eq(~self.reply.ready)
        with m.Else():
            m.d.sync += [
                self.reply.valid.eq(self._outgoing.offered),
                self.reply.payload.data.eq(self._outgoing.word),
                self.reply.payload.end.eq(0),
                self._sent.eq(self._last.word),
            ]
            with m.If(self._outgoing.offered):
                m.d.sync += self._place.eq(Mux(self._last.word, 0, self._place + 1))

        self.steps = steps = Steps(m, "IDLE")
        m.d.comb += self.busy.eq(1)
        with steps.state("IDLE"):
            m.d.comb += self.busy.eq(0)
            with m.If(request.valid):
                steps.goto("ECHO")
        echo = Cat(header.nonce, header.sequence, Mux(hello | ours, header.kind, Kind.STRANGER))
        with steps.state("ECHO"), m.If(self._send(m, echo)):
            steps.goto("CHOOSE")
        with steps.state("CHOOSE"):
            m.d.comb += request.ready.eq(1)
            with m.If(hello | ours):
                m.d.sync += last.eq(header)
            with m.If(hello):
                steps.goto("IDENTITY")
            with m.Elif(~ours):
                steps.goto("FINISH")
            with m.Elif(again):
                steps.goto("REPEAT")
            with m.Else():
                m.d.sync += self.running.eq(1)
                steps.goto("RELEASE")

        with steps.state("IDENTITY"):
            m.d.comb += self.greeted.eq(1)
            with m.If(
                self._send(
                    m, Const(int.from_bytes(self.identity, "little"), 8 * len(self.identity))
                )
            ):
                steps.goto("FINISH")
        with steps.state("REPEAT"), m.If(self._send(m, result.payload.data)):
            steps.goto("FINISH")

        with steps.state("RELEASE"):
            m.d.comb += result.ready.eq(1)
            steps.goto("RESULT")
        with steps.state("RESULT"), m.If(result.valid), m.If(self._send(m, result.payload.data)):
            with m.If(result.payload.last):
                steps.goto("MORE?")
            with m.Else():
                steps.goto("RELEASE")
        padding = self._feed(m)
        with steps.state("MORE?"), m.If(request.valid & ~padding):
            with m.If(request.payload.end):
                m.d.sync += [self.running.eq(0), padding.eq(0)]
                steps.goto("FINISH")
            with m.Else():
                steps.goto("RELEASE")

        with steps.state("FINISH"):
            m.d.comb += request.ready.eq(1)
            with m.If(request.valid & request.payload.end):
                steps.goto("END")
        with steps.state("END"), m.If(~self.reply.valid):
            m.d.sync += [self.reply.valid.eq(1), self.reply.payload.end.eq(1)]
            steps.goto("IDLE")
        for part in (steps, self._outgoing, self._last):
            part.finish()
        return m

    def _feed(self, m: Module) -> Signal:
        """Pass payload words to the engine. Returns whether an end marker is on offer."""
        request, command, padding = self.request, self.engine.command, self.padding
        at_end = request.valid & request.payload.end
        m.d.comb += command.payload.eq(request.payload.data)
        with m.If(self.running):
            m.d.comb += [
                command.valid.eq(request.valid & ~request.payload.end | padding),
                request.ready.eq(command.ready & ~request.payload.end),
            ]
            with m.If(command.ready):
                m.d.sync += padding.eq(at_end & ~padding)
        return padding

    def _send(self, m: Module, bits: Value) -> Value:
        """Send the bytes of `bits`, lowest first. Returns when the last has gone."""
        count = len(bits) // 8
        place = self._place[: (count - 1).bit_length()]
        self._outgoing.offer(bits.word_select(place, 8))
        self._last.offer(place == count - 1)
        return self._sent
