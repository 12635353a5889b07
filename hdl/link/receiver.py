"""Decodes and checks frames, and passes on only the good ones."""

from amaranth.hdl import Cat, Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from thresyn.hdl.link.crc import Crc32
from thresyn.hdl.link.ring import Ring
from thresyn.hdl.pipeline import register
from thresyn.model.commands import WORD_BITS

FRAME_WORD = data.StructLayout({"data": WORD_BITS, "end": 1})
"""After each frame's header and payload comes a word with `end` set and a low byte of zero."""


class FrameReceiver(wiring.Component):
    """Takes a byte at each `strobe`, at least twelve cycles apart.

    A frame is dropped, with a pulse of `dropped`, if its encoding, length or CRC is wrong, or if
    the buffer has no room for it.
    """

    def __init__(self, *, depth: int, single_port: bool = False) -> None:
        self.depth, self.single_port = depth, single_port
        super().__init__(
            {
                "byte": In(8),
                "strobe": In(1),
                "words": Out(stream.Signature(FRAME_WORD)),
                "dropped": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.ring = ring = Ring(width=9, depth=self.depth, single_port=self.single_port)
        m.submodules.crc = crc = Crc32()

        # COBS: a code byte n is followed by n - 1 bytes, and then by a zero unless n is 255.
        left, zero_due, store, close = Signal(8), Signal(), Signal(), Signal()
        decoded, whole = Signal(8, reset_less=True), Signal()
        delimiter, at_code = self.byte == 0, left[1:] == 0
        m.d.sync += [store.eq(0), close.eq(0)]
        with m.If(self.strobe):
            m.d.sync += decoded.eq(Mux(at_code, 0, self.byte))
            with m.If(delimiter):
                m.d.sync += [close.eq(1), whole.eq(at_code), left.eq(0), zero_due.eq(0)]
            with m.Elif(at_code):
                m.d.sync += [store.eq(zero_due), left.eq(self.byte), zero_due.eq(self.byte != 255)]
            with m.Else():
                m.d.sync += [store.eq(1), left.eq(left - 1)]

        tail, overrun, words = Signal.like(ring.head), Signal(), Signal(2)
        full = register(m, (tail + 1)[: len(tail)] == ring.head, "full")
        intact = register(m, crc.matches & ~overrun & words[1] & (tail[:2] == 0), "intact")
        # The CRC's own word is not needed again, so it becomes the end marker.
        accept = close & whole & intact
        m.d.comb += [
            crc.byte.eq(decoded),
            crc.take.eq(store),
            crc.start.eq(close),
            ring.write.eq(store & ~full | accept),
            ring.address.eq(Cat(tail[:2], tail[2:] - close)),
            ring.data.eq(Cat(decoded, close)),
        ]
        with m.If(store & full):
            m.d.sync += overrun.eq(1)
        with m.Elif(store):
            m.d.sync += tail.eq(tail + 1)
            with m.If(tail[:2] == 3):
                m.d.sync += words.eq(Cat(1, words[0]))
        with m.If(close):
            m.d.sync += [overrun.eq(0), words.eq(0)]
            with m.If(accept):
                m.d.sync += ring.committed[2:].eq(tail[2:])
            with m.Else():
                m.d.sync += tail.eq(ring.committed)
        m.d.sync += self.dropped.eq(close & ~accept & (words[0] | tail[:2].any()))

        self._gather(m, ring)
        return m

    def _gather(self, m: Module, ring: Ring) -> None:
        entry, word, place = ring.entries.payload, Signal(FRAME_WORD, reset_less=True), Signal(2)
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
