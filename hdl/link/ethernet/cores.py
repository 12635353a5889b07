"""LiteEth's two modules as components. generate.py writes their Verilog."""

from collections.abc import Mapping

from amaranth.hdl import ClockSignal, Instance, IOValue, ResetSignal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from thresyn.model.commands import WORD_BITS

MAC, STACK = "liteeth_mac", "liteeth_stack"
RGMII_PINS = {
    "rst_n": ("o", 1),
    "tx_clk": ("o", 1),
    "tx_ctl": ("o", 1),
    "tx_data": ("o", 4),
    "rx_clk": ("i", 1),
    "rx_ctl": ("i", 1),
    "rx_data": ("i", 4),
}
"""The direction and width of each."""

ETHERNET_WORD = data.StructLayout({"data": WORD_BITS, "last_byte": 4})
"""`last_byte` is zero until a frame's last word, where one bit marks its last byte."""
DATAGRAM_WORD = data.StructLayout({"data": WORD_BITS, "last": 1})
PEER = data.StructLayout({"address": 32, "port": 16})

ETHERNET = wiring.Signature(
    {
        "received": Out(stream.Signature(ETHERNET_WORD)),
        "damaged": Out(1),
        "to_send": In(stream.Signature(ETHERNET_WORD)),
    }
)
"""Ethernet frames with no preamble or check sequence. `damaged` comes with a frame's last word.

The wire does not wait: `received` must always be ready, and `to_send` has no gap within a frame.
"""


def _instance(name: str, component: wiring.Component, **more: object) -> Instance:
    ports = {
        "_".join(["i" if member.flow == In else "o", *map(str, path)]): Value.cast(port)
        for path, member, port in component.signature.flatten(component)
    }
    return Instance(name, i_sys_clk=ClockSignal(), i_sys_rst=ResetSignal(), **ports, **more)


class Mac(wiring.Component):
    """Drives the `RGMII_PINS` of a PHY, at 1 Gb/s only. A board may lack `rst_n`."""

    def __init__(self, pins: Mapping[str, IOValue]) -> None:
        self.pins = pins
        super().__init__(ETHERNET)

    def elaborate(self, platform: object) -> Instance:
        pins = {f"{RGMII_PINS[name][0]}_{name}": pin for name, pin in self.pins.items()}
        return _instance(MAC, self, **pins)


class Stack(wiring.Component):
    """Answers ARP and ping, and carries the datagrams of one UDP port.

    `sender` holds from an incoming datagram's first word until a cycle after its last. `recipient`
    and `length`, in bytes, must hold through an outgoing one. A simulator slows it with `enable`.
    """

    def __init__(self) -> None:
        super().__init__(
            {
                "received": In(stream.Signature(ETHERNET_WORD)),
                "to_send": Out(stream.Signature(ETHERNET_WORD)),
                "incoming": Out(stream.Signature(DATAGRAM_WORD)),
                "sender": Out(PEER),
                "outgoing": In(stream.Signature(DATAGRAM_WORD)),
                "recipient": In(PEER),
                "length": In(16),
                "enable": In(1, init=1),
            }
        )

    def elaborate(self, platform: object) -> Instance:
        return _instance(STACK, self)
