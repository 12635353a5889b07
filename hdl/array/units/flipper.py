"""The neurons' states, and the broadcast of every change to them."""

from amaranth.hdl import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from thresyn.hdl.array.lanes.beats import BIT_IN_WORD, lane_request
from thresyn.hdl.lib.pipeline import delayed, gated, register, word_of
from thresyn.model.array.config import ArrayConfig
from thresyn.model.commands import WORD_BITS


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


def flipper_port(config: ArrayConfig) -> wiring.Signature:
    """Hold one request until `done`. `flipping` has a bit for each flip sent in this cycle."""
    return wiring.Signature(
        {
            # Flip every neuron that is in error, or only the one at the cursor.
            "all_errors": Out(1),
            "one_error": Out(1),
            # With either: leave the states alone, and only take their weights out of the sums or
            # put them back. Or flip the states, and leave the sums alone.
            "withdraw": Out(1),
            "restore": Out(1),
            "silent": Out(1),
            "done": In(1),
            "flipping": In(config.columns),
        }
    )


def state_words(config: ArrayConfig) -> wiring.Signature:
    """Hold `move` until `done`, to flip whatever differs from the words of `target`.

    While nothing is being flipped, `next_word` takes `word` round the words in use. `state_word`
    follows `word` by a cycle, except that `pause` keeps it. `last_target` follows `target`.
    """
    return wiring.Signature(
        {
            "move": Out(1),
            "target": Out(stream.Signature(WORD_BITS)),
            "done": In(1),
            "last_target": In(WORD_BITS),
            "next_word": Out(1),
            "word": In(range(config.state_words)),
            "last_word": In(1),
            "pause": Out(1),
            "state_word": In(WORD_BITS),
        }
    )


class Flipper(wiring.Component):
    """Flips states a word at a time, and sends a beat for each flip, one a bank at once.

    `neuron` is the one at the cursor, and `error_word` follows the `word` of `words` by a cycle.
    """

    def __init__(self, config: ArrayConfig) -> None:
        self.config = config
        super().__init__(
            {
                "jobs": In(flipper_port(config)),
                "words": In(state_words(config)),
                "lanes": Out(lane_request(config)),
                "error_word": In(WORD_BITS),
                "neuron": In(range(config.max_size)),
                "last_neuron": In(range(config.max_size)),
                "states": Out(config.neurons),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        jobs, words, beat = self.jobs, self.words, self.lanes.beat
        word, numbers = words.word, range(self.config.state_words)
        states = [Signal(WORD_BITS, name=f"states_{k}", reset_less=True) for k in numbers]
        # Each word lasts at least two cycles, which leaves one for the wide multiplexers.
        state_word = Signal(WORD_BITS, reset_less=True)
        with m.If(~words.pause):
            m.d.sync += state_word.eq(word_of(states, word))
        m.d.comb += [
            self.states.eq(Cat(states)),
            words.state_word.eq(state_word),
            words.last_word.eq(word == self.last_neuron[BIT_IN_WORD:]),
        ]

        # A word of flips waits here until every bank has taken its share.
        flips, flips_word = Signal(WORD_BITS, reset_less=True), Signal.like(word, name="flips_word")
        waiting, all_queued = Signal(self.config.columns), Signal(name="all_queued")
        target, has_target = Signal(WORD_BITS, reset_less=True), Signal(name="has_target")
        m.d.comb += words.target.ready.eq(words.move & ~has_target & ~all_queued)
        with m.If(~has_target):
            m.d.sync += [
                target.eq(words.target.payload),
                has_target.eq(words.target.valid & words.target.ready),
            ]
        choice, ready = self._choose(m)
        queue = (has_target | jobs.all_errors | ready) & ~all_queued & (waiting == 0)
        with m.If(waiting == 0):
            chosen = self.error_word & choice
            m.d.sync += [
                flips.eq(Mux(has_target, target ^ state_word, chosen)),
                flips_word.eq(word),
            ]
        with m.If(queue):
            m.d.sync += [waiting.eq(-1), has_target.eq(0), all_queued.eq(words.last_word)]
        with m.If(queue | words.next_word):
            m.d.sync += word.eq(Mux(words.last_word, 0, word + 1))
        sums_only = jobs.withdraw | jobs.restore
        for number, ours in enumerate(states):
            apply = register(m, queue & ~sums_only & (word == number), "apply")
            m.d.sync += ours.eq(ours ^ gated(flips, apply))

        picking = self._pick(m, flips, flips_word, waiting)
        done = all_queued & (waiting == 0) & ~picking & ~beat.valid
        with m.If(done):
            m.d.sync += all_queued.eq(0)
        m.d.comb += [
            jobs.done.eq(done),
            words.done.eq(done),
            jobs.flipping.eq(Cat(bank.active & beat.ready for bank in beat.payload.banks)),
            words.last_target.eq(target),
            beat.payload.half.eq(sums_only),
            beat.payload.undo.eq(jobs.withdraw),
            self.lanes.claim.eq(beat.valid),
        ]
        return m

    def _choose(self, m: Module) -> tuple[Value, Value]:
        """The bits of the word that may flip, and when they are ready for `one_error`.

        The cursor's bit is decoded as a byte and a bit, which the next LUT has room to join.
        """
        one, neuron = self.jobs.one_error, self.neuron
        here = self.words.word == neuron[BIT_IN_WORD:]
        in_word = register(
            m, Cat(~one | here & (neuron[3:BIT_IN_WORD] == k) for k in range(4)), "byte"
        )
        in_byte = register(m, Cat(~one | (neuron[:3] == k) for k in range(8)), "bit")
        # The lanes take two cycles to turn from the cursor's errors to this word's.
        ready = one & delayed(m, one, 2, "one")[-1]
        return Cat(byte & bit for byte in in_word for bit in in_byte), ready

    def _pick(self, m: Module, flips: Value, word: Value, waiting: Value) -> Value:
        """Send each bank's flips, lowest first. Returns whether any remain."""
        banks, folds, beat = self.config.columns, self.config.folds, self.lanes.beat
        advance, remain, picked = ~beat.valid | beat.ready, [], []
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

            out = Signal.like(beat.payload.banks[bank], name=f"out_{bank}")
            m.d.comb += beat.payload.banks[bank].eq(out)
            with m.If(advance):
                m.d.sync += [
                    out.active.eq(found & ~self.jobs.silent),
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
            m.d.sync += beat.valid.eq(Cat(picked).any())
        return Cat(remain).any()
