"""An engine behind both a UART and Ethernet: all of a bitstream except its MAC, clocks and pins."""

from typing import Any

from amaranth.hdl import DomainRenamer, Module, Value
from amaranth.lib import stream, wiring
from amaranth.lib.cdc import FFSynchronizer
from amaranth.lib.fifo import AsyncFIFO
from amaranth.lib.wiring import In, Out

from thresyn.hdl.lib.connections import alike
from thresyn.hdl.link.endpoint import Endpoint
from thresyn.hdl.link.ethernet.cores import ETHERNET, Stack
from thresyn.hdl.link.ethernet.receiver import DatagramReceiver
from thresyn.hdl.link.ethernet.screen import Screen
from thresyn.hdl.link.ethernet.sender import DatagramSender
from thresyn.hdl.link.ethernet.switch import Switch
from thresyn.hdl.link.top import Top
from thresyn.hdl.link.transport import FRAME_WORD, WIDE_TRANSPORT
from thresyn.model.baud import UartConfig
from thresyn.model.config import EngineConfig
from thresyn.model.ethernet import EthernetLink

NETWORK = "network"
"""The clock domain of `mac`. LiteEth's protocols cannot keep up with the engine's clock."""
CROSSING_WORDS = 16
"""A recall of 256 neurons, or its reply, crosses without holding the engine up."""
PATIENCE = 0.125
"""Seconds that a reply waits for the network: longer than ARP seeks a host."""


def _cross(m: Module, source: stream.Interface, sink: stream.Interface, **domains: str) -> Any:
    fifo = AsyncFIFO(width=FRAME_WORD.size, depth=CROSSING_WORDS, **domains)
    m.d.comb += [
        fifo.w_data.eq(source.payload),
        fifo.w_en.eq(source.valid),
        source.ready.eq(fifo.w_rdy),
        Value.cast(sink.payload).eq(fifo.r_data),
        sink.valid.eq(fifo.r_rdy),
        fifo.r_en.eq(sink.ready),
    ]
    return fifo


class UdpFraming(wiring.Component):
    """The transport for Ethernet frames. `frames` is on the engine's clock."""

    def __init__(self, link: EthernetLink) -> None:
        self.link, self.stack = link, Stack()
        super().__init__({"mac": In(ETHERNET), "frames": Out(WIDE_TRANSPORT)})

    def elaborate(self, platform: object) -> Module:
        m, link, clock_hz = Module(), self.link, self.link.ethernet.clock_hz
        screen, stack, receiver = Screen(link.ethernet), self.stack, DatagramReceiver(link.window)
        sender = DatagramSender(
            heartbeat=-(-link.heartbeat * clock_hz // link.clock_hz),
            patience=round(PATIENCE * clock_hz),
        )
        parts = {"screen": screen, "stack": stack, "receiver": receiver, "sender": sender}
        for name, part in parts.items():
            m.submodules[name] = DomainRenamer(NETWORK)(part)
        wiring.connect(m, wiring.flipped(self.mac.received), screen.received)
        wiring.connect(m, screen.passed, stack.received)
        wiring.connect(m, stack.incoming, receiver.incoming)
        wiring.connect(m, receiver.asker, sender.asker)
        wiring.connect(m, sender.outgoing, stack.outgoing)
        wiring.connect(m, stack.to_send, wiring.flipped(self.mac.to_send))
        m.d.comb += [
            screen.damaged.eq(self.mac.damaged),
            receiver.sender.eq(stack.sender),
            *alike(sender, receiver, "accepted", "host"),
            *alike(stack, sender, "recipient", "length"),
        ]

        request, reply = self.frames.request, self.frames.reply
        m.submodules.requests = _cross(
            m, receiver.words, request, w_domain=NETWORK, r_domain="sync"
        )
        m.submodules.replies = _cross(m, reply, sender.reply, w_domain="sync", r_domain=NETWORK)
        m.submodules.busy = FFSynchronizer(self.frames.busy, sender.busy, o_domain=NETWORK)
        return m


class EthernetTop(Top):
    more_ports = {"mac": In(ETHERNET)}  # noqa: RUF012

    def __init__(
        self, config: EngineConfig, link: EthernetLink, uart: UartConfig, contents: object = None
    ) -> None:
        super().__init__(config, link, uart, contents)
        self.udp = UdpFraming(link)

    def add_endpoint(self, m: Module, serial: wiring.PureInterface, about: bytes) -> Endpoint:
        m.submodules.udp = self.udp
        m.submodules.switch = switch = Switch()
        m.submodules.endpoint = endpoint = Endpoint(self.config, about, self.contents, wide=True)
        wiring.connect(m, wiring.flipped(self.mac), self.udp.mac)
        wiring.connect(m, serial, switch.serial)
        wiring.connect(m, self.udp.frames, switch.network)
        wiring.connect(m, switch.shared, endpoint.frames)
        return endpoint
