"""The store of levels, and the beats that carry them to the lanes."""

from collections.abc import Sequence

from amaranth.hdl import Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from thresyn.hdl.array.lanes.beats import SHIFT_LATENCY, Mode, Stages, lane_request
from thresyn.hdl.array.units.arithmetic import hebb_change
from thresyn.hdl.array.units.jobs import Reading, index_shape, job_layout
from thresyn.hdl.array.units.packer import packer_port
from thresyn.hdl.lib.pipeline import delayed, register
from thresyn.hdl.lib.ram import Ram
from thresyn.hdl.lib.states import StateMachine
from thresyn.model.array.config import WORKING_SLOTS, ArrayConfig

LEVEL_LATENCY = SHIFT_LATENCY
"""Cycles from an index to its `level`: the RAM and a register. The packer expects the same."""


class Scanner(wiring.Component):
    """Hold `start` and `asked` until `done`. `job` then stays as it is until the next.

    It sends at most a beat every `beat_cycles`, which is as fast as the lanes take them, so
    nothing in its pipeline ever stalls. The readout borrows the RAM through `look` and `put`.
    """

    def __init__(self, config: ArrayConfig, init: Sequence[int]) -> None:
        self.config, self.init = config, init
        level, index = signed(config.threshold_bits), index_shape(config)
        super().__init__(
            {
                "start": In(1),
                "asked": In(job_layout(config)),
                "job": Out(job_layout(config)),
                "begun": Out(1),
                "done": Out(1),
                "literal": In(1),
                "rate": In(config.threshold_bits + 1),
                "lanes": Out(lane_request(config)),
                "idle": In(1),
                "level": Out(level),
                "packer": Out(packer_port(config)),
                # From the readout.
                "look": In(index),
                "put": In(1),
                "put_index": In(index),
                "put_level": In(level),
                "read_out": In(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        job, packer, cycles = self.job, self.packer, Stages(self.config).beat_cycles
        index, column = Signal.like(job.first), Signal.like(job.first, name="column")
        phase, tick, last_sent = Signal(range(cycles)), Signal(), Signal(name="last_sent")
        moving, beating = job.receive | job.send, Signal(reset_less=True, name="beating")
        with m.If(tick & beating | (phase != 0)):
            m.d.sync += phase.eq(Mux(phase == cycles - 1, 0, phase + 1))
        moved = packer.all_moved & ~packer.unsent
        m.d.sync += self.lanes.claim.eq(self.start | self.lanes.claim & ~self.idle)
        m.d.comb += self.lanes.mode.eq(job.mode)

        with StateMachine(m, platform) as fsm:
            # Only adding may overlap: the lanes' mode must not change under beats in flight.
            with (
                fsm.state("IDLE"),
                m.If(self.start & (self.idle | (self.asked.mode == Mode.LEVEL))),
            ):
                m.d.sync += job.eq(self.asked)
                fsm.goto("BEGIN")
            with fsm.state("BEGIN"):
                m.d.comb += self.begun.eq(1)
                m.d.sync += [index.eq(job.first), column.eq(job.first), last_sent.eq(0)]
                m.d.sync += [beating.eq(job.active | ~moving), phase.eq(job.restart)]
                fsm.branch(moving, "MOVE", "SCAN")
            with fsm.state("MOVE"):
                m.d.comb += [packer.read.eq(job.send), packer.write.eq(job.receive)]
                m.d.comb += packer.outgoing.eq(self.level)
                m.d.comb += [packer.want.eq(phase == 0), tick.eq(packer.move)]
                with m.If(moved & beating):
                    fsm.goto("SENDING")
                with m.Elif(moved):
                    fsm.goto("DRAIN")
            with fsm.state("SCAN"):
                m.d.comb += tick.eq(phase == 0)
                with m.If(tick & (index == job.last)):
                    fsm.goto("SENDING")
            with fsm.state("SENDING"), m.If(last_sent & ~self.lanes.beat.valid):
                with m.If(job.reading != Reading.NONE):
                    fsm.goto("READ_OUT")
                with m.Elif(job.mode == Mode.LEVEL):
                    fsm.goto("DONE")
                with m.Else():
                    fsm.goto("DRAIN")
            with fsm.state("READ_OUT"), m.If(self.read_out):
                fsm.goto("DONE")
            with fsm.state("DRAIN"), m.If(self.idle):
                fsm.goto("DONE")
            with fsm.state("DONE"):
                m.d.comb += self.done.eq(1)
                fsm.goto("IDLE")

        with m.If(tick):
            m.d.sync += index.eq(index + 1)
        # The one code below -max_code has no negative, so it is taken as -max_code.
        lowest = packer.incoming == -self.config.max_code - 1
        received = (packer.incoming | lowest)[: len(self.level)]
        arrived = self._send(m, tick, column, beating, received, job.known_only & lowest)
        with m.If(arrived):
            m.d.sync += [column.eq(column + 1), last_sent.eq(column == job.last)]
        self._store(m, index, column, arrived, received)
        return m

    def _send(
        self, m: Module, tick: Value, column: Value, beating: Value, received: Value, unknown: Value
    ) -> Value:
        """Turn each level into a beat. Returns when one has arrived for `column`."""
        job, own = self.job, Signal.like(self.level, reset_less=True, name="own")
        change, latency = hebb_change(m, own, self.level, self.literal, self.rate)
        early = delayed(m, tick, LEVEL_LATENCY, "tick")[-1]
        late = delayed(m, early & job.hebb, latency, "late")[-1]
        arrived = Mux(job.hebb, late, early)

        level = Mux(job.hebb, change, Mux(job.invert, -self.level, self.level))
        level = Mux(job.receive, received, level)
        silent = job.silent | unknown | job.hebb & (column == job.neuron)
        beat = Signal.like(self.lanes.beat.payload, reset_less=True)
        m.d.comb += self.lanes.beat.payload.eq(beat)
        with m.If(self.lanes.beat.ready):
            m.d.sync += self.lanes.beat.valid.eq(0)
        with m.If(self.begun):
            m.d.sync += [beat.banks[0].active.eq(0), beat.graded.peek.eq(0)]
            m.d.sync += [beat.graded.search.eq(0), beat.restart.eq(1)]
            m.d.sync += self.lanes.beat.valid.eq(job.restart)
        with m.Elif(arrived & beating):
            self._fill(m, beat, Mux(silent, 0, level), column)
            m.d.sync += beat.banks[0].active.eq(job.active & ~unknown)
            m.d.sync += self.lanes.beat.valid.eq(1)
            with m.If(job.own):
                m.d.sync += own.eq(self.level)
        return arrived

    def _fill(self, m: Module, beat: data.View, level: Value, column: Value) -> None:
        job = self.job
        m.d.sync += [
            beat.banks[0].column.eq(column),
            beat.restart.eq(0),
            beat.graded.aimed.eq(1),
            beat.graded.neuron.eq(Mux(job.each_neuron, column, job.neuron)),
            beat.graded.level.eq(level),
            beat.graded.absolute.eq(job.absolute),
            beat.graded.negate.eq(job.negate),
            beat.graded.peek.eq((job.reading == Reading.ACTIVATE) | (job.reading == Reading.ROW)),
            beat.graded.search.eq((job.reading == Reading.NEAREST) & (column == job.last)),
        ]

    def _store(
        self, m: Module, index: Value, column: Value, arrived: Value, received: Value
    ) -> None:
        config, job, bits = self.config, self.job, self.config.threshold_bits
        depth = (WORKING_SLOTS + config.patterns) * config.slot_levels
        m.submodules.levels = ram = Ram(width=bits, depth=depth, init=self.init)
        within, other = (config.slot_levels - 1).bit_length(), ~job.slot[0]
        m.d.comb += [
            ram.read_address.eq(Cat(Mux(job.each_neuron, self.look, index)[:within], job.slot)),
            self.level.eq(register(m, ram.read_data, "level")),
            ram.write.eq(self.put | arrived & (job.receive | job.copy)),
            ram.write_address.eq(
                Cat(
                    Mux(self.put, self.put_index, column)[:within],
                    Mux(job.receive, job.slot, other),
                )
            ),
            ram.write_data.eq(
                Mux(job.receive, received, Mux(job.copy, self.level, self.put_level))
            ),
        ]
