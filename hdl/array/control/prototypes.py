"""The control block for prototypes."""

from typing import Any

from amaranth.hdl import Module, Mux, Signal
from amaranth.lib.wiring import Out

from thresyn.hdl.array.control.scans import Scans
from thresyn.hdl.array.control.status import COUNTER_PORT
from thresyn.hdl.array.lanes.beats import Mode
from thresyn.hdl.array.units.jobs import Reading
from thresyn.hdl.array.units.levels import levels_port
from thresyn.hdl.lib.control import ControlBlock, at_most
from thresyn.hdl.lib.pipeline import register
from thresyn.hdl.lib.ram import Ram
from thresyn.hdl.lib.states import StateMachine
from thresyn.hdl.lib.streams import pack
from thresyn.model.array import commands as c
from thresyn.model.array.config import LABEL_BITS, ArrayConfig
from thresyn.model.array.interface import Contents

SAMPLE, CHANGES = 0, 1
"""The working slots."""


class PrototypeControl(ControlBlock):
    """While it is `active`, the lanes have its `inputs`. `begun` pulses with HOLD_PROTOTYPES."""

    def __init__(self, config: ArrayConfig, contents: Contents | None) -> None:
        self.config = config
        count, inputs, labels = 0, config.inputs, []
        if contents is not None and contents.rule == "prototype":
            (count, inputs), labels = contents.patterns.shape, contents.labels.tolist()
        self._committed = Signal(range(config.neurons + 1), init=count, reset_less=True)
        self._inputs = Signal(range(config.inputs + 1), init=inputs, reset_less=True)
        self._labels = Ram(width=LABEL_BITS, depth=config.neurons, init=labels)
        # The neuron that is being written, read or moved, the label for it, and its own.
        self._neuron = Signal(range(config.neurons), reset_less=True)
        self._label = Signal(LABEL_BITS, reset_less=True)
        self._own_label = Signal(LABEL_BITS, reset_less=True)
        super().__init__(
            config,
            c.PROTOTYPE_COMMANDS,
            active=Out(1),
            begun=Out(1),
            inputs=Out(self._inputs.shape()),
            counter=Out(COUNTER_PORT),
            levels=Out(levels_port(config)),
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.labels = labels = self._labels
        m.d.sync += self._own_label.eq(labels.read_data)
        m.d.comb += [
            labels.read_address.eq(self._neuron),
            labels.write_address.eq(self._neuron),
            labels.write_data.eq(self._label),
            self.active.eq(self.running(*self.commands)),
            self.inputs.eq(self._inputs),
        ]
        exists = at_most(self.arguments(c.WRITE_PROTOTYPE).neuron, self.config.neurons - 1)
        acceptable = {c.WRITE_PROTOTYPE: exists, c.READ_PROTOTYPE: exists}
        with StateMachine(m, platform) as fsm:
            scans = Scans(m, fsm, self.levels)
            self.idle(
                m, fsm, acceptable | dict.fromkeys((c.MATCH, c.MATCH_KNOWN), self._committed != 0)
            )
            self._hold(m, fsm)
            for add_states in (self._write, self._read, self._match, self._teach):
                add_states(m, fsm, scans)
            scans.connect()
        return m

    def _row(self) -> dict[str, Any]:
        """The job that puts (v + w), scaled, in CHANGES for each of the neuron's weights."""
        row = {"restart": 1, "active": 1, "slot": SAMPLE, "reading": Reading.ROW}
        return row | {"neuron": self._neuron}

    def _hold(self, m: Module, fsm: StateMachine) -> None:
        asked, config = self.parameters(c.HOLD_PROTOTYPES), self.config
        fits = at_most(asked.inputs, config.inputs) & at_most(asked.count, config.neurons)
        acceptable = register(m, fits & (asked.inputs != 0), "fits")
        self.take_parameter(m, fsm, "HOLD_PROTOTYPES", "HOLD")
        with fsm.state("HOLD"):
            m.d.comb += [self.port.refuse.eq(~acceptable), self.begun.eq(acceptable)]
            with m.If(acceptable):
                m.d.sync += [self._inputs.eq(asked.inputs), self._committed.eq(asked.count)]
            self.finish(m, fsm)

        held = pack(m, c.PROTOTYPES.report[0], inputs=self._inputs, count=self._committed)
        with fsm.state("PROTOTYPES"), m.If(self.send(m, held)):
            self.finish(m, fsm)

    def _write(self, m: Module, fsm: StateMachine, scans: Scans) -> None:
        """TEACH joins at ERASE."""
        self.take_parameter(m, fsm, "WRITE_PROTOTYPE", "RECEIVE")
        with scans.state("RECEIVE", receive=1, slot=SAMPLE):
            m.d.sync += self._neuron.eq(self.arguments(c.WRITE_PROTOTYPE).neuron)
            m.d.sync += self._label.eq(self.parameters(c.WRITE_PROTOTYPE).label)
            fsm.branch(self.port.refused, "DONE", "ERASE")
        # A weight is minus the level that it stands for.
        row = {"active": 1, "neuron": self._neuron}
        with scans.state("ERASE", mode=Mode.ERASE, silent=1, **row):
            m.d.comb += self._labels.write.eq(1)
            fsm.goto("COMMIT")
        with scans.state("COMMIT", mode=Mode.NUDGE, invert=1, slot=SAMPLE, **row):
            fsm.branch(self.running(c.TEACH), "MORE_SAMPLES?", "DONE")
        with fsm.state("DONE"):
            self.finish(m, fsm)

    def _read(self, m: Module, fsm: StateMachine, scans: Scans) -> None:
        """MATCH joins at SEND_LABEL."""
        with fsm.state("READ_PROTOTYPE"):
            with m.If(~self.port.refused):
                m.d.sync += self._neuron.eq(self.arguments(c.READ_PROTOTYPE).neuron)
            fsm.goto("READ_ROW")
        with scans.state("READ_ROW", silent=1, negate=1, whole=1, **self._row()):
            fsm.goto("SEND_LABEL")
        named = pack(m, c.READ_PROTOTYPE.report[0], winner=self._neuron, label=self._own_label)
        with fsm.state("SEND_LABEL"), m.If(self.send(m, named)):
            with m.If(self.running(c.READ_PROTOTYPE)):
                fsm.goto("LABEL_SENT?")
            with m.Else():
                self.finish(m, fsm)
        with fsm.state("LABEL_SENT?"), m.If(self.port.reply.ready):
            fsm.goto("SEND_ROW")
        with scans.state("SEND_ROW", send=1, slot=CHANGES):
            self.finish(m, fsm)

    def _match(self, m: Module, fsm: StateMachine, scans: Scans) -> None:
        """Distances are added up as the sample arrives."""
        findings = self.levels.findings
        last = register(m, self._committed - 1, "last_committed")
        searching = register(m, self._committed != 0, "any_held") & ~self.port.refused
        search = {"restart": 1, "active": searching, "absolute": 1, "neuron": last}
        reading = Mux(searching, Reading.NEAREST, Reading.NONE)
        with fsm.state("MATCH_KNOWN"):
            fsm.goto("MATCH")
        with m.If(findings.found):
            m.d.sync += self._neuron.eq(findings.winner)
        search["known_only"] = self.running(c.MATCH_KNOWN)
        with scans.state("MATCH", receive=1, slot=SAMPLE, reading=reading, **search):
            fsm.branch(self.running(c.TEACH), "FETCH_LABEL", "SEND_DISTANCE")
        distance = pack(m, c.MATCH.report[0], distance=findings.sum[:-1])
        with fsm.state("SEND_DISTANCE"), m.If(self.send(m, distance)):
            fsm.goto("SEND_LABEL")

    def _teach(self, m: Module, fsm: StateMachine, scans: Scans) -> None:
        asked, config, words = self.parameters(c.TEACH), self.config, self.port.words
        committed, samples = self._committed, self.arguments(c.TEACH).samples
        left = Signal.like(samples, reset_less=True)
        rate_fits = at_most(asked.rate, (config.max_code + 1) // 2)
        capacity_fits = at_most(asked.capacity, config.neurons) & (asked.capacity != 0)
        acceptable = register(m, rate_fits & capacity_fits, "fits")
        right = register(m, (self._own_label == self._label) & (committed != 0), "right")
        has_room = register(m, committed < asked.capacity, "has_room")

        self.take_parameter(m, fsm, "TEACH", "BEGIN_SAMPLES")
        with fsm.state("BEGIN_SAMPLES"):
            m.d.sync += left.eq(samples)
            m.d.comb += [self.port.refuse.eq(~acceptable), self.counter.restart.eq(1)]
            fsm.goto("MORE_SAMPLES?")
        with fsm.state("MORE_SAMPLES?"):
            m.d.sync += left.eq(left - 1)
            fsm.branch(left == 0, "DONE", "TAKE_LABEL")
        with fsm.job("TAKE_LABEL", words.ready, words.valid):
            m.d.sync += self._label.eq(words.payload)
            fsm.goto("MATCH")
        with fsm.state("FETCH_LABEL"):
            fsm.goto("COMPARE_LABEL")
        with fsm.state("COMPARE_LABEL"):
            fsm.branch(self.port.refused, "MORE_SAMPLES?", "RIGHT?")
        with fsm.state("RIGHT?"):
            m.d.comb += self.counter.count.eq(~right)
            with m.If(~right & has_room):
                m.d.sync += [self._neuron.eq(committed), committed.eq(committed + 1)]
                fsm.goto("ERASE")
            with m.Else():
                fsm.goto("DIFFERENCES")
        with scans.state("DIFFERENCES", **self._row()):
            fsm.goto("MOVE_WINNER")
        move = {"mode": Mode.NUDGE, "active": 1, "slot": CHANGES, "neuron": self._neuron}
        with scans.state("MOVE_WINNER", invert=right, **move):
            fsm.goto("MORE_SAMPLES?")
