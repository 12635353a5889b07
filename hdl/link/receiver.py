"""Decodes and checks frames, and passes on only the good ones."""

from amaranth.hdl import Cat, Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from thresyn.common.cobs import LONGEST_RUN
from thresyn.hdl.lib.pipeline import register
from thresyn.hdl.link.crc import Crc32
from thresyn.hdl.link.ring import Ring
from thresyn.hdl.link.transport import FRAME_WORD
from thresyn.model.baud import RUNG_BITS


class CobsDecoder(wiring.Component):
    """A cycle after each `strobe`, may pulse `store` with a `decoded` byte, or `close` at the end
    of a frame. `whole` then says whether its last block was complete, and `decoded` is zero.
    After that, `shift` moves `decoded` down a bit each cycle.

    A code byte n is followed by n - 1 bytes, and then by a zero unless the run was the longest.
    """

    def __init__(self) -> None:
        super().__init__(
            {
                "byte": In(8),
                "strobe": In(1),
                "shift": In(1),
                "decoded": Out(8),
                "store": Out(1),
                "close": Out(1),
                "whole": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        left, zero_due, decoded = Signal(8), Signal(), Signal(8, reset_less=True, name="decoded")
        delimiter, at_code = self.byte == 0, left[1:] == 0
        m.d.comb += self.decoded.eq(decoded)
        m.d.sync += [self.store.eq(0), self.close.eq(0)]
        with m.If(self.shift):
            m.d.sync += decoded.eq(decoded[1:])
        with m.If(self.strobe):
            m.d.sync += decoded.eq(Mux(at_code, 0, self.byte))
            with m.If(delimiter):
                m.d.sync += [self.close.eq(1), self.whole.eq(at_code), left.eq(0), zero_due.eq(0)]
            with m.Elif(at_code):
                m.d.sync += [self.store.eq(zero_due), left.eq(self.byte)]
                m.d.sync += zero_due.eq(self.byte != LONGEST_RUN + 1)
            with m.Else():
                m.d.sync += [self.store.eq(1), left.eq(left - 1)]
        return m


class FrameReceiver(wiring.Component):
    """Takes a byte at each `strobe`, at least twelve cycles apart.

    A frame is dropped, with a pulse of `dropped`, if its encoding or CRC is wrong, or if the buffer
    has no room for it. One that is not whole words only sets the UART's `rung`, by its length, and
    `broken` sets that back to 0. So the responder never hears of a change of rate.
    """

    def __init__(self, *, depth: int, single_port: bool = False) -> None:
        self.depth, self.single_port = depth, single_port
        super().__init__(
            {
                "byte": In(8),
                "strobe": In(1),
                "broken": In(1),
                "rung": Out(RUNG_BITS),
                "words": Out(stream.Signature(FRAME_WORD)),
                "dropped": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.cobs = cobs = CobsDecoder()
        m.submodules.crc = crc = Crc32()
        m.submodules.ring = ring = Ring(width=9, depth=self.depth, single_port=self.single_port)
        m.d.comb += [
            cobs.byte.eq(self.byte),
            cobs.strobe.eq(self.strobe),
            cobs.shift.eq(crc.busy),
            crc.bit.eq(cobs.decoded[0]),
            crc.take.eq(cobs.store),
            crc.start.eq(cobs.close),
        ]
        self._keep(m, cobs, crc, ring)
        self._gather(m, ring)
        return m

    def _keep(self, m: Module, cobs: CobsDecoder, crc: Crc32, ring: Ring) -> None:
        """Write each byte to the ring. At the frame's end, commit them all or take them back."""
        tail, overrun, one_word, two_words = Signal.like(ring.head), Signal(), Signal(), Signal()
        place, word = tail[:2], tail[2:]
        full = register(m, ring.full_at(tail), "full")
        checked = register(m, crc.matches & ~overrun, "checked")
        in_words = register(m, two_words & (place == 0), "in_words")
        intact = cobs.close & cobs.whole & checked
        accept = intact & in_words
        with m.If(self.broken):
            m.d.sync += self.rung.eq(0)
        with m.Elif(intact & place.any()):
            m.d.sync += self.rung.eq(Cat(place, two_words))
        # The CRC's own word is not needed again, so it becomes the end marker.
        m.d.comb += [
            ring.write.eq(cobs.store & ~full | accept),
            ring.address.eq(Cat(place, word - cobs.close)),
            ring.data.eq(Cat(cobs.decoded, cobs.close)),
        ]
        with m.If(cobs.store & full):
            m.d.sync += overrun.eq(1)
        with m.Elif(cobs.store):
            m.d.sync += tail.eq(tail + 1)
            with m.If(place == 3):
                m.d.sync += [one_word.eq(1), two_words.eq(one_word)]
        with m.If(cobs.close):
            m.d.sync += [overrun.eq(0), one_word.eq(0), two_words.eq(0)]
            with m.If(accept):
                m.d.sync += ring.committed[2:].eq(word)
            with m.Else():
                m.d.sync += tail.eq(ring.committed)
        m.d.sync += self.dropped.eq(cobs.close & ~intact & (one_word | place.any()))

    def _gather(self, m: Module, ring: Ring) -> None:
        """Join the ring's bytes into words."""
        entry, word, place = (
            ring.entries.payload,
            Signal(FRAME_WORD, reset_less=True),
            Signal(2, name="place"),
        )
        m.d.comb += [ring.entries.ready.eq(~self.words.valid), self.words.payload.eq(word)]
        with m.If(self.words.valid):
            m.d.sync += self.words.valid.eq(~self.words.ready)
        with m.Elif(ring.entries.valid):
            m.d.sync += [
                word.data.eq(Cat(word.data[8:], entry[:8])),
                place.eq(place + 1),
                self.words.valid.eq(place == 3),
            ]
            with m.If(place == 0):
                m.d.sync += word.end.eq(entry[8])
