"""Turns one sweep of one layer into rows for the lanes."""

from amaranth.hdl import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from thresyn.hdl.layers.rows import SWEEP, place_layout, pop_layout, row_layout, size_shape
from thresyn.hdl.layers.stages import RowStages
from thresyn.hdl.layers.walk import Walk
from thresyn.hdl.lib.connections import joined
from thresyn.hdl.lib.pipeline import delayed, register
from thresyn.model.layers.config import LayersConfig


class Popper(wiring.Component):
    """After `start`, pops the backward sums of lanes 0 to `last_lane`, one a cycle."""

    def __init__(self, config: LayersConfig) -> None:
        self.config = config
        super().__init__(
            {
                "start": In(1),
                "first_fold": In(1),
                "layer": In(range(config.layers)),
                "last_lane": In(range(config.lanes)),
                "pop": Out(pop_layout(config)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        pop, left = self.pop, Signal(range(self.config.lanes), reset_less=True, name="left")
        with m.If(pop.valid):
            m.d.sync += [
                pop.valid.eq(left != 0),
                pop.wanted.eq(1),
                pop.place.neuron.eq(pop.place.neuron + pop.wanted),
                left.eq(left - 1),
            ]
        with m.Else():
            m.d.sync += [pop.valid.eq(self.start), left.eq(self.last_lane)]
            m.d.sync += pop.place.layer.eq(self.layer)
            with m.If(self.first_fold):
                m.d.sync += [pop.wanted.eq(0), pop.place.neuron.eq(0)]
        return m


class RowSweeper(wiring.Component):
    """While `idle`, takes a `request` for a sweep of `layer`, or one to `fetch` or `store` the row
    at `address`.

    Backward sweeps finish one fold at a time, and the others one neuron at a time. Those that use
    deltas follow them as closely as they can: `known` is the latest delta, if `any_known`.
    `cancel` ends them.
    """

    def __init__(self, config: LayersConfig) -> None:
        self.config = config
        super().__init__(
            {
                "request": In(SWEEP),
                "layer": In(range(config.layers)),
                "sizes": In(size_shape(config)).array(config.layers + 1),
                "known": In(place_layout(config)),
                "any_known": In(1),
                "cancel": In(1),
                "fetch": In(1),
                "store": In(1),
                "address": In(range(config.weight_rows)),
                "idle": Out(1),
                "row": Out(row_layout(config)),
                "pop": Out(pop_layout(config)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config = self.config
        m.submodules.popper = popper = Popper(config)
        m.submodules.walk = walk = Walk(config)
        does, place = Signal(SWEEP, name="place"), walk.place
        end = walk.last_fold & walk.last_neuron
        delta_known = self.any_known & (_turn(place) <= _turn(self.known))
        learning = does.update | does.backward & ~popper.pop.valid
        unwritten, port_taken = self._hazards(m)
        go = does.forward & ~unwritten | learning & delta_known & ~port_taken
        with m.If(self.idle):
            m.d.sync += does.eq(self.request)
        with m.Elif(go & end | self.cancel):
            m.d.sync += does.eq(0)

        m.d.sync += [
            self.row.does.eq(Mux(go, does, 0)),
            self.row.fetch.eq(self.fetch),
            self.row.store.eq(self.store),
            self.row.address.eq(Mux(self.idle, self.address, walk.address)),
            self.row.fold.eq(walk.fold),
            self.row.place.eq(place),
            self.row.first.eq(Mux(does.backward, place.neuron == 0, walk.fold == 0)),
            self.row.last.eq(walk.last_fold),
            self.row.end.eq(end),
        ]
        m.d.comb += [
            self.idle.eq(does.as_value() == 0),
            walk.start.eq(self.idle),
            walk.layer.eq(self.layer),
            *joined(walk.sizes, self.sizes),
            walk.by_fold.eq(does.backward),
            walk.step.eq(go),
            popper.start.eq(go & does.backward & walk.last_neuron),
            popper.first_fold.eq(does.backward & (walk.fold == 0)),
            popper.layer.eq(place.layer - 1),
            popper.last_lane.eq(walk.last_lane),
            self.pop.eq(register(m, popper.pop, "popping")),
        ]
        return m

    def _hazards(self, m: Module) -> tuple[Value, Value]:
        """Whether a forward row must wait for updates, and whether any row would meet a write.

        A forward sweep takes its rows in the order of the update before it, so only the first need
        have been written. A single port cannot read while it writes.
        """
        row, stages = self.row, RowStages(self.config)
        in_flight = stages.write - stages.read - 2
        if self.config.single_port_weights:
            updates = delayed(m, row.does.update, in_flight, "updating")
            return register(m, Cat(updates).any(), "unwritten"), register(m, updates[-1], "taken")
        opens = row.does.update & row.first & (row.place.neuron == 0)
        return register(m, Cat(delayed(m, opens, in_flight, "opens")).any(), "unwritten"), Const(0)


def _turn(place: data.View) -> Value:
    """Rises in the order in which deltas become known: last layer first."""
    return Cat(place.neuron, ~place.layer)
