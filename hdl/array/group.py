"""A group of lanes, with their thresholds, their waiting sums and their copy of the control."""

import numpy as np
from amaranth.hdl import Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from thresyn.hdl.array.beats import GROUP_LANES
from thresyn.hdl.array.lane import Accumulator, Synapse, synapse_control
from thresyn.hdl.pipeline import delayed, register
from thresyn.hdl.ram import Ram
from thresyn.model.array.config import ArrayConfig
from thresyn.model.array.interface import Codes

SUM_CONTROL = data.StructLayout({"advance": 1, "restart": 1})


def threshold_label(first_lane: int, bank: int) -> str:
    return f"thresholds of bank {bank} from lane {first_lane}"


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
                "marks": In(len(lanes)),
                "diagonals": In(len(lanes)).array(banks),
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
        # On a small part the copies cost more than the wires, so synthesis may merge them.
        keep = self.config.lanes > 2 * GROUP_LANES
        sums = register(m, self.sums, "sums_here", keep=keep)
        banks = [register(m, bank, "bank_here", keep=keep) for bank in self.banks]
        synapses = [self._bank(m, index, control) for index, control in enumerate(banks)]

        carries = Cat(bank.carry for bank in banks)
        accumulators = [Accumulator(self.config) for _ in self.lanes]
        for lane, accumulator in enumerate(accumulators):
            m.submodules[f"accumulator_{lane}"] = accumulator
            m.d.comb += [
                accumulator.advance.eq(sums.advance),
                accumulator.restart.eq(sums.restart),
                accumulator.carries.eq(
                    synapses[0][lane].negated if self.config.graded else carries
                ),
                *(
                    term.eq(bank[lane].term)
                    for term, bank in zip(accumulator.terms, synapses, strict=True)
                ),
            ]
        latest = [accumulator.sum for accumulator in accumulators]
        m.d.comb += self.negative.eq(Cat(sum[-1] for sum in latest))
        if self.config.graded:
            m.d.comb += [port.eq(sum) for port, sum in zip(self.latest, latest, strict=True)]
        in_ram = max(0, self.config.sums_in_ram - self.lanes.start)
        oldest = self._ring_in_ram(m, latest[:in_ram], sums.advance) if in_ram else []
        oldest += self._ring_in_registers(m, latest[in_ram:], sums.advance)
        m.d.comb += [each.earlier.eq(sum) for each, sum in zip(accumulators, oldest, strict=True)]
        return m

    def _bank(self, m: Module, bank: int, control: data.View) -> list[Synapse]:
        config, bits = self.config, self.config.threshold_bits
        m.submodules[f"thresholds_{bank}"] = ram = Ram(
            width=len(self.lanes) * bits,
            depth=config.bank_depth,
            single_port=config.single_port,
            label=threshold_label(self.lanes.start, bank),
            init=self._rows(bank),
        )
        stored = delayed(m, ram.read_data, config.read_latency - 1, "stored")[-1]
        synapses = [Synapse(config) for _ in self.lanes]
        chain = [*(synapse.weight for synapse in synapses), self.shift_in[bank]]
        for lane, synapse in enumerate(synapses):
            m.submodules[f"synapse_{bank}_{lane}"] = synapse
            m.d.comb += [
                synapse.control.eq(control.synapses),
                synapse.stored.eq(stored.word_select(lane, bits)),
                synapse.neighbour.eq(chain[lane + 1]),
                synapse.state.eq(self.states[lane]),
                synapse.marked.eq(self.marks[lane]),
                synapse.diagonal.eq(self.diagonals[bank][lane]),
            ]
        m.d.comb += [
            self.shift_out[bank].eq(chain[0]),
            ram.read_address.eq(control.read_address),
            ram.write_address.eq(control.write_address),
            ram.write.eq(control.write),
            ram.write_data.eq(Cat(synapse.learned for synapse in synapses)),
        ]
        return synapses

    def _rows(self, bank: int) -> list[int]:
        """The bank's contents at power-up: all the columns of fold 0, then of fold 1, and so on."""
        if self.weights is None:
            return []
        config, bits, (neurons, inputs) = (
            self.config,
            self.config.threshold_bits,
            self.weights.shape,
        )
        padded = np.zeros((config.folds * config.lanes, config.bank_columns * config.columns), int)
        padded[:neurons, :inputs] = self.weights % 2**bits
        ours = padded.reshape(config.folds, config.lanes, -1)[:, self.lanes, bank :: config.columns]
        rows = ours.transpose(0, 2, 1).reshape(config.bank_depth, -1).tolist()
        return [sum(code << lane * bits for lane, code in enumerate(row)) for row in rows]

    def _ring_in_registers(self, m: Module, sums: list[Value], advance: Value) -> list[Value]:
        """Each lane's sums come round in turn, so none needs a multiplexer."""
        for _ in range(self.config.folds - 1):
            waiting = [Signal.like(sum, name="waiting", reset_less=True) for sum in sums]
            with m.If(advance):
                m.d.sync += [late.eq(sum) for late, sum in zip(waiting, sums, strict=True)]
            sums = waiting
        return sums

    def _ring_in_ram(self, m: Module, sums: list[Value], advance: Value) -> list[Value]:
        bits, depth = self.config.sum_bits, self.config.folds - 1
        m.submodules.waiting = ram = Ram(width=bits * len(sums), depth=depth, block=True)
        place = Signal(range(depth), reset_less=True)
        m.d.sync += place.eq(ram.read_address)
        m.d.comb += [
            ram.read_address.eq(Mux(advance, Mux(place == depth - 1, 0, place + 1), place)),
            ram.write.eq(advance),
            ram.write_address.eq(place),
            ram.write_data.eq(Cat(sums)),
        ]
        return [ram.read_data.word_select(lane, bits) for lane in range(len(sums))]
