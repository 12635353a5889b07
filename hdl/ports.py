"""An engine behind the ports that other people's designs expect. These names are stable."""

from enum import IntEnum

from amaranth.hdl import Module, ResetInserter, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from thresyn.hdl.lib.streams import pack
from thresyn.model.commands import WORD_BITS, Layout


class AxiStreamPorts(wiring.Component):
    """The engine's own streams under AXI4-Stream names. It adds no logic and no latency."""

    def __init__(self, core: wiring.Component) -> None:
        self.core = core
        super().__init__(
            {
                "s_axis_tdata": In(WORD_BITS),
                "s_axis_tvalid": In(1),
                "s_axis_tready": Out(1),
                "m_axis_tdata": Out(WORD_BITS),
                "m_axis_tlast": Out(1),
                "m_axis_tvalid": Out(1),
                "m_axis_tready": In(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.core = core = self.core
        m.d.comb += [
            core.command.payload.eq(self.s_axis_tdata),
            core.command.valid.eq(self.s_axis_tvalid),
            self.s_axis_tready.eq(core.command.ready),
            self.m_axis_tdata.eq(core.result.payload.data),
            self.m_axis_tlast.eq(core.result.payload.last),
            self.m_axis_tvalid.eq(core.result.valid),
            core.result.ready.eq(self.m_axis_tready),
        ]
        return m


class Register(IntEnum):
    """Word addresses on the Wishbone port."""

    COMMAND = 0
    RESULT = 1
    STATE = 2
    RESET = 3


STATE: Layout = {"writable": 1, "readable": 1, "last": 1, "fault": 1}
"""`last` says that the word in RESULT is a trailer. `fault` stays set, until a write to RESET, once
a word was lost: by a partial write, a write while not `writable` or a read while not `readable`."""


class WishbonePorts(wiring.Component):
    """A Wishbone B4 classic slave, 32 bits wide, that acknowledges every access in the next cycle.

    A command can run for seconds, so the bus is never held: software polls STATE, or waits for
    `irq`, which follows `readable`. A write to RESET abandons the command in progress.
    """

    def __init__(self, core: wiring.Component) -> None:
        self.core = core
        super().__init__(
            {
                "wb_cyc_i": In(1),
                "wb_stb_i": In(1),
                "wb_we_i": In(1),
                "wb_adr_i": In(range(len(Register))),
                "wb_sel_i": In(WORD_BITS // 8),
                "wb_dat_i": In(WORD_BITS),
                "wb_dat_o": Out(WORD_BITS),
                "wb_ack_o": Out(1),
                "irq": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        reset, fault, answered, taken = Signal(), Signal(), Signal(), Signal()
        m.submodules.core = ResetInserter(reset)(self.core)
        command, result = self.core.command, self.core.result
        state = pack(
            m,
            STATE,
            writable=~command.valid,
            readable=result.valid,
            last=result.valid & result.payload.last,
            fault=fault,
        )
        selected = self.wb_cyc_i & self.wb_stb_i
        m.d.comb += [
            self.wb_ack_o.eq(answered & selected),
            self.irq.eq(result.valid),
            result.ready.eq(taken),
        ]
        m.d.sync += [answered.eq(selected & ~answered), reset.eq(0), taken.eq(0)]
        with m.If(command.ready):
            m.d.sync += command.valid.eq(0)

        with m.If(selected & ~answered & self.wb_we_i), m.Switch(self.wb_adr_i):
            with m.Case(Register.COMMAND):
                with m.If(command.valid | ~self.wb_sel_i.all()):
                    m.d.sync += fault.eq(1)
                with m.Else():
                    m.d.sync += [command.payload.eq(self.wb_dat_i), command.valid.eq(1)]
            with m.Case(Register.RESET):
                m.d.sync += [reset.eq(1), fault.eq(0), command.valid.eq(0)]

        m.d.sync += self.wb_dat_o.eq(0)
        with m.If(selected & ~answered & ~self.wb_we_i), m.Switch(self.wb_adr_i):
            with m.Case(Register.RESULT):
                with m.If(result.valid):
                    m.d.sync += [self.wb_dat_o.eq(result.payload.data), taken.eq(1)]
                with m.Else():
                    m.d.sync += fault.eq(1)
            with m.Case(Register.STATE):
                m.d.sync += self.wb_dat_o.eq(state)
        return m


BUSES = {"axis": AxiStreamPorts, "wishbone": WishbonePorts}
