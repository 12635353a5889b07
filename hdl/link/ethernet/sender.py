"""Sends replies, heartbeats and the latest serial, each as a datagram."""

from amaranth.hdl import Module, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.fifo import SyncFIFO
from amaranth.lib.wiring import In, Out

from thresyn.hdl.lib.states import Merge, StateMachine
from thresyn.hdl.link.ethernet.cores import DATAGRAM_WORD, PEER
from thresyn.hdl.link.ethernet.crc import crc32
from thresyn.hdl.link.ethernet.packets import PacketQueue
from thresyn.hdl.link.transport import FRAME_WORD
from thresyn.model.commands import WORD_BITS, pack_fields
from thresyn.model.ethernet import LONGEST_DATAGRAM, REPLY_WORDS, SERIAL_BITS
from thresyn.model.link import HEADER, Kind

BUSY_HEADER = int(pack_fields(HEADER, {"nonce": 0, "sequence": 0, "kind": Kind.BUSY}))
AROUND_A_FRAME = 3
"""Words: two serials and the CRC."""
LONGEST_FRAME = LONGEST_DATAGRAM // 4 - AROUND_A_FRAME


def _has_lasted(m: Module, condition: Value, cycles: int) -> Value:
    timer = Signal(range(cycles + 1))
    with m.If(~condition):
        m.d.sync += timer.eq(0)
    with m.Elif(timer != cycles):
        m.d.sync += timer.eq(timer + 1)
    return timer == cycles


class DatagramSender(wiring.Component):
    """Sends each `reply` to the `host` once it is whole, since UDP states its length first.

    It sends a BUSY frame after `heartbeat` quiet cycles of being `busy`. Replies that have had no
    room for `patience` cycles are dropped, so that a dead network cannot hold the engine.
    """

    def __init__(self, *, heartbeat: int, patience: int) -> None:
        self.heartbeat, self.patience = heartbeat, patience
        super().__init__(
            {
                "reply": In(stream.Signature(FRAME_WORD)),
                "busy": In(1),
                "accepted": In(SERIAL_BITS),
                "host": In(PEER),
                "asker": In(stream.Signature(PEER)),
                "outgoing": Out(stream.Signature(DATAGRAM_WORD)),
                "recipient": Out(PEER),
                "length": Out(16),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.queue = queue = PacketQueue(FRAME_WORD, REPLY_WORDS)
        m.submodules.lengths = lengths = SyncFIFO(width=LONGEST_FRAME.bit_length(), depth=8)
        self._keep(m, queue, lengths)
        self._send(m, platform, queue.entries, lengths.r_stream)
        return m

    def _keep(self, m: Module, queue: PacketQueue, lengths: SyncFIFO) -> None:
        reply, room, words = (
            self.reply,
            queue.room & lengths.w_rdy,
            Signal.like(lengths.w_data, name="words"),
        )
        m.d.comb += [
            reply.ready.eq(room | _has_lasted(m, ~room, self.patience)),
            queue.entry.eq(reply.payload),
            queue.write.eq(reply.valid & reply.ready),
            queue.last.eq(reply.payload.end),
            queue.good.eq(lengths.w_rdy & (words <= LONGEST_FRAME)),
            lengths.w_en.eq(queue.kept),
            lengths.w_data.eq(words),
        ]
        with m.If(queue.write & queue.last):
            m.d.sync += words.eq(0)
        with m.Elif(queue.write & (words <= LONGEST_FRAME)):
            m.d.sync += words.eq(words + 1)

    def _send(
        self, m: Module, platform: object, frames: stream.Interface, lengths: stream.Interface
    ) -> None:
        outgoing, word = self.outgoing, Merge(m, WORD_BITS)
        crc = Signal(WORD_BITS, reset_less=True)
        with m.If(outgoing.ready):
            m.d.sync += crc.eq(crc32(word.word, crc))
        serial, left = Signal(SERIAL_BITS), Signal.like(lengths.payload)
        beat_due, is_reply = Signal(), Signal(name="is_reply")

        def begin(recipient: Value, words: Value | int) -> None:
            m.d.sync += [self.recipient.eq(recipient), self.length.eq(4 * (AROUND_A_FRAME + words))]
            m.d.sync += [left.eq(words), serial.eq(serial + 1)]
            fsm.goto("ACCEPTED")

        with StateMachine(m, platform) as fsm:
            with fsm.state("IDLE"):
                m.d.comb += self.asker.ready.eq(1)
                m.d.sync += [crc.eq(0), is_reply.eq(0)]
                with m.If(self.asker.valid):
                    begin(self.asker.payload, 0)
                with m.Elif(lengths.valid):
                    m.d.comb += lengths.ready.eq(1)
                    m.d.sync += is_reply.eq(1)
                    begin(self.host, lengths.payload)
                with m.Elif(beat_due):
                    begin(self.host, 1)
            with fsm.state("ACCEPTED"):
                word.offer(self.accepted)
                with m.If(outgoing.ready):
                    fsm.goto("SERIAL")
            with fsm.state("SERIAL"):
                word.offer(serial)
                with m.If(outgoing.ready & is_reply):
                    fsm.goto("REPLY")
                with m.Elif(outgoing.ready):
                    fsm.branch(left[0], "BUSY", "CRC")
            with fsm.state("BUSY"):
                word.offer(BUSY_HEADER)
                with m.If(outgoing.ready):
                    fsm.goto("CRC")
            with fsm.state("REPLY"):
                word.offer(frames.payload.data)
                with m.If(outgoing.ready):
                    m.d.comb += frames.ready.eq(1)
                    m.d.sync += left.eq(left - 1)
                    with m.If(left == 1):
                        fsm.goto("CRC")
            with fsm.state("CRC"):
                word.offer(crc)
                m.d.comb += outgoing.payload.last.eq(1)
                with m.If(outgoing.ready):
                    m.d.comb += frames.ready.eq(is_reply)  # Its end marker.
                    fsm.goto("IDLE")
        word.finish()
        to_host = fsm.active["BUSY"] | fsm.active["REPLY"]
        m.d.comb += [
            beat_due.eq(_has_lasted(m, self.busy & ~to_host, self.heartbeat)),
            outgoing.valid.eq(word.offered),
            outgoing.payload.data.eq(word.word),
        ]
