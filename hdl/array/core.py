"""The array as an engine: the parts that its configuration asks for, and the wires between them.

    dispatcher -> control blocks -> units -> arbiter -> lanes

A part that gives jobs to another has a port with that one's name. The status block is the
`counter` of steps.
"""

from typing import Any

from amaranth.hdl import Module, Mux
from amaranth.lib import wiring

from thresyn.hdl.array.control.graded import GradedRecallControl
from thresyn.hdl.array.control.graded_learning import GradedLearningControl
from thresyn.hdl.array.control.learning import LearningControl
from thresyn.hdl.array.control.prototypes import PrototypeControl
from thresyn.hdl.array.control.recall import RecallControl
from thresyn.hdl.array.control.sampling import SamplingControl
from thresyn.hdl.array.control.status import StatusControl
from thresyn.hdl.array.control.storage import StorageControl
from thresyn.hdl.array.lanes.learning import LearningLanes
from thresyn.hdl.array.lanes.prototypes import PrototypeLanes
from thresyn.hdl.array.trials import TrialEngine
from thresyn.hdl.array.units.arbiter import Arbiter
from thresyn.hdl.array.units.columns import ColumnShifter
from thresyn.hdl.array.units.cursor import Cursor
from thresyn.hdl.array.units.finder import ErrorFinder
from thresyn.hdl.array.units.flipper import Flipper
from thresyn.hdl.array.units.levels import LevelUnit
from thresyn.hdl.array.units.mask import FreeMask
from thresyn.hdl.array.units.packer import Packer
from thresyn.hdl.array.units.patterns import PatternStore
from thresyn.hdl.array.units.sweeper import Sweeper
from thresyn.hdl.lib.connections import alike, joined, share
from thresyn.hdl.lib.control import ControlBlock
from thresyn.hdl.lib.dispatcher import Dispatcher
from thresyn.hdl.lib.pipeline import register
from thresyn.hdl.lib.streams import ENGINE
from thresyn.model.array.commands import RULES
from thresyn.model.array.config import ArrayConfig
from thresyn.model.array.interface import Contents

Parts = dict[str, Any]


class ArrayCore(wiring.Component):
    """The threshold array, holding `contents` at power-up.

    Either stream may stall at any time. A reset abandons the command in progress, and keeps the
    memory, except that a single-port build with binary states starts blank. A command that
    writes is left partly done.
    """

    def __init__(self, config: ArrayConfig, contents: Contents | None = None) -> None:
        self.config, self.contents = config, contents
        super().__init__(ENGINE)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, contents, parts = self.config, self.contents, self._parts()
        for name, part in parts.items():
            m.submodules[name] = part
            if "jobs" in part.signature.members:
                share(m, part.jobs, _ports(parts, name))
        kind = PrototypeLanes if config.prototypes_only else LearningLanes
        m.submodules.lanes = lanes = kind(config, None if contents is None else contents.weights)
        self._dispatch(m, parts, lanes)
        self._arbitrate(m, parts, lanes)
        self._connect_sizes(m, parts, lanes)
        if not config.prototypes_only:
            self._connect_binary(m, parts, lanes)
        if config.graded:
            wiring.connect(m, lanes.findings, parts["levels"].findings)
        return m

    def _parts(self) -> Parts:
        config, contents = self.config, self.contents
        parts: Parts = {"counter": StatusControl(config), "packer": Packer(config)}
        if not config.prototypes_only:
            parts |= {
                "storage": StorageControl(config, contents),
                "recall": RecallControl(config),
                "learning": LearningControl(config),
                "patterns": PatternStore(config, contents),
                "flipper": Flipper(config),
                "mask": FreeMask(config),
                "cursor": Cursor(config),
                "finder": ErrorFinder(config),
                "sweeper": Sweeper(config),
                "shifter": ColumnShifter(config),
            }
        if config.temperature:
            parts["sampling"] = SamplingControl(config)
        if config.graded:
            parts["prototypes"] = PrototypeControl(config, contents)
            parts["levels"] = LevelUnit(config, contents)
        if config.graded and not config.prototypes_only:
            parts["graded_recall"] = GradedRecallControl(config)
            parts["graded_learning"] = GradedLearningControl(config)
        return parts

    def _dispatch(self, m: Module, parts: Parts, lanes: Any) -> None:
        blocks = [part for part in parts.values() if isinstance(part, ControlBlock)]
        known = [command for block in blocks for command in block.commands]
        m.submodules.dispatcher = front = Dispatcher(self.config, known)
        share(m, front.port, _ports(parts, "port"))
        m.d.comb += front.idle.eq(lanes.idle)
        if self.config.trials:
            m.submodules.trials = trials = TrialEngine(self.config)
            wiring.connect(m, trials.array.command, front.command)
            wiring.connect(m, front.result, trials.array.result)
            m.d.comb += trials.last_neuron.eq(parts["storage"].held.last)
            front = trials
        wiring.connect(m, wiring.flipped(self.command), front.command)
        wiring.connect(m, front.result, wiring.flipped(self.result))

    def _arbitrate(self, m: Module, parts: Parts, lanes: Any) -> None:
        requests = _ports(parts, "lanes")
        m.submodules.arbiter = arbiter = Arbiter(self.config, len(requests))
        for request, port in zip(requests, arbiter.units, strict=True):
            wiring.connect(m, request, port)
        wiring.connect(m, arbiter.beat, lanes.beat)
        m.d.comb += lanes.mode.eq(arbiter.mode)
        units = [parts[name] for name in ("sweeper", "shifter", "levels") if name in parts]
        m.d.comb += [unit.idle.eq(lanes.idle) for unit in units]

    def _connect_sizes(self, m: Module, parts: Parts, lanes: Any) -> None:
        """The inputs in use are the memory's size, except in a command on prototypes."""
        config, status = self.config, parts["counter"].held
        if config.prototypes_only:
            m.d.comb += [status.size.eq(config.max_size), status.rule.eq(RULES.index("prototype"))]
            size, last = parts["prototypes"].inputs, None
        else:
            storage = parts["storage"]
            for port in _ports(parts, "held"):
                if port is not storage.held:
                    wiring.connect(m, storage.held, port)
            size, last = storage.held.size, storage.held.last
            if config.graded:
                prototypes = parts["prototypes"]
                size = Mux(register(m, prototypes.active, "active"), prototypes.inputs, size)
                m.d.comb += storage.to_prototypes.eq(prototypes.begun)
        if config.graded:
            last = register(m, size - 1, "last_input")
            m.d.comb += parts["levels"].last.eq(last)
        m.d.comb += [lanes.size.eq(size), parts["packer"].last.eq(last)]

    def _connect_binary(self, m: Module, parts: Parts, lanes: Any) -> None:
        flipper, cursor, finder = parts["flipper"], parts["cursor"], parts["finder"]
        sweeper, shifter, last = parts["sweeper"], parts["shifter"], parts["storage"].held.last
        scanning = parts["levels"].lanes.claim if self.config.graded else 0
        share(m, flipper.words, [parts["patterns"].states, parts["mask"].states])
        if self.config.graded:
            m.d.comb += parts["levels"].free.eq(parts["mask"].free)
        m.d.comb += [
            lanes.states.eq(flipper.states),
            lanes.free.eq(parts["mask"].free),
            lanes.flag_free.eq(finder.jobs.flag_free),
            lanes.rule.eq(parts["learning"].rule),
            *alike(lanes, finder, "rest", "tie_is_error"),
            *alike(lanes, shifter, "shift", "shift_in"),
            *joined(shifter.shift_out, lanes.shift_out),
            *alike(finder, lanes, "tested", "any_error"),
            *alike(cursor, lanes, "seen_column", "seen_errors"),
            flipper.error_word.eq(lanes.error_word),
            lanes.word.eq(flipper.words.word),
            flipper.neuron.eq(cursor.neuron),
            flipper.last_neuron.eq(last),
            cursor.last_neuron.eq(last),
            sweeper.last_column.eq(last),
            sweeper.disturbed.eq(shifter.jobs.write | scanning),
        ]


def _ports(parts: Parts, name: str) -> list[Any]:
    return [getattr(part, name) for part in parts.values() if name in part.signature.members]
