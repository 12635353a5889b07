"""An engine behind a UART: all of a bitstream except its clock and pins."""

from collections.abc import Mapping

from amaranth.hdl import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from thresyn.hdl.engines import ENGINES
from thresyn.hdl.lib.connections import alike
from thresyn.hdl.link.endpoint import Endpoint
from thresyn.hdl.link.framing import ByteFraming
from thresyn.hdl.link.uart import UartReceiver, UartTransmitter
from thresyn.model.baud import UartConfig
from thresyn.model.config import EngineConfig
from thresyn.model.link import LinkConfig, identity


class Top(wiring.Component):
    """`alive` blinks about once a second. `error` shows a dropped frame, until the next HELLO.

    The build ID is a hash of the netlist, so it is zero here, and is put into the netlist later.
    """

    more_ports: Mapping[str, wiring.Member] = {}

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
                **self.more_ports,
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, link = self.config, self.link
        about = identity(ENGINES[config.engine].number, config, link, 0, self.uart.top_baud)
        divisors = self.uart.divisors(link.clock_hz)
        m.submodules.uart_rx = uart_rx = UartReceiver(divisors)
        m.submodules.uart_tx = uart_tx = UartTransmitter(divisors)
        m.submodules.framing = framing = ByteFraming(link)
        endpoint = self.add_endpoint(m, framing.frames, about)
        wiring.connect(m, framing.line, uart_tx.bytes)

        clock = Signal(max(link.clock_hz.bit_length() - 1, link.heartbeat.bit_length()))
        m.d.sync += [
            clock.eq(clock + 1),
            self.error.eq((self.error | framing.dropped) & ~endpoint.greeted),
        ]
        m.d.comb += [
            uart_rx.rx.eq(self.rx),
            *alike(framing, uart_rx, "byte", "strobe", "broken"),
            uart_rx.rung.eq(framing.rung),
            uart_tx.rung.eq(framing.rung),
            framing.phase.eq(clock[link.heartbeat.bit_length() - 1]),
            self.busy.eq(endpoint.frames.busy),
            self.tx.eq(uart_tx.tx),
            self.alive.eq(clock[-1]),
        ]
        return m

    def add_endpoint(self, m: Module, serial: wiring.PureInterface, about: bytes) -> Endpoint:
        """Answer the UART's frames. A top level with a second transport joins that one here."""
        m.submodules.endpoint = endpoint = Endpoint(self.config, about, self.contents)
        wiring.connect(m, serial, endpoint.frames)
        return endpoint
