"""One lane: a memory of weights, and one multiplier that serves all three sweeps."""

from collections.abc import Sequence

from amaranth.hdl import Module, Mux, Signal, Value, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from thresyn.hdl.layers.arithmetic import ThresholdSynapse, WeightUpdate
from thresyn.hdl.pipeline import delayed, register
from thresyn.hdl.ram import Ram
from thresyn.model.layers.config import LayersConfig
from thresyn.model.layers.tables import THRESHOLD_GAIN


def control_layout(config: LayersConfig) -> data.StructLayout:
    """What all lanes are told, each field at the stage that uses it."""
    row = range(config.weight_rows)
    return data.StructLayout(
        {
            "read_row": row,
            # Operands: `read_latency` cycles later.
            "delta": signed(config.delta_bits),
            "forward": 1,
            "update": 1,
            # Multiply: one more.
            "clear": 1,
            # Product: one more.
            "threshold": 1,
            "accumulate": 1,
            "pop": 1,
            "capture": 1,
            # Write: one more.
            "write": 1,
            "write_row": row,
            # Only while no beat is under way.
            "shift": 1,
        }
    )


class Lane(wiring.Component):
    """`value` is due at the operands stage, and `term` is given at the product stage.

    Backward sums leave by way of the next lane down, and so do whole rows of weights, which
    also arrive that way. No wide multiplexer is needed for either.
    """

    def __init__(self, config: LayersConfig, weights: Sequence[int]) -> None:
        self.config, self.weights = config, weights
        back = signed(config.back_bits - config.weight_fraction)
        super().__init__(
            {
                "control": In(control_layout(config)),
                "value": In(signed(config.value_bits)),
                "term": Out(signed(config.term_bits)),
                "back": Out(back),
                "next_back": In(back),
                "transfer": Out(signed(config.weight_bits)),
                "next_transfer": In(signed(config.weight_bits)),
                "saturated": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, control = self.config, self.control
        m.submodules.weights = ram = Ram(
            width=config.weight_bits,
            depth=config.weight_rows,
            init=[weight % 2**config.weight_bits for weight in self.weights],
        )
        transfer = Signal.like(self.transfer, reset_less=True)
        m.d.comb += [
            ram.read_address.eq(control.read_row),
            ram.write_address.eq(control.write_row),
            ram.write_data.eq(transfer),
            ram.write.eq(control.write),
            self.transfer.eq(transfer),
        ]
        *_, weight, weight_at_multiply, weight_at_product = delayed(
            m, ram.read_data.as_signed(), config.read_latency + 1, "weight"
        )

        left = register(m, Mux(control.update, self.value, weight), "left")
        right = register(m, Mux(control.forward, self.value, control.delta), "right")
        product = register(m, left * right, "product")
        self._forward(m, product, weight_at_multiply)
        self._backward(m, product)

        m.submodules.update = update = WeightUpdate(config.formats)
        m.d.comb += [update.weight.eq(weight_at_product), update.product.eq(product)]
        with m.If(control.capture | control.shift):
            m.d.sync += transfer.eq(Mux(control.shift, self.next_transfer, update.updated))
        m.d.comb += self.saturated.eq(register(m, control.capture & update.saturated, "clipped"))
        return m

    def _forward(self, m: Module, product: Value, weight: Value) -> None:
        m.d.comb += self.term.eq(product)
        if self.config.threshold_synapses:
            m.submodules.synapse = synapse = ThresholdSynapse(self.config.formats)
            m.d.comb += [synapse.weight.eq(weight), synapse.value.eq(register(m, self.value, "v"))]
            gain_shift = self.config.value_fraction + THRESHOLD_GAIN.bit_length() - 1
            with m.If(self.control.threshold):
                m.d.comb += self.term.eq(synapse.term.shift_left(gain_shift))

    def _backward(self, m: Module, product: Value) -> None:
        fraction = self.config.weight_fraction
        total = Signal(signed(self.config.back_bits), reset_less=True)
        with m.If(self.control.accumulate):
            m.d.sync += total.eq(total + product)
        with m.If(self.control.pop):
            m.d.sync += total[fraction:].eq(self.next_back)
        with m.If(self.control.clear):
            # Starting from a half, dropping the fraction rounds to nearest.
            m.d.sync += total.eq(1 << fraction - 1)
        m.d.comb += self.back.eq(total[fraction:])
