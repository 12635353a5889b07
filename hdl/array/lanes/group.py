"""A group of lanes, with their thresholds, their waiting sums and their copy of the control."""

from amaranth.hdl import Cat, Module, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from thresyn.hdl.array.lanes.sums import SUM_CONTROL, accumulate
from thresyn.hdl.array.lanes.synapse import Synapse, synapse_control
from thresyn.hdl.array.lanes.thresholds import add_thresholds, keeps_copies
from thresyn.hdl.lib.connections import joined
from thresyn.hdl.lib.pipeline import register
from thresyn.model.array.config import ArrayConfig
from thresyn.model.array.interface import Codes


def bank_control(config: ArrayConfig) -> data.StructLayout:
    address = range(config.bank_depth)
    return data.StructLayout(
        {
            "read_address": address,
            "write_address": address,
            "write": 1,
            "carry": 1,
            "synapses": synapse_control(config),
        }
    )


class LaneGroup(wiring.Component):
    """`banks` and `sums` are taken a cycle early and registered here, because one driver for
    hundreds of lanes would set the clock. The other inputs have one bit a lane.

    Weights shift towards lane 0: in at `shift_in`, and out at `shift_out`.
    """

    def __init__(self, config: ArrayConfig, lanes: range, weights: Codes | None) -> None:
        self.config, self.lanes, self.weights = config, lanes, weights
        weight, banks = signed(config.threshold_bits), config.columns
        super().__init__(
            {
                "banks": In(bank_control(config)).array(banks),
                "sums": In(SUM_CONTROL),
                "states": In(len(lanes)),
                "errors": In(len(lanes)),
                "diagonals": In(len(lanes)).array(banks),
                "skipped": In(len(lanes)).array(banks),
                "shift_in": In(weight).array(banks),
                "shift_out": Out(weight).array(banks),
                "negative": Out(len(lanes)),
                **(
                    {"latest": Out(signed(config.sum_bits)).array(len(lanes))}
                    if config.graded
                    else {}
                ),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, keep = self.config, keeps_copies(self.config)
        sums = register(m, self.sums, "sums_here", keep=keep)
        banks = [register(m, bank, "bank_here", keep=keep) for bank in self.banks]
        synapses = [self._bank(m, index, control) for index, control in enumerate(banks)]

        carries = Cat(bank.carry for bank in banks)
        addends = [
            ([synapse.term for synapse in lane], lane[0].negated if config.graded else carries)
            for lane in zip(*synapses, strict=True)
        ]
        latest = accumulate(m, config, self.lanes, sums, addends)
        m.d.comb += self.negative.eq(Cat(sum[-1] for sum in latest))
        if config.graded:
            m.d.comb += joined(self.latest, latest)
        return m

    def _bank(self, m: Module, bank: int, control: data.View) -> list[Synapse]:
        ram, stored = add_thresholds(m, self.config, self.lanes, bank, self.weights)
        synapses = [Synapse(self.config) for _ in self.lanes]
        chain = [*(synapse.weight for synapse in synapses), self.shift_in[bank]]
        for lane, synapse in enumerate(synapses):
            m.submodules[f"synapse_{bank}_{lane}"] = synapse
            m.d.comb += [
                synapse.control.eq(control.synapses),
                synapse.stored.eq(stored[lane]),
                synapse.neighbour.eq(chain[lane + 1]),
                synapse.state.eq(self.states[lane]),
                synapse.erring.eq(self.errors[lane]),
                synapse.diagonal.eq(self.diagonals[bank][lane]),
            ]
            if self.config.max_spacing > 1:
                m.d.comb += synapse.skipped.eq(self.skipped[bank][lane])
        m.d.comb += [
            self.shift_out[bank].eq(chain[0]),
            ram.read_address.eq(control.read_address),
            ram.write_address.eq(control.write_address),
            ram.write.eq(control.write),
            ram.write_data.eq(Cat(synapse.learned for synapse in synapses)),
        ]
        return synapses
