"""All the lanes, the pipeline that controls them, and the sums across them."""

from itertools import pairwise

import numpy as np
from amaranth.hdl import Cat, Module, Mux, Signal, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from thresyn.hdl.layers.arithmetic import adder_tree, tree_depth
from thresyn.hdl.layers.beats import beat_layout, pop_layout
from thresyn.hdl.layers.lane import Lane, control_layout
from thresyn.hdl.pipeline import delayed, register
from thresyn.model.layers.config import LayersConfig
from thresyn.model.layers.interface import Network
from thresyn.model.layers.layout import weight_rows


def operands_stage(config: LayersConfig) -> int:
    """Cycles from a beat to its weights, values and delta."""
    return config.broadcast_latency + config.read_latency


def product_stage(config: LayersConfig) -> int:
    return operands_stage(config) + 2


def total_layout(config: LayersConfig) -> data.StructLayout:
    """The finished sum of one neuron."""
    return data.StructLayout({"valid": 1, "end": 1, "sum": signed(config.sum_bits)})


class Lanes(wiring.Component):
    """Takes a beat and a pop in every cycle, and never stalls.

    `values` and `delta` are due at the beat's operands stage. `back` is given at the pop's product
    stage. `shift` moves `shift_in` into the last lane's transfer register, and the others down.
    """

    def __init__(self, config: LayersConfig, network: Network) -> None:
        self.config, self.network = config, network
        super().__init__(
            {
                "beat": In(beat_layout(config)),
                "pop": In(pop_layout(config)),
                "values": In(signed(config.value_bits)).array(config.lanes),
                "delta": In(signed(config.delta_bits)),
                "threshold": In(1),
                "total": Out(total_layout(config)),
                "back": Out(signed(config.back_bits - config.weight_fraction)),
                "shift": In(1),
                "shift_in": In(signed(config.weight_bits)),
                "shift_out": Out(signed(config.weight_bits)),
                "saturated": Out(range(config.lanes + 1)),
                "writing": Out(1),
                "busy": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config = self.config
        lanes = [
            Lane(config, row) for row in np.transpose(weight_rows(config, self.network)).tolist()
        ]
        summed = product_stage(config) + tree_depth(config.lanes)
        beats = delayed(m, self.beat, summed + 1, "beat")
        shifts = delayed(m, self.shift, config.broadcast_latency + 1, "shift")
        control = self._control(m, beats, shifts[-1])
        for index, lane in enumerate(lanes):
            m.submodules[f"lane_{index}"] = lane
            m.d.comb += [lane.control.eq(control), lane.value.eq(self.values[index])]
        for lane, above in pairwise(lanes):
            m.d.comb += [lane.next_back.eq(above.back), lane.next_transfer.eq(above.transfer)]
        m.d.comb += [
            lanes[-1].next_transfer.eq(delayed(m, self.shift_in, len(shifts) - 1, "incoming")[-1]),
            self.shift_out.eq(lanes[0].transfer),
            self.back.eq(lanes[0].back),
            self.saturated.eq(adder_tree(m, [lane.saturated for lane in lanes], "saturated")),
        ]

        row_sum = adder_tree(m, [lane.term for lane in lanes], "terms")
        total = Signal(signed(config.sum_bits), reset_less=True)
        m.d.sync += total.eq(Mux(beats[summed].first, 0, total) + row_sum)
        m.d.comb += [
            self.total.sum.eq(total),
            self.total.valid.eq(beats[-1].does.forward & beats[-1].last),
            self.total.end.eq(beats[-1].end),
        ]

        writes = [beat.does.update | beat.store for beat in beats]
        # The next sweep takes two cycles to start, so the last stages need not be waited for.
        m.d.comb += self.writing.eq(Cat(writes[: product_stage(config)]).any())
        m.d.comb += self.busy.eq(Cat(*writes, *shifts[1:]).any())
        return m

    def _control(self, m: Module, beats: list[data.View], shift: Signal) -> data.View:
        config = self.config
        operands, product = operands_stage(config), product_stage(config)
        choosing = beats[operands]
        control = Signal(control_layout(config))
        m.d.comb += [
            control.read_row.eq(beats[config.broadcast_latency].row),
            control.delta.eq(self.delta),
            control.forward.eq(beats[operands].does.forward),
            control.update.eq(beats[operands].does.update),
            control.clear.eq(register(m, choosing.does.backward & choosing.first, "clear")),
            control.threshold.eq(register(m, self.threshold, "threshold")),
            control.accumulate.eq(beats[product].does.backward),
            control.pop.eq(delayed(m, self.pop.valid, product, "pop")[-1]),
            control.capture.eq(beats[product].does.update),
            control.write.eq(
                register(m, beats[product].does.update | beats[product].store, "write")
            ),
            control.write_row.eq(beats[product + 1].row),
            control.shift.eq(shift),
        ]
        return control
