"""Answers each frame, running its commands on the engine."""

from amaranth.hdl import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from thresyn.hdl.lib.pipeline import register
from thresyn.hdl.lib.states import Merge, StateMachine
from thresyn.hdl.lib.streams import ENGINE, view
from thresyn.hdl.link.transport import TRANSPORT, WIDE_TRANSPORT
from thresyn.model.commands import WORD_BITS
from thresyn.model.link import HEADER, Kind


class ByteWriter:
    """Lets any state send a value to `reply`, a byte at a time. Call `finish` after the last."""

    keeps_pace = False

    def __init__(self, m: Module, reply: stream.Interface, longest: int) -> None:
        self._m, self._reply = m, reply
        self._byte, self._last = Merge(m, 8), Merge(m, 1)
        self._place, self._sent = Signal(range(longest)), Signal()
        # A byte takes two cycles or more, so there is time to register the end of a run of them.
        m.d.sync += self._sent.eq(0)
        with m.If(reply.valid):
            m.d.sync += reply.valid.eq(~reply.ready)
        with m.Else():
            m.d.sync += [
                reply.valid.eq(self._byte.offered),
                reply.payload.data.eq(self._byte.word),
                reply.payload.end.eq(0),
                self._sent.eq(self._last.word),
            ]
            with m.If(self._byte.offered):
                m.d.sync += self._place.eq(Mux(self._last.word, 0, self._place + 1))

    def send(self, bits: Value) -> Value:
        """Send the bytes of `bits`, lowest first. Returns when the last has gone."""
        count = len(bits) // 8
        place = self._place[: (count - 1).bit_length()]
        self._byte.offer(bits.word_select(place, 8))
        self._last.offer(place == count - 1)
        return self._sent

    def end_frame(self) -> Value:
        """Returns when the frame's end has gone."""
        with self._m.If(~self._reply.valid):
            self._m.d.sync += [self._reply.valid.eq(1), self._reply.payload.end.eq(1)]
        return ~self._reply.valid

    def finish(self) -> None:
        self._byte.finish()
        self._last.finish()


class WordWriter:
    """As `ByteWriter`, but a word each cycle, so that it `keeps_pace` with the engine."""

    keeps_pace = True

    def __init__(self, m: Module, reply: stream.Interface, longest: int) -> None:
        self._m, self._reply, self._word = m, reply, Merge(m, WORD_BITS)
        m.d.comb += [reply.valid.eq(self._word.offered), reply.payload.data.eq(self._word.word)]

    def send(self, bits: Value) -> Value:
        count = len(bits) // WORD_BITS
        place = Signal(range(count))
        last = place == count - 1
        self._word.offer(bits.word_select(place, WORD_BITS))
        with self._m.If(self._reply.ready):
            self._m.d.sync += place.eq(Mux(last, 0, place + 1))
        return self._reply.ready & last

    def end_frame(self) -> Value:
        self._m.d.comb += [self._reply.valid.eq(1), self._reply.payload.end.eq(1)]
        return self._reply.ready

    def finish(self) -> None:
        self._word.finish()


Writer = ByteWriter | WordWriter


class Responder(wiring.Component):
    """A frame with the same header as the last one is a resend, and does not run again.

    To answer it, each frame's final trailer is left waiting on the engine's result stream until a
    new frame comes. A frame that stops short of a whole command is padded with its end marker, so
    that the engine never waits for words that will not come.
    """

    def __init__(self, identity: bytes, *, wide: bool = False) -> None:
        self.identity, self._writer = identity, WordWriter if wide else ByteWriter
        frames = WIDE_TRANSPORT if wide else TRANSPORT
        super().__init__({"frames": In(frames), "engine": In(ENGINE), "greeted": Out(1)})
        self.running, self.padding = Signal(), Signal()

    def elaborate(self, platform: object) -> Module:
        m = Module()
        request = self.frames.request
        writer = self._writer(m, self.frames.reply, len(self.identity))
        self._feed(m)
        with StateMachine(m, platform) as fsm:
            self._open(m, fsm, writer)
            self._answer(m, fsm, writer)
            self._run(m, fsm, writer)
            with fsm.job("FINISH", request.ready, request.valid & request.payload.end):
                fsm.goto("END")
            with fsm.state("END"), m.If(writer.end_frame()):
                fsm.goto("IDLE")
        writer.finish()
        self.states = fsm.active
        m.d.sync += self.frames.busy.eq(~fsm.active["IDLE"])
        return m

    def _open(self, m: Module, fsm: StateMachine, writer: Writer) -> None:
        """Echo a frame's header, and choose what to do with the rest."""
        request = self.frames.request
        header, last = view(HEADER, request.payload.data), view(HEADER, Signal(WORD_BITS))
        hello = register(m, header.kind == Kind.HELLO, "hello")
        ours = register(m, (header.kind == Kind.RUN) & (header.nonce == last.nonce), "ours")
        again = register(m, (header.sequence == last.sequence) & (last.kind == Kind.RUN), "again")
        echo = Cat(header.nonce, header.sequence, Mux(hello | ours, header.kind, Kind.UNCONNECTED))
        with fsm.state("IDLE"), m.If(request.valid):
            fsm.goto("ECHO")
        with fsm.state("ECHO"), m.If(writer.send(echo)):
            fsm.goto("CHOOSE")
        with fsm.state("CHOOSE"):
            m.d.comb += request.ready.eq(1)
            with m.If(hello | ours):
                m.d.sync += last.eq(header)
            with m.If(hello):
                fsm.goto("IDENTITY")
            with m.Elif(~ours):
                fsm.goto("FINISH")
            with m.Elif(again):
                fsm.goto("REPEAT")
            with m.Else():
                m.d.sync += self.running.eq(1)
                fsm.goto("RELEASE")

    def _answer(self, m: Module, fsm: StateMachine, writer: Writer) -> None:
        """The replies that run nothing."""
        identity = Const(int.from_bytes(self.identity, "little"), 8 * len(self.identity))
        with fsm.state("IDENTITY"):
            m.d.comb += self.greeted.eq(1)
            with m.If(writer.send(identity)):
                fsm.goto("FINISH")
        with fsm.state("REPEAT"), m.If(writer.send(self.engine.result.payload.data)):
            fsm.goto("FINISH")

    def _feed(self, m: Module) -> None:
        """Pass payload words to the engine. `padding` says that the end marker is on offer."""
        request, command, padding = self.frames.request, self.engine.command, self.padding
        at_end = request.valid & request.payload.end
        m.d.comb += command.payload.eq(request.payload.data)
        with m.If(self.running):
            m.d.comb += [
                command.valid.eq(request.valid & ~request.payload.end | padding),
                request.ready.eq(command.ready & ~request.payload.end),
            ]
            with m.If(command.ready):
                m.d.sync += padding.eq(at_end & ~padding)

    def _run(self, m: Module, fsm: StateMachine, writer: Writer) -> None:
        """Send the engine's results. Each is released only once another is wanted."""
        request, result = self.frames.request, self.engine.result
        with fsm.state("RELEASE"):
            m.d.comb += result.ready.eq(1)
            fsm.goto("RESULT")
        with fsm.state("RESULT"), m.If(result.valid), m.If(writer.send(result.payload.data)):
            with m.If(result.payload.last):
                fsm.goto("MORE?")
            with m.Else():
                if writer.keeps_pace:
                    m.d.comb += result.ready.eq(1)
                else:
                    fsm.goto("RELEASE")
        with fsm.state("MORE?"), m.If(request.valid & ~self.padding):
            with m.If(request.payload.end):
                m.d.sync += [self.running.eq(0), self.padding.eq(0)]
                fsm.goto("FINISH")
            with m.Else():
                fsm.goto("RELEASE")
