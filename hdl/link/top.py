"""An engine behind a UART: all of a bitstream except its clock and pins."""

from amaranth.hdl import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from thresyn.hdl.engines import ENGINES, core_for
from thresyn.hdl.link.heartbeat import Heartbeat
from thresyn.hdl.link.receiver import FrameReceiver
from thresyn.hdl.link.responder import Responder
from thresyn.hdl.link.sender import FrameSender
from thresyn.hdl.link.uart import UartReceiver, UartTransmitter
from thresyn.model.config import EngineConfig
from thresyn.model.link import LinkConfig, UartConfig, identity


class Top(wiring.Component):
    """`alive` blinks about once a second. `error` shows a dropped frame, until the next HELLO.

    The build ID is a hash of the netlist, so it is zero here, and is put into the netlist later.
    """

    def __init__(
        self, config: EngineConfig, link: LinkConfig, uart: UartConfig, contents: object = None
    ) -> None:
        self.config, self.link, self.uart, self.contents = config, link, uart, contents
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
        about = identity(ENGINES[config.engine].number, config, link, build_id=0)
        m.submodules.uart_rx = uart_rx = UartReceiver(self.uart.divisor)
        m.submodules.receiver = receiver = FrameReceiver(
            depth=link.window, single_port=link.single_port
        )
        m.submodules.responder = responder = Responder(about)
        m.submodules.core = core = core_for(config, self.contents)
        m.submodules.sender = sender = FrameSender(depth=link.reply_buffer)
        m.submodules.heartbeat = heartbeat = Heartbeat()
        m.submodules.uart_tx = uart_tx = UartTransmitter(self.uart.divisor)
        wiring.connect(m, receiver.words, responder.request)
        wiring.connect(m, responder.engine, core)
        wiring.connect(m, responder.reply, sender.frame)
        wiring.connect(m, sender.bytes, heartbeat.replies)
        wiring.connect(m, heartbeat.line, uart_tx.bytes)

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
            heartbeat.phase.eq(clock[link.heartbeat.bit_length() - 1]),
            heartbeat.working.eq(self.busy | uart_rx.strobe),
            self.tx.eq(uart_tx.tx),
            self.alive.eq(clock[-1]),
        ]
        return m
