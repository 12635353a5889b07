"""Joins a top level to a board's Ethernet PHY."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from amaranth.build import Attrs, Clock, Pins, Resource, Subsignal
from amaranth.hdl import ClockDomain, DomainRenamer, Module, ResetSignal, Signal
from amaranth.lib import wiring
from amaranth.lib.cdc import ResetSynchronizer

from thresyn.boards import plls
from thresyn.boards.design import Design
from thresyn.boards.spec import Rgmii
from thresyn.hdl.link.ethernet.cores import MAC, RGMII_PINS, STACK, Mac
from thresyn.hdl.link.ethernet.generate import mac_verilog, stack_verilog
from thresyn.hdl.link.ethernet.top import NETWORK, EthernetTop
from thresyn.model.ethernet import RGMII_CLOCK_HZ, EthernetLink


def add_ethernet_top(m: Module, platform: Any, design: Design, reference: Signal) -> EthernetTop:
    """The top level with its MAC, whose clock a second PLL makes from `reference`."""
    link, phy = design.link, design.board.phy
    assert isinstance(link, EthernetLink) and phy is not None
    m.domains += (network := ClockDomain(NETWORK))
    wanted = Fraction(link.ethernet.clock_hz, 10**6)
    dividers = next(each for mhz, each in plls.ecp5_settings(design.reference_mhz) if mhz == wanted)
    ports = plls.PllPorts(reference, network.clk, Signal(name="network_locked"))
    m.submodules.network_pll = plls.ecp5_pll(design.reference_mhz, dividers, ports)
    m.submodules.network_reset = ResetSynchronizer(ResetSignal() | ~ports.locked, domain=NETWORK)

    platform.add_file(f"{MAC}.v", mac_verilog(phy.delays))
    platform.add_file(f"{STACK}.v", stack_verilog(link.ethernet))
    platform.add_resources([Resource("rgmii", 0, *_subsignals(phy), Attrs(IO_TYPE="LVCMOS33"))])
    pins = platform.request("rgmii", dir="-")
    mac = Mac({name: getattr(pins, name).io for name in phy.pins})
    m.submodules.mac = DomainRenamer(NETWORK)(mac)
    m.submodules.top = top = EthernetTop(design.config, link, design.uart, design.contents)
    wiring.connect(m, mac, top.mac)
    return top


def _subsignals(phy: Rgmii) -> Iterator[Subsignal]:
    for name, pins in phy.pins.items():
        direction, width = RGMII_PINS[name]
        clock = [Clock(RGMII_CLOCK_HZ)] if name == "rx_clk" else []
        pull = [Attrs(PULLMODE="UP")] if name in phy.pulled_up else []
        yield Subsignal(name, Pins(pins, dir=direction, assert_width=width), *clock, *pull)
