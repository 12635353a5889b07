"""The trial engine, which runs recall statistics at the array's speed and not the link's."""

from amaranth.hdl import Module, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In

from thresyn.hdl.array.flipper import BIT_IN_WORD
from thresyn.hdl.array.noise import Noise
from thresyn.hdl.pipeline import register
from thresyn.hdl.steps import Steps
from thresyn.hdl.streams import ENGINE, Trailer, pack, view
from thresyn.model.array.commands import READ_PATTERN, RECALL, TRIALS
from thresyn.model.array.config import ArrayConfig
from thresyn.model.commands import TRAILER, WORD_BITS


class TrialEngine(wiring.Component):
    """Stands between an engine's streams and the array, and passes all but TRIALS through.

    The array sees the TRIALS header too, and refuses it, which keeps decoding out of the streams'
    path. The engine then acts as a host: it reads the pattern, sends corrupted copies to be
    recalled, and compares. The next corruption is drawn while a recall runs.
    """

    def __init__(self, config: ArrayConfig) -> None:
        self.config = config
        super().__init__(
            {**ENGINE.members, "array": In(ENGINE), "last_neuron": In(range(config.max_size))}
        )
        self._header = Signal(WORD_BITS, reset_less=True)
        self._choice = Signal(WORD_BITS, reset_less=True)
        self._left = Signal(TRIALS.parameters[1]["count"], reset_less=True)
        self._recalled = Signal.like(self._left)
        self._unsettled = Signal.like(self._left)
        self._refused = Signal()

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.noise = noise = Noise(self.config)
        steps = Steps(m, "HEADER")
        m.d.comb += [
            noise.seed.eq(self.command.payload),
            noise.flips.eq(view(TRIALS.parameters[0], self._choice).flips),
            noise.last_neuron.eq(self.last_neuron),
        ]
        self._serve(m, steps, noise)
        self._run(m, steps, noise)
        steps.finish()
        return m

    def _serve(self, m: Module, steps: Steps, noise: Noise) -> None:
        """The states that face the host."""
        command, result, array = self.command, self.result, self.array
        m.submodules.trailer = trailer = Trailer()
        m.d.comb += trailer.refused.eq(self._refused)

        def pass_command() -> None:
            wiring.connect(m, wiring.flipped(command), wiring.flipped(array.command))

        with steps.state("HEADER"):
            pass_command()
            m.d.comb += trailer.start.eq(1)
            m.d.sync += self._header.eq(command.payload)
            with m.If(command.valid & command.ready):
                with m.If(view(TRIALS.header, command.payload).opcode == TRIALS.opcode):
                    steps.goto("REFUSAL")
                with m.Else():
                    steps.goto("THROUGH")
        with steps.state("THROUGH"):
            pass_command()
            wiring.connect(m, wiring.flipped(array.result), wiring.flipped(result))
            with m.If(result.valid & result.ready & result.payload.last):
                steps.goto("HEADER")

        with steps.state("REFUSAL"), m.If(self._receive(m)):
            m.d.sync += [self._recalled.eq(0), self._unsettled.eq(0)]
            steps.goto("CHOICE")
        for name, store, then in (
            ("CHOICE", self._choice, "COUNT"),
            ("COUNT", self._left, "SEED"),
        ):
            with steps.state(name):
                m.d.comb += command.ready.eq(1)
                m.d.sync += store.eq(command.payload)
                with m.If(command.valid):
                    steps.goto(then)
        with steps.state("SEED"):
            m.d.comb += [command.ready.eq(1), noise.reseed.eq(1)]
            with m.If(command.valid):
                steps.goto("ASK")

        # The count of cycles must hold still while the trailer waits to be taken.
        closing = Signal(WORD_BITS, reset_less=True)
        for name, word, then in (
            ("RECALLED", self._recalled, "UNSETTLED"),
            ("UNSETTLED", self._unsettled, "TRAILER"),
            ("TRAILER", closing, "HEADER"),
        ):
            with steps.state(name):
                m.d.comb += [result.valid.eq(1), result.payload.data.eq(word)]
                if word is closing:
                    m.d.comb += result.payload.last.eq(1)
                else:
                    m.d.sync += closing.eq(trailer.word)
                with m.If(result.ready):
                    steps.goto(then)

    def _run(self, m: Module, steps: Steps, noise: Noise) -> None:
        """The states that face the array."""
        m.submodules.pattern = pattern = Memory(shape=32, depth=self.config.state_words, init=[])
        reader, writer = pattern.read_port(domain="comb"), pattern.write_port()
        word, reply, differs = noise.word, self.array.result.payload, Signal()
        asked, choice = view(TRIALS.header, self._header), view(TRIALS.parameters[0], self._choice)
        ending = view(TRAILER, reply.data)
        too_many = register(m, choice.flips > self.last_neuron + 1, "too_many")
        finished = register(m, (self._left == 0) | self._refused, "finished")
        probe = register(m, reader.data ^ noise.mask_word, "probe")
        m.d.comb += [reader.addr.eq(word), writer.addr.eq(word), writer.data.eq(reply.data)]

        read = pack(m, READ_PATTERN.header, opcode=READ_PATTERN.opcode, slot=choice.slot)
        with steps.state("ASK"), m.If(self._send(m, read)):
            m.d.sync += word.eq(0)
            steps.goto("PATTERN")
        with steps.state("PATTERN"), m.If(self._receive(m)):
            with m.If(reply.last):
                m.d.sync += self._refused.eq(ending.refused | too_many)
                steps.goto("BEGIN")
            with m.Else():
                m.d.comb += writer.en.eq(1)
                m.d.sync += word.eq(word + 1)
        with steps.state("BEGIN"):
            m.d.comb += noise.draw.eq(~self._refused)
            steps.goto("MORE?")

        recall = pack(m, RECALL.header, opcode=RECALL.opcode, limit=asked.limit, order=asked.order)
        with steps.state("MORE?"), m.If(noise.ready):
            m.d.sync += [word.eq(0), differs.eq(0)]
            with m.If(finished):
                steps.goto("RECALLED")
            with m.Else():
                steps.goto("RECALL")
        with steps.state("RECALL"), m.If(self._send(m, recall)):
            m.d.sync += self._left.eq(self._left - 1)
            steps.goto("PROBE")
        with steps.state("FETCH"):
            steps.goto("PROBE")
        with steps.state("PROBE"), m.If(self._send(m, probe)):
            with m.If(word == self.last_neuron[BIT_IN_WORD:]):
                m.d.sync += word.eq(0)
                steps.goto("DRAW")
            with m.Else():
                m.d.sync += word.eq(word + 1)
                steps.goto("FETCH")
        with steps.state("DRAW"):
            m.d.comb += noise.draw.eq(1)
            steps.goto("COMPARE")
        with steps.state("COMPARE"), m.If(self._receive(m)):
            with m.If(reply.last):
                m.d.sync += [
                    self._recalled.eq(self._recalled + (ending.flag & ~differs)),
                    self._unsettled.eq(self._unsettled + ~ending.flag),
                    self._refused.eq(ending.refused),
                ]
                steps.goto("MORE?")
            with m.Else():
                m.d.sync += [word.eq(word + 1), differs.eq(differs | (reply.data != reader.data))]

    def _send(self, m: Module, word: Value) -> Value:
        m.d.comb += [self.array.command.valid.eq(1), self.array.command.payload.eq(word)]
        return self.array.command.ready

    def _receive(self, m: Module) -> Value:
        m.d.comb += self.array.result.ready.eq(1)
        return self.array.result.valid
