"""The lanes of a build that holds only prototypes.

One prototype changes at a time, so all lanes share one update unit. That halves a lane's logic.
"""

from amaranth.hdl import Module, Mux, Signal, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from thresyn.hdl.array.lanes.beats import Mode, Stages
from thresyn.hdl.array.lanes.rows import RowPipeline, in_mode, lanes_ports
from thresyn.hdl.array.lanes.searcher import add_searcher, findings
from thresyn.hdl.array.lanes.sums import SUM_CONTROL, accumulate
from thresyn.hdl.array.lanes.synapse import synapse_term
from thresyn.hdl.array.lanes.thresholds import add_thresholds, groups_of, keeps_copies
from thresyn.hdl.lib.connections import joined
from thresyn.hdl.lib.picker import PICK_LEAD, pick
from thresyn.hdl.lib.pipeline import register
from thresyn.hdl.lib.update import UpdateUnit
from thresyn.model.array.config import ArrayConfig
from thresyn.model.array.interface import Codes


def group_control(config: ArrayConfig) -> data.StructLayout:
    address, weight = range(config.bank_depth), signed(config.threshold_bits)
    return data.StructLayout(
        {
            "read_address": address,
            "blank": 1,
            "synapses": data.StructLayout({"level": weight, "absolute": 1, "negate": 1}),
            "sums": SUM_CONTROL,
            "write_address": address,
            "updated": weight,
        }
    )


class PrototypeGroup(wiring.Component):
    """`control`, and the lanes to `write`, are taken a cycle early and registered here."""

    def __init__(self, config: ArrayConfig, lanes: range, weights: Codes | None) -> None:
        self.config, self.lanes, self.initial = config, lanes, weights
        super().__init__(
            {
                "control": In(group_control(config)),
                "write": In(len(lanes)),
                "weights": Out(signed(config.threshold_bits)).array(len(lanes)),
                "latest": Out(signed(config.sum_bits)).array(len(lanes)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        control = register(m, self.control, "control_here", keep=keeps_copies(self.config))
        ram, stored = add_thresholds(m, self.config, self.lanes, 0, self.initial)
        weights = [register(m, Mux(control.blank, 0, weight), "weight") for weight in stored]
        terms = [synapse_term(m, weight, control.synapses) for weight in weights]
        addends = [([term], register(m, negated, "negated")) for term, negated in terms]
        latest = accumulate(m, self.config, self.lanes, control.sums, addends)
        m.d.comb += [
            ram.read_address.eq(control.read_address),
            ram.write_address.eq(control.write_address),
            ram.write.eq(register(m, self.write, "write_here")),
            ram.write_data.eq(control.updated.replicate(len(self.lanes))),
            *joined(self.weights, weights),
            *joined(self.latest, latest),
        ]
        return m


class PrototypeLanes(wiring.Component):
    """Takes the modes LEVEL, NUDGE and ERASE."""

    def __init__(self, config: ArrayConfig, weights: Codes | None) -> None:
        self.config, self.weights, self.at = config, weights, Stages(config)
        super().__init__({**lanes_ports(config), "findings": Out(findings(config))})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, at = self.config, self.at
        m.submodules.rows = pipeline = RowPipeline(config, max(at.sum, self.at.picked + 2))
        wiring.connect(m, wiring.flipped(self.beat), pipeline.beat)
        m.d.comb += [pipeline.size.eq(self.size), self.idle.eq(pipeline.idle)]
        rows = pipeline.rows
        control, adding = Signal(group_control(config)), rows[at.addend - 1]
        m.d.comb += [
            control.read_address.eq(rows[at.address - 1].banks[0].address),
            control.blank.eq(~rows[at.stored - 1].banks[0].active),
            control.synapses.level.eq(rows[at.learned - 1].graded.level),
            control.synapses.absolute.eq(rows[at.total - 1].graded.absolute),
            control.synapses.negate.eq(rows[at.total - 1].graded.negate),
            control.sums.restart.eq(adding.restart),
        ]
        level = in_mode(m, self.mode, Mode.LEVEL)
        m.d.comb += control.sums.advance.eq(register(m, rows[at.addend - 2].valid & level, "add"))

        groups = [PrototypeGroup(config, lanes, self.weights) for lanes in groups_of(config)]
        for group in groups:
            m.submodules[f"lanes_{group.lanes.start}"] = group
            m.d.comb += group.control.eq(control)
        add_searcher(m, self, rows, [sum for group in groups for sum in group.latest])
        self._update(m, rows, groups, control)
        return m

    def _update(
        self, m: Module, rows: list[data.View], groups: list[PrototypeGroup], control: data.View
    ) -> None:
        """Pick the weight of the beat's neuron, change it, and write it back to its lane alone."""
        bits, row = self.config.threshold_bits, rows[self.at.picked]
        weights = [weight for group in groups for weight in group.weights]
        weight = pick(m, weights, rows[self.at.weight - PICK_LEAD].banks[0].own_lane)
        m.submodules.update = update = UpdateUnit(bits=bits, change_bits=bits)
        updated = register(m, Mux(in_mode(m, self.mode, Mode.ERASE), 0, update.updated), "updated")
        m.d.comb += [
            update.weight.eq(weight),
            update.change.eq(row.graded.level),
            control.updated.eq(updated),
            control.write_address.eq(rows[self.at.picked + 1].banks[0].address),
        ]

        lane, low = row.banks[0].own_lane, (len(groups[0].lanes) - 1).bit_length()
        writing = row.banks[0].active & in_mode(m, self.mode, Mode.NUDGE, Mode.ERASE)
        within = register(m, 1 << lane[:low], "within")
        for number, group in enumerate(groups):
            here = register(m, writing & (lane[low:] == number), "here")
            m.d.comb += group.write.eq(Mux(here, within, 0))
