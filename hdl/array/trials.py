"""The trial engine, which runs recall statistics at the array's speed and not the link's."""

from amaranth.hdl import Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In

from thresyn.hdl.array.corrupter import Corrupter
from thresyn.hdl.array.lanes.beats import BIT_IN_WORD
from thresyn.hdl.lib.pipeline import register
from thresyn.hdl.lib.states import StateMachine
from thresyn.hdl.lib.streams import ENGINE, RESULT_WORD, Trailer, pack, view
from thresyn.model.array.commands import COMPLETE, HIDING_TRIALS, READ_PATTERN, RECALL, TRIALS
from thresyn.model.array.config import ArrayConfig
from thresyn.model.commands import TRAILER, WORD_BITS


class TrialEngine(wiring.Component):
    """Stands between an engine's streams and the array, and passes all but trials through.

    The array sees their header too, and refuses it, which keeps decoding out of the streams'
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
        self._refused, self._hiding = Signal(), Signal(reset_less=True)
        # One register holds each word that the engine sends, whichever way it goes.
        self._out = Signal(RESULT_WORD, reset_less=True)
        self._to_array, self._to_host = Signal(), Signal()

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.corrupter = corrupter = Corrupter(self.config)
        command, result, array = self.command, self.result, self.array
        engaged, listening = Signal(), Signal(name="listening")
        with m.If(engaged):
            m.d.comb += [
                command.ready.eq(listening),
                array.command.valid.eq(self._to_array),
                array.command.payload.eq(self._out.data),
                array.result.ready.eq(1),
                result.valid.eq(self._to_host),
                result.payload.eq(self._out),
            ]
        with m.Else():
            wiring.connect(m, wiring.flipped(command), wiring.flipped(array.command))
            wiring.connect(m, wiring.flipped(array.result), wiring.flipped(result))
        m.d.sync += [
            self._to_array.eq(self._to_array & ~array.command.ready),
            self._to_host.eq(self._to_host & ~result.ready),
        ]
        m.d.comb += [
            corrupter.seed.eq(command.payload),
            corrupter.flips.eq(view(TRIALS.parameters[0], self._choice).flips),
            corrupter.last_neuron.eq(self.last_neuron),
        ]
        with StateMachine(m, platform, "HEADER") as fsm:
            self._take_command(m, fsm, corrupter, engaged, listening)
            self._run(m, fsm, corrupter)
            self._reply(m, fsm, engaged)
        return m

    def _take_command(
        self, m: Module, fsm: StateMachine, corrupter: Corrupter, engaged: Value, listening: Value
    ) -> None:
        command, result = self.command, self.result
        with fsm.state("HEADER"):
            m.d.sync += self._header.eq(command.payload)
            with m.If(command.valid & self.array.command.ready):
                fsm.goto("WHOSE?")
        # The array takes at least this long over a header, so nothing passes meanwhile.
        with fsm.state("WHOSE?"):
            opcode = view(TRIALS.header, self._header).opcode
            m.d.sync += self._hiding.eq(opcode == HIDING_TRIALS.opcode)
            with m.If(opcode.matches(TRIALS.opcode, HIDING_TRIALS.opcode)):
                m.d.sync += [engaged.eq(1), self._recalled.eq(0), self._unsettled.eq(0)]
                fsm.goto("REFUSAL")
            with m.Else():
                fsm.goto("THROUGH")
        with fsm.state("THROUGH"), m.If(self.array.result.valid & self.array.result.payload.last):
            with m.If(result.ready):
                fsm.goto("HEADER")

        with fsm.state("REFUSAL"), m.If(self.array.result.valid):
            m.d.sync += listening.eq(1)
            fsm.goto("CHOICE")
        for name, store, then in (("CHOICE", self._choice, "COUNT"), ("COUNT", self._left, "SEED")):
            with fsm.state(name):
                m.d.sync += store.eq(command.payload)
                with m.If(command.valid):
                    fsm.goto(then)
        with fsm.state("SEED"):
            m.d.comb += corrupter.reseed.eq(1)
            with m.If(command.valid):
                m.d.sync += listening.eq(0)
                fsm.goto("ASK")

    def _run(self, m: Module, fsm: StateMachine, corrupter: Corrupter) -> None:
        pattern = Memory(shape=WORD_BITS, depth=self.config.state_words, init=[])
        m.submodules.pattern = pattern
        reader, word = pattern.read_port(domain="comb"), corrupter.word
        writer = pattern.write_port()
        received = register(m, self.array.result.valid, "received")
        reply = register(m, self.array.result.payload, "reply")
        differs, ending = Signal(), view(TRAILER, reply.data)
        asked, choice = view(TRIALS.header, self._header), view(TRIALS.parameters[0], self._choice)
        too_many = register(m, choice.flips > register(m, self.last_neuron + 1, "size"), "too_many")
        none_left = register(m, self._left == 0, "none_left")
        spoiled = Mux(
            self._hiding, reader.data & ~corrupter.mask_word, reader.data ^ corrupter.mask_word
        )
        masking = Signal()
        probe = register(m, Mux(masking, corrupter.mask_word, spoiled), "probe")
        m.d.comb += [reader.addr.eq(word), writer.addr.eq(word), writer.data.eq(reply.data)]

        read = pack(m, READ_PATTERN.header, opcode=READ_PATTERN.opcode, slot=choice.slot)
        with fsm.state("ASK"), m.If(self._send(m, self._to_array, read)):
            m.d.sync += word.eq(0)
            fsm.goto("PATTERN")
        with fsm.state("PATTERN"), m.If(received):
            with m.If(reply.last):
                m.d.sync += self._refused.eq(ending.refused | too_many)
                fsm.goto("BEGIN")
            with m.Else():
                m.d.comb += writer.en.eq(1)
                m.d.sync += word.eq(word + 1)
        with fsm.state("BEGIN"):
            m.d.comb += corrupter.draw.eq(~self._refused)
            fsm.goto("MORE?")

        opcode = Mux(self._hiding, COMPLETE.opcode, RECALL.opcode)
        recall = pack(m, RECALL.header, opcode=opcode, limit=asked.limit, order=asked.order)
        with fsm.state("MORE?"), m.If(corrupter.ready):
            m.d.sync += [word.eq(0), differs.eq(0), masking.eq(self._hiding)]
            with m.If(none_left | self._refused):
                fsm.goto("RECALLED")
            with m.Else():
                m.d.sync += self._left.eq(self._left - 1)
                fsm.goto("RECALL")
        with fsm.state("RECALL"), m.If(self._send(m, self._to_array, recall)):
            fsm.goto("PROBE")
        # The register is full for a cycle after each word, which gives the next time to come.
        with fsm.state("PROBE"), m.If(self._send(m, self._to_array, probe)):
            m.d.sync += word.eq(word + 1)
            with m.If(word == self.last_neuron[BIT_IN_WORD:]):
                m.d.sync += [word.eq(0), masking.eq(0)]
                with m.If(~masking):
                    fsm.goto("DRAW")
        with fsm.state("DRAW"):
            m.d.comb += corrupter.draw.eq(1)
            fsm.goto("COMPARE")

        wrong = register(m, received & ~reply.last & (reply.data != reader.data), "wrong")
        settled = register(m, ending.flag, "settled")
        with fsm.state("COMPARE"):
            m.d.sync += [differs.eq(differs | wrong), word.eq(word + received)]
            with m.If(received & reply.last):
                m.d.sync += self._refused.eq(ending.refused)
                fsm.goto("TALLY")
        with fsm.state("TALLY"):
            with m.If(~settled):
                m.d.sync += self._unsettled.eq(self._unsettled + 1)
            with m.Elif(~differs):
                m.d.sync += self._recalled.eq(self._recalled + 1)
            fsm.goto("MORE?")

    def _reply(self, m: Module, fsm: StateMachine, engaged: Value) -> None:
        m.submodules.trailer = trailer = Trailer(lead=2)
        m.d.comb += [trailer.start.eq(~engaged), trailer.refused.eq(self._refused)]
        m.d.comb += trailer.pause.eq(self.result.valid & ~self.result.ready)
        for name, word, then in (
            ("RECALLED", self._recalled, "UNSETTLED"),
            ("UNSETTLED", self._unsettled, "TRAILER"),
            ("TRAILER", trailer.word, "SENDING"),
        ):
            last = name == "TRAILER"
            with fsm.state(name), m.If(self._send(m, self._to_host, word, last=last)):
                fsm.goto(then)
        with fsm.state("SENDING"), m.If(self.result.ready):
            m.d.sync += engaged.eq(0)
            fsm.goto("HEADER")

    def _send(self, m: Module, valid: Value, word: Value, *, last: bool = False) -> Value:
        """Put `word` in the outgoing register. Returns when it has gone in."""
        free = ~self._to_array & ~self._to_host
        with m.If(free):
            m.d.sync += [valid.eq(1), self._out.data.eq(word), self._out.last.eq(last)]
        return free
