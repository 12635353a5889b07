"""Works out each neuron's delta, and keeps it for the sweeps."""

from amaranth.hdl import Module, Mux, Value, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from thresyn.hdl.layers.arithmetic import Scaler
from thresyn.hdl.layers.neurons import response_layout
from thresyn.hdl.layers.rows import back_shape, place_layout, pop_layout, row_layout
from thresyn.hdl.layers.stages import RowStages
from thresyn.hdl.lib.pipeline import delayed, register
from thresyn.hdl.lib.ram import Ram
from thresyn.hdl.lib.update import UpdateUnit
from thresyn.model.layers.config import LayersConfig


class Deltas(wiring.Component):
    """An output's delta is its error times the rate. A hidden neuron's is its backward sum times
    its slope. The two never come together, so one multiplier serves both.

    Gives each row's `delta` after `read_latency`, or zero for a fetch. `known` is the latest
    delta that the sweeper may use, if there has been `any_known` since `forget`.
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
                "back": In(back_shape(config)),
                "row": In(row_layout(config)),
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
        m.submodules.clip = clip = UpdateUnit(bits=config.delta_bits, change_bits=len(self.back))
        m.submodules.scaler = scaler = Scaler(
            config.formats.delta, registers=config.multiplier_registers
        )

        *_, asking, _, popped = delayed(m, self.pop, RowStages(config).product + 1, "pop")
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
        self._keep(m, scaler, valid, Mux(response.output, response.place, popped.place))
        return m

    def _keep(self, m: Module, scaler: Scaler, valid: Value, place: Value) -> None:
        config = self.config
        m.submodules.deltas = deltas = Ram(width=config.delta_bits, depth=config.neuron_slots)
        valids = delayed(m, valid, scaler.latency, "valid")
        places = delayed(m, place, scaler.latency, "place")
        reading, read = delayed(m, self.row, 1, "row")
        delta = Mux(read.fetch, 0, deltas.read_data)
        m.d.comb += [
            deltas.write.eq(valids[-1]),
            deltas.write_address.eq(places[-1]),
            deltas.write_data.eq(scaler.scaled),
            deltas.read_address.eq(reading.place),
            self.delta.eq(delayed(m, delta, config.read_latency - 1, "delta")[-1]),
        ]
        # Announced so early that the first row to use a delta reads it just after it is written.
        announced = scaler.latency - 1
        with m.If(valids[announced]):
            m.d.sync += [self.known.eq(places[announced]), self.any_known.eq(1)]
        with m.If(self.forget):
            m.d.sync += self.any_known.eq(0)
