"""One lane: a memory of weights, and the arithmetic of all three sweeps."""

from collections.abc import Sequence

from amaranth.hdl import Module, Mux, Signal, Value, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from thresyn.hdl.layers.arithmetic import ThresholdSynapse, WeightUpdate, multiply
from thresyn.hdl.layers.rows import back_shape
from thresyn.hdl.layers.stages import RowStages
from thresyn.hdl.lib.pipeline import delayed, register
from thresyn.hdl.lib.ram import Ram
from thresyn.model.layers.config import LayersConfig
from thresyn.model.layers.tables import THRESHOLD_GAIN

CONTROL = data.StructLayout(
    {
        "forward": 1,
        "update": 1,
        "clear": 1,
        "accumulate": 1,
        "pop": 1,
        "capture": 1,
        "write": 1,
        "shift": 1,
        "threshold": 1,
    }
)
"""What all lanes are told, a cycle before they act on it."""


class Lane(wiring.Component):
    """One multiplier serves every sweep.

    Backward sums leave by way of the next lane down, and so do whole rows of weights, which
    also arrive that way. No wide multiplexer is needed for either. `RowStages` says when each port
    is due.
    """

    def __init__(self, config: LayersConfig, weights: Sequence[int]) -> None:
        self.config, self.weights = config, weights
        super().__init__(
            {
                "control": In(CONTROL),
                "read_address": In(range(config.weight_rows)),
                "write_address": In(range(config.weight_rows)),
                "delta": In(signed(config.delta_bits)),
                "value": In(signed(config.value_bits)),
                "term": Out(signed(config.term_bits)),
                "back": Out(back_shape(config)),
                "next_back": In(back_shape(config)),
                "transfer": Out(signed(config.weight_bits)),
                "next_transfer": In(signed(config.weight_bits)),
                "saturated": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, stages = self.config, RowStages(self.config)
        registers = config.multiplier_registers
        # Registered in each lane, because one driver for a thousand multiplexers is too slow.
        control = register(m, self.control, "told", keep=True)
        weights = delayed(m, self._weight(m, control), stages.product - stages.operands, "weight")

        left = register(m, Mux(control.update, self.value, weights[0]), "left")
        right = Mux(control.forward, self.value, self.delta)
        early_product = multiply(m, left, register(m, right, "right"), registers)
        self._backward(m, control, delayed(m, early_product, registers, "product")[-1])
        self._update(m, control, weights[-1], early_product)
        self._forward(m, control, weights[1], register(m, self.value, "value"), early_product)
        return m

    def _weight(self, m: Module, control: data.View) -> Value:
        config = self.config
        m.submodules.weights = ram = Ram(
            width=config.weight_bits,
            depth=config.weight_rows,
            single_port=config.single_port_weights,
            init=[weight % 2**config.weight_bits for weight in self.weights],
        )
        m.d.comb += [
            ram.read_address.eq(self.read_address),
            ram.write_address.eq(self.write_address),
            ram.write_data.eq(self.transfer),
            ram.write.eq(control.write),
        ]
        return delayed(m, ram.read_data.as_signed(), config.read_latency - 1, "read")[-1]

    def _forward(
        self, m: Module, control: data.View, weight: Value, value: Value, product: Value
    ) -> None:
        config, term = self.config, Signal.like(self.term, name="chosen")
        m.d.comb += term.eq(product)
        if config.threshold_synapses:
            m.submodules.synapse = synapse = ThresholdSynapse(config.formats)
            m.d.comb += [synapse.weight.eq(weight), synapse.value.eq(value)]
            smaller = delayed(m, synapse.term, config.multiplier_registers, "smaller")[-1]
            gain_shift = config.value_fraction + THRESHOLD_GAIN.bit_length() - 1
            with m.If(control.threshold):
                m.d.comb += term.eq(smaller.shift_left(gain_shift))
        m.d.comb += self.term.eq(delayed(m, term, config.multiplier_registers, "term")[-1])

    def _backward(self, m: Module, control: data.View, product: Value) -> None:
        fraction = self.config.weight_fraction
        total = Signal(signed(self.config.back_bits), reset_less=True)
        with m.If(control.accumulate):
            m.d.sync += total.eq(total + product)
        with m.If(control.pop):
            m.d.sync += total[fraction:].eq(self.next_back)
        with m.If(control.clear):
            # Starting from a half, dropping the fraction rounds to nearest.
            m.d.sync += total.eq(1 << fraction - 1)
        m.d.comb += self.back.eq(total[fraction:])

    def _update(self, m: Module, control: data.View, weight: Value, product: Value) -> None:
        update = WeightUpdate(self.config.formats, lead=self.config.multiplier_registers)
        m.submodules.update = update
        transfer = Signal.like(self.transfer, reset_less=True)
        with m.If(control.capture | control.shift):
            m.d.sync += transfer.eq(Mux(control.shift, self.next_transfer, update.updated))
        m.d.comb += [
            update.weight.eq(weight),
            update.product.eq(product),
            self.transfer.eq(transfer),
            self.saturated.eq(register(m, control.capture & update.saturated, "clipped")),
        ]
