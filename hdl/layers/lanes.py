"""All the lanes, the pipeline that controls them, and the sums across them."""

from itertools import pairwise

import numpy as np
from amaranth.hdl import Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from thresyn.hdl.layers.arithmetic import adder_tree
from thresyn.hdl.layers.lane import CONTROL, Lane
from thresyn.hdl.layers.rows import back_shape, pop_layout, row_layout, total_layout
from thresyn.hdl.layers.stages import RowStages, broadcast
from thresyn.hdl.lib.pipeline import delayed, register
from thresyn.model.layers.config import LayersConfig
from thresyn.model.layers.interface import Network
from thresyn.model.layers.layout import weight_rows


class Lanes(wiring.Component):
    """Takes a row and a pop in every cycle, and never stalls.

    `values` are due at the row's operands stage, and `delta` the `broadcast_latency` before it.
    `back` is given at the pop's product stage. `shift` moves `shift_in` into the last lane's
    transfer register, and the others down.
    """

    def __init__(self, config: LayersConfig, network: Network) -> None:
        self.config, self.network, self.stages = config, network, RowStages(config)
        super().__init__(
            {
                "row": In(row_layout(config)),
                "pop": In(pop_layout(config)),
                "values": In(signed(config.value_bits)).array(config.lanes),
                "delta": In(signed(config.delta_bits)),
                "threshold": In(1),
                "total": Out(total_layout(config)),
                "back": Out(back_shape(config)),
                "shift": In(1),
                "shift_in": In(signed(config.weight_bits)),
                "shift_out": Out(signed(config.weight_bits)),
                "saturated": Out(range(config.lanes + 1)),
                "busy": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, stages = self.config, self.stages
        columns = np.transpose(weight_rows(config, self.network)).tolist()
        lanes = [Lane(config, weights) for weights in columns]
        rows = delayed(m, self.row, stages.row_sum + 1, "row")
        shifts = delayed(m, self.shift, stages.read + 1, "shift")
        latency = config.broadcast_latency
        reading, writing = rows[stages.read - latency], rows[stages.write - latency]
        shared = {
            "control": self._control(m, rows),
            "read_address": reading.address,
            "write_address": writing.address,
            "delta": self.delta,
        }
        for name, value in shared.items():
            for lane, copy in zip(lanes, broadcast(m, config, value, latency, name), strict=True):
                m.d.comb += getattr(lane, name).eq(copy)
        for index, lane in enumerate(lanes):
            m.submodules[f"lane_{index}"] = lane
            m.d.comb += lane.value.eq(self.values[index])
        for lane, above in pairwise(lanes):
            m.d.comb += [lane.next_back.eq(above.back), lane.next_transfer.eq(above.transfer)]
        m.d.comb += [
            lanes[-1].next_transfer.eq(delayed(m, self.shift_in, stages.read + 1, "incoming")[-1]),
            self.shift_out.eq(lanes[0].transfer),
            self.back.eq(lanes[0].back),
        ]
        saturated = adder_tree(m, [lane.saturated for lane in lanes], "saturated")
        m.d.comb += self.saturated.eq(register(m, saturated, "saturated"))
        self._sum(m, rows, adder_tree(m, [lane.term for lane in lanes], "terms"))

        moves = Cat(row.does.update | row.fetch | row.store for row in rows)
        m.d.comb += self.busy.eq(Cat(moves, *shifts[1:]).any())
        return m

    def _sum(self, m: Module, rows: list[data.View], row_sum: Value) -> None:
        adding, added = rows[self.stages.row_sum :]
        total = Signal.like(self.total.sum, reset_less=True)
        m.d.sync += total.eq(Mux(adding.first, 0, total) + row_sum)
        m.d.comb += [
            self.total.sum.eq(total),
            self.total.valid.eq(added.does.forward & added.last),
            self.total.end.eq(added.end),
        ]

    def _control(self, m: Module, rows: list[data.View]) -> data.View:
        """Each flag comes so early that it has reached the lanes' registers when it is due."""
        stages, control = self.stages, Signal(CONTROL, name="control")
        lead = 1 + self.config.broadcast_latency
        choosing, writing = rows[stages.operands - lead], rows[stages.write - lead]
        clearing, adding = rows[stages.product - lead - 1], rows[stages.product - lead]
        m.d.comb += [
            control.forward.eq(choosing.does.forward),
            control.update.eq(choosing.does.update),
            control.clear.eq(clearing.does.backward & clearing.first),
            control.accumulate.eq(adding.does.backward),
            control.pop.eq(delayed(m, self.pop.valid, stages.product - lead, "pop")[-1]),
            control.capture.eq(adding.does.update | adding.fetch),
            control.write.eq(writing.does.update | writing.store),
            control.shift.eq(self.shift),
            control.threshold.eq(self.threshold),
        ]
        return control
