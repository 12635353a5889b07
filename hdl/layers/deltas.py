"""Works out each neuron's delta, and keeps it for the sweeps."""

from amaranth.hdl import Module, Mux, Signal, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from thresyn.hdl.layers.arithmetic import Scaler
from thresyn.hdl.layers.beats import beat_layout, place_layout, pop_layout
from thresyn.hdl.layers.lanes import operands_stage, product_stage
from thresyn.hdl.layers.neurons import response_layout
from thresyn.hdl.pipeline import delayed, register
from thresyn.hdl.ram import Ram
from thresyn.hdl.update import UpdateUnit
from thresyn.model.layers.config import LayersConfig


class Deltas(wiring.Component):
    """An output's delta is its error times the rate. A hidden neuron's is its backward sum times
    its slope. The two never come together, so one multiplier serves both.

    Gives each beat's `delta` at its operands stage, or zero while `blank`.
    """

    def __init__(self, config: LayersConfig) -> None:
        self.config = config
        number = signed(config.delta_bits)
        super().__init__(
            {
                "response": In(response_layout(config)),
                "gradient": In(number),
                "rate": In(number),
                "pop": In(pop_layout(config)),
                "back": In(signed(config.back_bits - config.weight_fraction)),
                "beat": In(beat_layout(config)),
                "blank": In(1),
                "delta": Out(number),
                "forget": In(1),
                "known": Out(place_layout(config)),
                "any_known": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, response = self.config, self.response
        m.submodules.slopes = slopes = Ram(width=config.delta_bits, depth=config.neuron_slots)
        m.submodules.deltas = deltas = Ram(width=config.delta_bits, depth=config.neuron_slots)
        m.submodules.scaler = scaler = Scaler(config.formats.delta)
        m.submodules.clip = clip = UpdateUnit(bits=config.delta_bits, change_bits=len(self.back))

        *_, asking, _, popped = delayed(m, self.pop, product_stage(config) + 1, "pop")
        m.d.comb += [
            slopes.write_address.eq(response.place),
            slopes.write_data.eq(self.gradient),
            slopes.write.eq(response.hidden),
            slopes.read_address.eq(asking.place),
            clip.change.eq(self.back),
        ]
        back, slope = register(m, clip.updated, "clipped"), register(m, slopes.read_data, "slope")
        signed_rate = Mux(response.target, self.rate, register(m, -self.rate, "negative_rate"))
        m.d.comb += [
            scaler.number.eq(Mux(response.output, self.gradient, back)),
            scaler.factor.eq(Mux(response.output, signed_rate, slope)),
        ]

        valid = response.output | popped.valid & popped.wanted
        place = Mux(response.output, response.place, popped.place)
        m.d.comb += [
            deltas.write.eq(delayed(m, valid, Scaler.LATENCY, "valid")[-1]),
            deltas.write_address.eq(delayed(m, place, Scaler.LATENCY, "place")[-1]),
            deltas.write_data.eq(scaler.scaled),
            deltas.read_address.eq(self.beat.place),
        ]
        with m.If(deltas.write):
            m.d.sync += [self.known.eq(deltas.write_address), self.any_known.eq(1)]
        with m.If(self.forget):
            m.d.sync += self.any_known.eq(0)
        delta = Signal.like(self.delta)
        m.d.comb += delta.eq(Mux(self.blank, 0, deltas.read_data))
        m.d.comb += self.delta.eq(delayed(m, delta, operands_stage(config) - 1, "delta")[-1])
        return m
