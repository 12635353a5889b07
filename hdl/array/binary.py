"""The parts that the control blocks for binary states share, and the actions that they take."""

import numpy as np
from amaranth.hdl import Array, Cat, Module, Mux, Signal, Value
from amaranth.lib import stream

from thresyn.hdl.array.beats import Mode
from thresyn.hdl.array.columns import ColumnPort
from thresyn.hdl.array.flipper import Flipper
from thresyn.hdl.array.judge import Judge
from thresyn.hdl.array.lanes import Lanes
from thresyn.hdl.array.machine import Machine
from thresyn.hdl.array.sweeper import Sweeper
from thresyn.hdl.lib.connections import alike
from thresyn.hdl.lib.pipeline import register
from thresyn.hdl.lib.ram import Ram
from thresyn.model.array.commands import PERCEPTRON, READ_COLUMN
from thresyn.model.array.config import ArrayConfig
from thresyn.model.array.interface import Contents
from thresyn.model.commands import WORD_BITS, pack_values


class BinaryMachine(Machine):
    def __init__(
        self,
        m: Module,
        config: ArrayConfig,
        contents: Contents | None,
        lanes: Lanes,
        command: stream.Interface,
        result: stream.Interface,
    ) -> None:
        super().__init__(m, config, contents, lanes, command, result)
        self.slot = Signal(range(config.patterns + 1), reset_less=True)
        self.margin = Signal(range(config.max_margin + 1), reset_less=True)
        """Or the Hebbian step: no rule has both."""
        self.sweep_mode = Signal(Mode)
        self.from_slot, self.visiting = Signal(), Signal()

        self.flipper, self.sweeper, self.judger = Flipper(config), Sweeper(config), Judge(config)
        self.port = ColumnPort(config)
        self.patterns = Ram(
            width=WORD_BITS, depth=config.patterns * config.slot_words, init=self._slots(contents)
        )
        for name in ("flipper", "sweeper", "judger", "port", "patterns"):
            m.submodules[name] = getattr(self, name)
        self._connect_parts()
        self._connect_beats()
        self._connect_patterns()

    def run(self, request: Value, done: Value) -> Value:
        """Ask a part for a job. Returns when it is done."""
        self.m.d.comb += request.eq(1)
        return done

    def move_to_probe(self) -> Value:
        self.m.d.comb += self.command.ready.eq(self.flipper.target.ready)
        return self.run(self.flipper.move, self.flipper.done)

    def move_to_pattern(self) -> Value:
        self.m.d.comb += self.from_slot.eq(1)
        return self.run(self.flipper.move, self.flipper.done)

    def judge(self) -> Value:
        return self.run(self.judger.start, self.judger.done)

    def sweep(self, mode: Mode) -> Value:
        self.m.d.sync += [self.sweep_mode.eq(mode), self.stale.eq(0)]
        return self.run(self.sweeper.start, self.sweeper.done)

    def goto_send_states(self) -> None:
        """The flipper's word then runs one ahead of the word that is sent."""
        self.m.d.comb += self.flipper.next_word.eq(1)
        self.steps.goto("SEND_STATES")

    def _slots(self, contents: Contents | None) -> list[int]:
        if contents is None or contents.patterns.dtype != bool:
            return []
        words = pack_values(contents.patterns, 1)
        return (
            np.pad(words, [(0, 0), (0, self.config.slot_words - words.shape[1])]).ravel().tolist()
        )

    def _connect_parts(self) -> None:
        lanes, flipper, sweeper, port = self.lanes, self.flipper, self.sweeper, self.port
        cells = self.cells
        self.m.d.comb += [
            lanes.states.eq(flipper.states),
            lanes.amount.eq(self.margin),
            lanes.learning.eq(self.running[PERCEPTRON]),
            self.judger.learning.eq(self.running[PERCEPTRON]),
            self.judger.margin.eq(self.margin),
            self.judger.judged.eq(lanes.judged),
            lanes.shift.eq(port.shift),
            lanes.shift_in.eq(cells.incoming),
            flipper.marks.eq(lanes.marks),
            flipper.last_neuron.eq(self.last),
            sweeper.last_column.eq(self.last),
            sweeper.idle.eq(lanes.idle),
            port.idle.eq(lanes.idle),
            *alike(port, cells, "move", "all_moved", "unsent"),
            *alike(cells, port, "read", "write", "want"),
        ]

    def _connect_beats(self) -> None:
        m, lanes, port, banks = self.m, self.lanes, self.port, self.config.columns
        flips, sweep, judging, beat = (
            self.flipper.beat,
            self.sweeper.beat,
            self.judger.beat,
            lanes.beat,
        )
        m.d.comb += [
            beat.valid.eq(flips.valid | sweep.valid | judging.valid | port.row),
            # Flags are zero in a source that has nothing to send.
            beat.payload.eq(sweep.payload.as_value() | judging.payload.as_value()),
            *(source.ready.eq(beat.ready) for source in (flips, sweep, judging)),
        ]
        with m.If(self.visiting):
            m.d.comb += [bank.column.eq(self.flipper.neuron) for bank in beat.payload.banks]
        with m.If(flips.valid):
            m.d.comb += beat.payload.banks.eq(flips.payload.banks)
        column = self.arguments(READ_COLUMN).column
        bank = column[: (banks - 1).bit_length()]
        m.d.comb += self.outgoing_cell.eq(Array(lanes.shift_out)[bank])
        with m.If(port.row):
            for index, asked in enumerate(beat.payload.banks):
                m.d.comb += [
                    asked.column.eq(column),
                    asked.active.eq((bank == index) & ~self.refused),
                ]

        with m.If(self.sweeper.sweeping):
            m.d.sync += lanes.mode.eq(self.sweep_mode)
        with m.Elif(port.read):
            m.d.sync += lanes.mode.eq(Mode.READ)
        with m.Elif(port.write):
            m.d.sync += lanes.mode.eq(Mode.WRITE)
        with m.Else():
            m.d.sync += lanes.mode.eq(Mode.FLIP)

    def _connect_patterns(self) -> None:
        m, ram, target = self.m, self.patterns, self.flipper.target
        address = Cat(self.flipper.word, self.slot)
        # The flipper steps to its next word as it becomes ready, and the RAM takes a cycle.
        fetched = register(m, target.ready, "fetched")
        m.d.comb += [
            ram.read_address.eq(address),
            ram.write_address.eq(address),
            ram.write_data.eq(self.command.payload),
            target.payload.eq(Mux(self.from_slot, ram.read_data, self.command.payload)),
            target.valid.eq(Mux(self.from_slot, fetched, self.command.valid)),
        ]
