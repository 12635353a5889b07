"""Generates LiteEth's Verilog, in two modules so that the `Screen` can stand between them.

This is Migen, not Amaranth. The ports are those of the components in cores.py.
"""

import functools
import re
from types import SimpleNamespace
from typing import Any

from liteeth.core.arp import LiteEthARP
from liteeth.core.icmp import LiteEthICMP
from liteeth.core.ip import LiteEthIP
from liteeth.core.udp import LiteEthUDP
from liteeth.mac.common import LiteEthMACCrossbar, LiteEthMACDepacketizer, LiteEthMACPacketizer
from liteeth.mac.core import LiteEthMACCore
from liteeth.phy.ecp5rgmii import LiteEthPHYRGMII
from litex.build.lattice.common import lattice_ecp5_trellis_special_overrides
from litex.gen.fhdl.verilog import convert
from migen import Cat, ClockDomain, Module, Mux, Signal

from thresyn.hdl.link.ethernet.cores import MAC, RGMII_PINS, STACK
from thresyn.model.commands import WORD_BITS
from thresyn.model.ethernet import UDP_PORT, EthernetConfig, RgmiiDelays

ARP_HASTE = 10
"""LiteEth sends nothing while it seeks a host, for up to 0.8 s. This divides its times."""


class _Core(Module):
    def __init__(self) -> None:
        self.clock_domains.cd_sys = ClockDomain("sys")
        self.ports = {self.cd_sys.clk, self.cd_sys.rst}

    def port(self, name: str, width: int = 1) -> Any:
        self.ports.add(signal := Signal(width, name_override=name))
        return signal

    def export(self, name: str, value: Any) -> None:
        self.comb += self.port(name, len(value)).eq(value)

    def take(self, name: str, target: Any) -> None:
        self.comb += target.eq(self.port(name, len(target)))

    def export_stream(self, name: str, source: Any, *fields: Any) -> None:
        self.export(f"{name}_payload", Cat(*fields))
        self.export(f"{name}_valid", source.valid)
        self.take(f"{name}_ready", source.ready)

    def take_stream(self, name: str, sink: Any, *fields: Any) -> None:
        self.take(f"{name}_payload", Cat(*fields))
        self.take(f"{name}_valid", sink.valid)
        self.export(f"{name}_ready", sink.ready)

    def join_frames(self, out: str, source: Any, into: str, sink: Any) -> None:
        self.export_stream(out, source, source.data, Mux(source.last, source.last_be, 0)[:4])
        self.take_stream(into, sink, sink.data, sink.last_be)
        self.comb += sink.last.eq(sink.last_be != 0)

    def verilog(self, name: str) -> str:
        """Without the comments, which have the date, or the attributes, which are for Vivado."""
        overrides = lattice_ecp5_trellis_special_overrides
        text = convert(
            self, self.ports, name, special_overrides=overrides, attr_translate={}
        ).main_source
        return re.sub(r"/\*.*?\*/|//[^\n]*", "", text, flags=re.DOTALL)


@functools.cache
def mac_verilog(delays: RgmiiDelays) -> str:
    """The ECP5's RGMII pins, preambles, check sequences, and the crossing from the PHY's clock."""
    core = _Core()
    pads = SimpleNamespace(
        **{name: core.port(name, bits) for name, (_, bits) in RGMII_PINS.items()}
    )
    clocks = SimpleNamespace(tx=pads.tx_clk, rx=pads.rx_clk)
    core.submodules.phy = phy = LiteEthPHYRGMII(
        clocks, pads, tx_delay=delays.tx, rx_delay=delays.rx, with_inband_status=False
    )
    # With the check sequences on our clock, little is left to meet the PHY's 125 MHz.
    core.submodules.mac = mac = LiteEthMACCore(
        phy, WORD_BITS, with_sys_datapath=True, tx_cdc_buffered=True, rx_cdc_buffered=True
    )
    core.join_frames("received", mac.source, "to_send", mac.sink)
    core.export("damaged", mac.source.error != 0)
    return core.verilog(MAC)


@functools.cache
def stack_verilog(ethernet: EthernetConfig) -> str:
    """ARP, IPv4, ping and one UDP port, on one clock."""
    core, width = _Core(), WORD_BITS
    ip_address, mac_address = int(ethernet.ip), int.from_bytes(ethernet.mac)
    core.submodules.crossbar = crossbar = LiteEthMACCrossbar(width)
    core.submodules.packetizer = packetizer = LiteEthMACPacketizer(width)
    core.submodules.depacketizer = depacketizer = LiteEthMACDepacketizer(width)
    core.comb += crossbar.master.source.connect(packetizer.sink)
    core.comb += depacketizer.source.connect(crossbar.master.sink)
    core.join_frames("to_send", packetizer.source, "received", depacketizer.sink)

    arp_hz = ethernet.clock_hz // ARP_HASTE
    core.submodules.arp = arp = LiteEthARP(core, mac_address, ip_address, arp_hz, dw=width)
    # With broadcasts on, LiteEth takes packets for every address.
    core.submodules.ip = ip = LiteEthIP(
        core, mac_address, ip_address, arp.table, with_broadcast=False, dw=width
    )
    core.submodules.icmp = LiteEthICMP(ip, ip_address, dw=width)
    core.submodules.udp = udp = LiteEthUDP(ip, ip_address, dw=width)

    port = udp.crossbar.get_port(UDP_PORT, dw=width)
    source, sink = port.source, port.sink
    core.export_stream("incoming", source, source.data, source.last)
    core.export("sender", Cat(source.ip_address, source.src_port))
    core.take_stream("outgoing", sink, sink.data, sink.last)
    core.take("recipient", Cat(sink.ip_address, sink.dst_port))
    core.take("length", sink.length)
    core.comb += [sink.src_port.eq(UDP_PORT), sink.last_be.eq(sink.last << 3)]

    core.port("enable")
    return core.verilog(STACK).replace("@(posedge sys_clk)", "@(posedge sys_clk) if (enable)")
