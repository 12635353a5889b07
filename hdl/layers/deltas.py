"""Works out each neuron's delta, and keeps it for the sweeps."""

from amaranth.hdl import Module, Mux, Signal, Value, signed
from amaranth.lib import data, wiring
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
    delta that the sweeper may use, if there has been `any_known` since `forget`. Once all the
    outputs are `answered`, learning is `needless` if their deltas are all zero.
    """

    def __init__(self, config: LayersConfig) -> None:
        self.config = config
        number = signed(config.delta_bits)
        super().__init__(
            {
                "coming": In(response_layout(config)),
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
                "answered": Out(1),
                "needless": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, response = self.config, self.response
        m.submodules.slopes = slopes = Ram(width=config.delta_bits, depth=config.neuron_slots)
        m.submodules.clip = clip = UpdateUnit(bits=config.delta_bits, change_bits=len(self.back))
        m.submodules.scaler = scaler = Scaler(config.formats.delta)

        pops = delayed(m, self.pop, RowStages(config).product + 1, "pop")
        asking, popping = pops[-3], pops[-config.read_latency]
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

        # These two start `read_latency` - 1 cycles before the scaler has the numbers.
        coming, any_delta = self.coming, Signal(name="any_delta")
        latency = config.read_latency - 1 + Scaler.LATENCY
        valid = coming.output | popping.valid & popping.wanted & any_delta
        valids = delayed(m, valid, latency, "valid")
        places = delayed(m, Mux(coming.output, coming.place, popping.place), latency, "place")
        self._keep(m, scaler.scaled, valids, places)

        last = delayed(m, response.output & response.end, Scaler.LATENCY, "last")[-1]
        now_any = any_delta | valids[-1] & scaler.scaled.any()
        m.d.sync += any_delta.eq(now_any)
        with m.If(last):
            m.d.sync += [self.answered.eq(1), self.needless.eq(~now_any)]
        with m.If(self.forget):
            m.d.sync += [x.eq(0) for x in (self.any_known, any_delta, self.answered, self.needless)]
        return m

    def _keep(self, m: Module, scaled: Value, valids: list[Value], places: list[Value]) -> None:
        """A delta is announced so early that the first row to use it reads it just after it is
        written. Where reading takes long, it also goes straight to the rows that are reading.
        """
        config, forwarding = self.config, self.config.read_latency > 1
        m.submodules.deltas = deltas = Ram(width=config.delta_bits, depth=config.neuron_slots)
        rows = delayed(m, self.row, config.read_latency, "row")
        m.d.comb += [
            deltas.write.eq(valids[-1]),
            deltas.write_address.eq(places[-1]),
            deltas.write_data.eq(scaled),
            deltas.read_address.eq(rows[0].place),
        ]

        def meets(row: data.View, when: int) -> Value:
            return register(m, valids[when] & (places[when] == row.place.as_value()), "meets")

        delta = Mux(rows[1].fetch, 0, deltas.read_data)
        if forwarding:
            delta = Mux(meets(rows[0], -1), register(m, scaled, "written"), delta)
            for row in rows[:-2]:
                delta = register(m, Mux(meets(row, -2), scaled, delta), "delta")
            delta = Mux(meets(rows[-2], -2), scaled, delta)
        m.d.comb += self.delta.eq(delta)

        announced = 0 if forwarding else -2
        with m.If(valids[announced]):
            m.d.sync += [self.known.eq(places[announced]), self.any_known.eq(1)]
