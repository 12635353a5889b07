"""Lets the UART and the network take turns at one endpoint."""

from amaranth.hdl import Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from thresyn.hdl.lib.states import StateMachine
from thresyn.hdl.link.transport import FRAME_WORD, TRANSPORT, WIDE_TRANSPORT


class SkidBuffer(wiring.Component):
    """Passes a word each cycle, with every output registered, `ready` included."""

    def __init__(self) -> None:
        words = stream.Signature(FRAME_WORD)
        super().__init__({"i": In(words), "o": Out(words)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        word, spare = (Signal(FRAME_WORD, name=name, reset_less=True) for name in ("word", "spare"))
        skidded = Signal()
        m.d.comb += [self.i.ready.eq(~skidded), self.o.payload.eq(word)]
        with m.If(~skidded):
            m.d.sync += [spare.eq(self.i.payload), skidded.eq(self.i.valid)]
        with m.If(self.o.ready | ~self.o.valid):
            m.d.sync += [self.o.valid.eq(skidded | self.i.valid), skidded.eq(0)]
            with m.If(skidded):
                m.d.sync += word.eq(spare)
            with m.Else():
                m.d.sync += word.eq(self.i.payload)
        return m


class Switch(wiring.Component):
    """A turn lasts from a request's first word to its reply's last, which goes back the same way.

    A transport is `busy` only while a request of its own is waiting or running.
    """

    def __init__(self) -> None:
        super().__init__(
            {"serial": In(TRANSPORT), "network": In(WIDE_TRANSPORT), "shared": Out(WIDE_TRANSPORT)}
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.requests = requests = SkidBuffer()
        m.submodules.replies = replies = SkidBuffer()
        wiring.connect(m, requests.o, wiring.flipped(self.shared.request))
        wiring.connect(m, wiring.flipped(self.shared.reply), replies.i)
        request, reply, turn, waiting = requests.i, replies.o, Signal(), Signal()

        with StateMachine(m, platform) as fsm:
            with fsm.state("IDLE"):
                with m.If(waiting):
                    fsm.goto("REQUEST")
                with m.Else():
                    m.d.sync += turn.eq(~turn)
            with fsm.state("REQUEST"), m.If(request.valid & request.ready & request.payload.end):
                fsm.goto("REPLY")
            with fsm.state("REPLY"), m.If(reply.valid & reply.ready & reply.payload.end):
                m.d.sync += turn.eq(~turn)
                fsm.goto("IDLE")

        for number, side in enumerate((self.serial, self.network)):
            served = (turn == number) & ~fsm.active["IDLE"]
            m.d.sync += side.busy.eq(self.shared.busy & (served | side.request.valid))
            with m.If(turn == number):
                m.d.comb += [
                    waiting.eq(side.request.valid),
                    request.payload.eq(side.request.payload),
                    request.valid.eq(side.request.valid & fsm.active["REQUEST"]),
                    side.request.ready.eq(request.ready & fsm.active["REQUEST"]),
                    side.reply.valid.eq(reply.valid),
                ]

        serial, place = self.serial.reply, Signal(2, name="place")
        m.d.comb += [
            self.network.reply.payload.eq(reply.payload),
            serial.payload.data.eq(reply.payload.data.word_select(place, 8)),
            serial.payload.end.eq(reply.payload.end),
        ]
        with m.If(turn):
            m.d.comb += reply.ready.eq(self.network.reply.ready)
        with m.Elif(serial.valid & serial.ready):
            m.d.comb += reply.ready.eq(reply.payload.end | (place == 3))
            m.d.sync += place.eq(place + ~reply.payload.end)
        return m
