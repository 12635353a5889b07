"""Checks datagrams, and passes on the frames of those that are intact and new."""

from amaranth.hdl import Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from thresyn.hdl.lib.pipeline import register
from thresyn.hdl.link.ethernet.cores import DATAGRAM_WORD, PEER
from thresyn.hdl.link.ethernet.crc import crc32
from thresyn.hdl.link.ethernet.packets import PacketQueue
from thresyn.hdl.link.transport import FRAME_WORD
from thresyn.model.commands import WORD_BITS
from thresyn.model.ethernet import SERIAL_BITS
from thresyn.model.link import CRC_RESIDUE


class DatagramReceiver(wiring.Component):
    """Is always ready, and holds `window` bytes of frames. One that finds no room is dropped.

    `accepted` is the serial of the latest frame, and `host` is who sent it. Whoever sends an old
    serial, or no frame, is offered as an `asker`, unless another is waiting.
    """

    def __init__(self, window: int) -> None:
        self.window = window
        super().__init__(
            {
                "incoming": In(stream.Signature(DATAGRAM_WORD)),
                "sender": In(PEER),
                "words": Out(stream.Signature(FRAME_WORD)),
                "accepted": Out(SERIAL_BITS),
                "host": Out(PEER),
                "asker": Out(stream.Signature(PEER)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.queue = queue = PacketQueue(FRAME_WORD, self.window // 4)
        wiring.connect(m, queue.entries, wiring.flipped(self.words))
        incoming, first, crc = (
            self.incoming,
            Signal(init=1),
            Signal(WORD_BITS, reset_less=True, name="crc"),
        )
        m.d.comb += incoming.ready.eq(1)
        with m.If(incoming.valid):
            m.d.sync += first.eq(incoming.payload.last)
            m.d.sync += crc.eq(crc32(incoming.payload.data, Mux(first, 0, crc)))

        # A cycle later, the CRC includes the word.
        word, valid = register(m, incoming.payload, "word"), register(m, incoming.valid, "valid")
        serial, has_serial, has_frame = (
            Signal(SERIAL_BITS, reset_less=True),
            Signal(),
            Signal(name="has_frame"),
        )
        with m.If(valid):
            m.d.sync += [has_serial.eq(~word.last), has_frame.eq(has_serial & ~word.last)]
            with m.If(~has_serial):
                m.d.sync += serial.eq(word.data)
        is_later = (self.accepted - serial)[SERIAL_BITS - 1]
        intact, new = valid & word.last & has_serial & (crc == CRC_RESIDUE), has_frame & is_later
        # The CRC's own word is not needed again, so it becomes the end marker.
        m.d.comb += [
            queue.entry.data.eq(word.data),
            queue.entry.data[:8].eq(Mux(word.last, 0, word.data[:8])),
            queue.entry.end.eq(word.last),
            queue.write.eq(valid & has_serial),
            queue.last.eq(word.last),
            queue.good.eq(intact & new),
        ]
        with m.If(self.asker.ready):
            m.d.sync += self.asker.valid.eq(0)
        with m.If(intact & new):
            m.d.sync += [self.accepted.eq(serial), self.host.eq(self.sender)]
        with m.Elif(intact & ~self.asker.valid):
            m.d.sync += [self.asker.valid.eq(1), self.asker.payload.eq(self.sender)]
        return m
