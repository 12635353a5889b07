"""WRITE_ROW and READ_ROW."""

from amaranth.hdl import Module, Signal
from amaranth.lib.wiring import Out

from thresyn.hdl.layers.ports import transfer_port
from thresyn.hdl.lib.control import ControlBlock
from thresyn.hdl.lib.states import StateMachine
from thresyn.model.layers import commands as c
from thresyn.model.layers.config import LayersConfig


class WeightControl(ControlBlock):
    """Shifts a row into the lanes and stores it, or fetches one and shifts it out."""

    def __init__(self, config: LayersConfig) -> None:
        self.config = config
        super().__init__(config, (c.WRITE_ROW, c.READ_ROW), transfer=Out(transfer_port(config)))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        port, transfer, row = self.port, self.transfer, self.arguments(c.READ_ROW).row
        lane = Signal(range(self.config.lanes), reset_less=True)
        last_lane = lane == self.config.lanes - 1
        m.d.comb += [transfer.address.eq(row), transfer.shift_in.eq(port.words.payload)]
        with m.If(port.start):
            m.d.sync += lane.eq(0)
        with m.Elif(transfer.shift):
            m.d.sync += lane.eq(lane + 1)

        starts_unknown = self.config.single_port_weights
        with StateMachine(m, platform, "POWER_UP" if starts_unknown else "IDLE") as fsm:
            if starts_unknown:
                self._blank(m, fsm)
            self.idle(m, fsm, dict.fromkeys(self.commands, row < self.config.weight_rows))
            with fsm.job("WRITE_ROW", port.words.ready, port.words.valid):
                m.d.comb += transfer.shift.eq(1)
                with m.If(last_lane):
                    fsm.goto("STORE_ROW")
            with fsm.state("STORE_ROW"):
                m.d.comb += transfer.store.eq(~port.refused)
                self.finish(m, fsm)

            with fsm.state("READ_ROW"):
                m.d.comb += transfer.fetch.eq(~port.refused)
                fsm.goto("AWAIT_WEIGHT")
            with fsm.state("AWAIT_WEIGHT"), m.If(~transfer.busy):
                fsm.goto("SEND_WEIGHT")
            with fsm.state("SEND_WEIGHT"), m.If(self.send(m, transfer.shift_out)):
                m.d.comb += transfer.shift.eq(1)
                with m.If(last_lane):
                    self.finish(m, fsm)
                with m.Else():
                    fsm.goto("AWAIT_WEIGHT")
        return m

    def _blank(self, m: Module, fsm: StateMachine) -> None:
        """The blank network has one row, which takes the zeros that the lanes power up with.

        Once a command has come, the weights outlast a reset.
        """
        used = Signal(reset_less=True)
        with m.If(self.port.start):
            m.d.sync += used.eq(1)
        with fsm.state("POWER_UP"):
            m.d.comb += [self.transfer.store.eq(~used), self.transfer.address.eq(0)]
            m.d.comb += self.port.powering_up.eq(1)
            fsm.goto("AWAIT_BLANK")
        with fsm.job("AWAIT_BLANK", self.port.powering_up, ~self.transfer.busy):
            fsm.goto("IDLE")
