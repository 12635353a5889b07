"""An engine behind a UART: all of a bitstream except its clock and pins."""

from amaranth.hdl import Const, Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from thresyn.hdl.engines import ENGINES, core_for
from thresyn.hdl.link.receiver import FrameReceiver
from thresyn.hdl.link.responder import Responder
from thresyn.hdl.link.sender import FrameSender
from thresyn.hdl.link.uart import UartReceiver, UartTransmitter
from thresyn.hdl.pipeline import register
from thresyn.model import cobs
from thresyn.model.config import EngineConfig
from thresyn.model.link import Kind, LinkConfig, frame, identity

BUSY_FRAME = cobs.encode(frame(Kind.BUSY)) + b"\0"


class Top(wiring.Component):
    """`alive` blinks about once a second. `error` shows a dropped frame, until the next HELLO."""

    def __init__(
        self, config: EngineConfig, link: LinkConfig, build_id: int, contents: object = None
    ) -> None:
        self.config, self.link, self.build_id, self.contents = config, link, build_id, contents
        super().__init__(
            {
                "rx": In(1, init=1),
                "tx": Out(1, init=1),
                "alive": Out(1),
                "busy": Out(1),
                "error": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, link = self.config, self.link
        about = identity(ENGINES[config.engine].number, config, link, self.build_id)
        m.submodules.uart_rx = uart_rx = UartReceiver(link.divisor)
        m.submodules.receiver = receiver = FrameReceiver(
            depth=link.window, single_port=link.single_port
        )
        m.submodules.responder = responder = Responder(about)
        m.submodules.core = core = core_for(config, self.contents)
        m.submodules.sender = sender = FrameSender(depth=link.reply_buffer)
        m.submodules.uart_tx = uart_tx = UartTransmitter(link.divisor)
        wiring.connect(m, receiver.words, responder.request)
        wiring.connect(m, responder.engine, core)
        wiring.connect(m, responder.reply, sender.frame)

        clock = Signal(max(link.clock_hz.bit_length() - 1, link.heartbeat.bit_length()))
        m.d.sync += [
            clock.eq(clock + 1),
            self.busy.eq(responder.busy),
            self.error.eq((self.error | receiver.dropped) & ~responder.greeted),
        ]
        m.d.comb += [
            uart_rx.rx.eq(self.rx),
            receiver.byte.eq(uart_rx.byte),
            receiver.strobe.eq(uart_rx.strobe),
            self.tx.eq(uart_tx.tx),
            self.alive.eq(clock[-1]),
        ]

        # A BUSY frame goes out at the end of a period that had work in it but sent nothing.
        period = clock[link.heartbeat.bit_length() - 1]
        period_ends = period != register(m, period, "period")
        worked, sent, beating = Signal(), Signal(), Signal()
        place = Signal(range(len(BUSY_FRAME)))
        m.d.sync += [
            worked.eq(worked & ~period_ends | self.busy | uart_rx.strobe),
            sent.eq(sent & ~period_ends | uart_tx.bytes.valid),
        ]
        with m.If(beating):
            busy_frame = Const(int.from_bytes(BUSY_FRAME, "little"), 8 * len(BUSY_FRAME))
            m.d.comb += [
                uart_tx.bytes.valid.eq(1),
                uart_tx.bytes.payload.eq(busy_frame.word_select(place, 8)),
            ]
            with m.If(uart_tx.bytes.ready):
                m.d.sync += [place.eq(place + 1), beating.eq(place != len(BUSY_FRAME) - 1)]
        with m.Else():
            wiring.connect(m, sender.bytes, uart_tx.bytes)
            m.d.sync += [
                place.eq(0),
                beating.eq(period_ends & worked & ~sent & ~sender.bytes.valid),
            ]
        return m
