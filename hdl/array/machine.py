"""The registers that all of the array's control blocks share, and their way to the two streams.

A control block is a function that adds the states for some commands. The first state of each
command has the command's name, and its last goes to REPLY.
"""

from amaranth.hdl import Cat, Module, Signal, Value, signed
from amaranth.lib import data, stream

from thresyn.hdl.array.cells import Cells
from thresyn.hdl.array.rows import RowPipeline
from thresyn.hdl.lib.pipeline import register
from thresyn.hdl.lib.states import Merge, Steps
from thresyn.hdl.lib.streams import view
from thresyn.model.array.commands import MAX_STEPS, RECALL, RULES, TRIALS
from thresyn.model.array.config import ArrayConfig
from thresyn.model.array.interface import Contents
from thresyn.model.commands import WORD_BITS, Command


def at_most(value: Value, most: Value | int) -> Value:
    """Testing the high bits apart keeps the comparison short."""
    bits = len(Value.cast(most))
    return (value[bits:] == 0) & (value[:bits] <= most)


class Machine:
    def __init__(
        self,
        m: Module,
        config: ArrayConfig,
        contents: Contents | None,
        lanes: RowPipeline,
        command: stream.Interface,
        result: stream.Interface,
    ) -> None:
        self.m, self.config, self.command, self.result = m, config, command, result
        # SPRAM powers up holding anything.
        self.steps = Steps(m, "POWER_UP" if config.single_port else "IDLE")

        # What the memory holds outlasts a reset, as the RAM does.
        size, count = config.max_size, 0
        blank = "prototype" if config.prototypes_only else "none"
        rule = blank if contents is None else contents.rule
        if contents is not None and rule != "prototype":
            size, count = len(contents.weights), len(contents.patterns)
        self.rules = RULES if config.graded else RULES[: RULES.index("graded hebb")]
        self.size = Signal(range(config.inputs + 1), init=size, reset_less=True)
        self.count = Signal(range(config.patterns + 1), init=count, reset_less=True)
        self.rule = Signal(range(len(self.rules)), init=RULES.index(rule), reset_less=True)
        self.last = Signal(range(config.max_size), init=size - 1, reset_less=True)
        self.stale = Signal(init=1)
        """The sums do not match the weights and states, until the next sweep."""

        self.header = Signal(WORD_BITS, reset_less=True)
        self.running = {
            known: Signal(name=f"running_{known.name.lower()}", reset_less=True)
            for known in config.commands
            if known is not TRIALS
        }
        """TRIALS is not among these, because the trial engine runs it."""
        self.command_ends = Signal()
        self.flag, self.refused = Signal(), Signal()
        self.taken = Signal(range(MAX_STEPS + 1))
        """Steps of a recall, or passes of learning."""
        # Every command that counts steps has its limit in the same bits of the header.
        self.spent = register(m, self.taken == self.arguments(RECALL).limit, "spent")
        self._step = Signal()
        with m.If(register(m, self._step, "step")):
            m.d.sync += self.taken.eq(self.taken + 1)

        self._outgoing, self._free = Merge(m, WORD_BITS + 1), ~result.valid | result.ready
        self.outgoing_cell = Signal(signed(config.threshold_bits))
        m.submodules.lanes = self.lanes = lanes
        m.submodules.cells = self.cells = Cells(config)
        m.d.comb += lanes.size.eq(self.size)
        m.d.sync += self.last.eq(self.size - 1)
        self._connect_streams()

    def arguments(self, command: Command) -> data.View:
        return view(command.header, self.header)

    def count_step(self) -> None:
        """`spent` follows three cycles later."""
        self.m.d.comb += self._step.eq(1)

    def send(self, word: Value, *, last: bool = False) -> Value:
        """Put `word` in the result register. Returns when it has gone in."""
        self._outgoing.offer(Cat(word, last))
        return self._free

    def finish(self) -> None:
        self.steps.finish()
        self._outgoing.finish()

    def _connect_streams(self) -> None:
        m, cells, command, result = self.m, self.cells, self.command, self.result
        m.d.comb += [
            cells.last.eq(self.last),
            cells.words.valid.eq(command.valid),
            cells.words.payload.eq(command.payload),
            cells.sent.eq(result.valid & result.ready),
        ]
        with m.If(cells.words.ready):
            m.d.comb += command.ready.eq(1)

        with m.If(self._free):
            m.d.sync += result.valid.eq(self._outgoing.offered)
        # With nothing on offer the word is zero, which clears the register for the cells.
        with m.If(self._free & ~cells.filling):
            m.d.sync += result.payload.eq(self._outgoing.word)
        for place, fill in enumerate(cells.fill):
            with m.If(fill):
                m.d.sync += result.payload.data.word_select(place, cells.bits).eq(
                    self.outgoing_cell
                )
        with m.If(cells.filled):
            m.d.sync += result.valid.eq(1)
