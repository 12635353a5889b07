"""The neurons' states, and the broadcast of every change to them."""

from amaranth.hdl import Array, Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from thresyn.hdl.array.beats import beat_layout
from thresyn.hdl.lib.pipeline import register
from thresyn.model.array.config import ArrayConfig
from thresyn.model.commands import WORD_BITS

BIT_IN_WORD = (WORD_BITS - 1).bit_length()


def lowest_set(bits: Value) -> tuple[Value, Value, Value]:
    """Whether any bit is set, whether several are, and the place of the lowest."""
    if len(bits) == 1:
        return bits, Const(0), Cat()
    half = len(bits) // 2
    (low, lows, in_low), (high, highs, in_high) = lowest_set(bits[:half]), lowest_set(bits[half:])
    return (
        low | high,
        lows | highs | low & high,
        Cat(Mux(low, in_low, in_high)[: len(in_low)], ~low),
    )


class Flipper(wiring.Component):
    """Flips states a word at a time, and sends a beat for each flip, one a bank at once.

    Hold one request until `done`: `move` to the words of `target`, `flip_marked`, or `flip_one`,
    which flips `neuron`. While none is held, `next_word` steps `word` round for other users.
    `state_word` follows `word` by a cycle, except that `pause` keeps it.
    """

    def __init__(self, config: ArrayConfig) -> None:
        self.config = config
        super().__init__(
            {
                "move": In(1),
                "flip_marked": In(1),
                "flip_one": In(1),
                "done": Out(1),
                "target": In(stream.Signature(WORD_BITS)),
                "marks": In(config.neurons),
                "neuron": In(range(config.max_size)),
                "last_neuron": In(range(config.max_size)),
                "states": Out(config.neurons),
                "word": Out(range(config.state_words)),
                "last_word": Out(1),
                "next_word": In(1),
                "pause": In(1),
                "state_word": Out(WORD_BITS),
                "beat": Out(stream.Signature(beat_layout(config))),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        words = range(self.config.state_words)
        states = [Signal(WORD_BITS, name=f"states_{word}", reset_less=True) for word in words]
        marks = Array(self.marks[word * WORD_BITS :][:WORD_BITS] for word in words)
        # Each word lasts at least two cycles, which leaves one for these wide multiplexers.
        mark_word = register(m, marks[self.word].as_value(), "mark_word")
        state_word = Signal(WORD_BITS, reset_less=True)
        with m.If(~self.pause):
            m.d.sync += state_word.eq(Array(states)[self.word])
        m.d.comb += [
            self.states.eq(Cat(states)),
            self.state_word.eq(state_word),
            self.last_word.eq(self.word == self.last_neuron[BIT_IN_WORD:]),
        ]

        # A word of flips waits here until every bank has taken its share.
        flips, flips_word = Signal(WORD_BITS, reset_less=True), Signal.like(self.word)
        waiting, all_queued = Signal(self.config.columns), Signal()
        target, has_target = Signal(WORD_BITS, reset_less=True), Signal()
        m.d.comb += self.target.ready.eq(self.move & ~has_target & ~all_queued)
        with m.If(~has_target):
            m.d.sync += [
                target.eq(self.target.payload),
                has_target.eq(self.target.valid & self.target.ready),
            ]
        queue = (has_target | self.flip_marked | self.flip_one) & ~all_queued & (waiting == 0)
        one = (self.word == self.neuron[BIT_IN_WORD:]) << self.neuron[:BIT_IN_WORD]
        with m.If(waiting == 0):
            chosen = Mux(self.flip_one, one, mark_word)
            m.d.sync += [
                flips.eq(Mux(has_target, target ^ state_word, chosen)),
                flips_word.eq(self.word),
            ]
        with m.If(queue):
            m.d.sync += [waiting.eq(-1), has_target.eq(0), all_queued.eq(self.last_word)]
        with m.If(queue | self.next_word):
            m.d.sync += self.word.eq(Mux(self.last_word, 0, self.word + 1))
        for word, ours in zip(words, states, strict=True):
            with m.If(register(m, queue & (self.word == word), "apply")):
                m.d.sync += ours.eq(ours ^ flips)

        picking = self._pick(m, flips, flips_word, waiting)
        m.d.comb += self.done.eq(all_queued & (waiting == 0) & ~picking & ~self.beat.valid)
        with m.If(self.done):
            m.d.sync += all_queued.eq(0)
        return m

    def _pick(self, m: Module, flips: Value, word: Value, waiting: Value) -> Value:
        """Send each bank's flips, lowest first. Returns whether any remain."""
        banks, folds = self.config.columns, self.config.folds
        advance, remain, picked = ~self.beat.valid | self.beat.ready, [], []
        for bank in range(banks):
            mine = Signal(WORD_BITS // banks, name=f"flips_{bank}", reset_less=True)
            mine_word, some = Signal.like(word, reset_less=True), Signal(name=f"some_{bank}")
            _, several, place = lowest_set(mine)
            # A beat of several folds leaves time to load a word only once the last is empty, and
            # one of four or more leaves time to register the search as well.
            load = waiting[bank] & (advance & ~(some & several) if folds == 1 else ~some)
            found = some
            if folds >= 4:
                several, place = register(m, several, "several"), register(m, place, "place")
                found = Signal(name=f"found_{bank}")
                m.d.sync += found.eq(some & ~(found & advance))

            out = self.beat.payload.banks[bank]
            with m.If(advance):
                m.d.sync += [
                    out.active.eq(found),
                    out.column.eq(Cat(Const(bank, range(banks)), place, mine_word)),
                ]
            with m.If(load):
                share = flips[bank::banks]
                m.d.sync += [mine.eq(share), some.eq(share.any()), mine_word.eq(word)]
                m.d.sync += waiting[bank].eq(0)
            with m.Elif(advance & found):
                m.d.sync += [mine.eq(mine & (mine - 1)), some.eq(several)]
            remain.append(some)
            picked.append(found)
        with m.If(advance):
            m.d.sync += self.beat.valid.eq(Cat(picked).any())
        return Cat(remain).any()
