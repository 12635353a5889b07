"""Tells the host that the board is still at work."""

from amaranth.hdl import Const, Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from thresyn.common import cobs
from thresyn.hdl.lib.pipeline import register
from thresyn.model.link import Kind, frame

BUSY_FRAME = cobs.encode(frame(Kind.BUSY)) + b"\0"


class Heartbeat(wiring.Component):
    """Passes `replies` to the `line`, and adds a BUSY frame after each period in which the board
    was `working` but sent nothing. A period ends whenever `phase` changes.
    """

    def __init__(self) -> None:
        super().__init__(
            {
                "phase": In(1),
                "working": In(1),
                "replies": In(stream.Signature(8)),
                "line": Out(stream.Signature(8)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        period_ends = self.phase != register(m, self.phase, "last_phase")
        worked, sent, beating = Signal(), Signal(), Signal(name="beating")
        place = Signal(range(len(BUSY_FRAME)))
        m.d.sync += [
            worked.eq(worked & ~period_ends | self.working),
            sent.eq(sent & ~period_ends | self.line.valid),
        ]
        with m.If(beating):
            busy_frame = Const(int.from_bytes(BUSY_FRAME, "little"), 8 * len(BUSY_FRAME))
            m.d.comb += [
                self.line.valid.eq(1),
                self.line.payload.eq(busy_frame.word_select(place, 8)),
            ]
            with m.If(self.line.ready):
                m.d.sync += [place.eq(place + 1), beating.eq(place != len(BUSY_FRAME) - 1)]
        with m.Else():
            wiring.connect(m, wiring.flipped(self.replies), wiring.flipped(self.line))
            m.d.sync += [
                place.eq(0),
                beating.eq(period_ends & worked & ~sent & ~self.replies.valid),
            ]
        return m
