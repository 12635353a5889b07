"""Adds the CRC to frames, encodes them, and sends each once it is whole."""

from amaranth.hdl import Cat, Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from thresyn.common.cobs import LONGEST_RUN
from thresyn.hdl.lib.pipeline import register
from thresyn.hdl.lib.states import StateMachine
from thresyn.hdl.link.crc import Crc32
from thresyn.hdl.link.ring import Ring
from thresyn.hdl.link.transport import FRAME_BYTE


class FrameSender(wiring.Component):
    """COBS needs to see ahead, so each block's code byte is written after the block.

    A frame must be smaller than `depth` once encoded. `bytes` has no long gap inside a frame.
    """

    def __init__(self, *, depth: int, single_port: bool = False) -> None:
        self.depth, self.single_port = depth, single_port
        super().__init__(
            {"frame": In(stream.Signature(FRAME_BYTE)), "bytes": Out(stream.Signature(8))}
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.ring = ring = Ring(width=8, depth=self.depth, single_port=self.single_port)
        m.submodules.crc = crc = Crc32()
        wiring.connect(m, ring.entries, wiring.flipped(self.bytes))

        byte, tail = Signal(8, reset_less=True), Signal.like(ring.head, name="tail")
        closing, crc_bytes = Signal(), Signal(3, name="crc_bytes")
        crc_sent = crc_bytes[2]
        code, code_place = (
            Signal(8, reset_less=True),
            Signal.like(ring.head, reset_less=True, name="code_place"),
        )
        block_full = Signal(reset_less=True)
        zero = register(m, byte == 0, "zero")
        room = register(m, ~ring.full_at(tail), "room")
        m.d.comb += [ring.address.eq(tail), ring.data.eq(byte)]
        # The byte rotates through the CRC. At the frame's end, the CRC shifts into it.
        m.d.comb += crc.bit.eq(Mux(closing, ~crc.lowest, byte[0]))
        with m.If(crc.busy):
            m.d.sync += byte.eq(Cat(byte[1:], crc.bit ^ closing))

        with StateMachine(m, platform, "BEGIN") as fsm:
            with fsm.state("BEGIN"):
                m.d.comb += crc.start.eq(1)
                m.d.sync += [closing.eq(0), crc_bytes.eq(0), ring.committed.eq(tail)]
                fsm.goto("OPEN_BLOCK")
            with fsm.state("OPEN_BLOCK"), m.If(room):
                m.d.sync += [code_place.eq(tail), tail.eq(tail + 1), code.eq(1), block_full.eq(0)]
                fsm.goto("TAKE")
            with fsm.state("TAKE"):
                with m.If(block_full):
                    m.d.sync += byte.eq(code)
                    fsm.goto("CLOSE_BLOCK")
                with m.Elif(crc_sent):
                    m.d.sync += byte.eq(code)
                    fsm.goto("LAST_BLOCK")
                with m.Elif(closing):
                    m.d.comb += crc.take.eq(1)
                    m.d.sync += crc_bytes.eq(crc_bytes + 1)
                    fsm.goto("EXAMINE")
                with m.Else():
                    m.d.comb += self.frame.ready.eq(1)
                    m.d.sync += byte.eq(self.frame.payload.data)
                    with m.If(self.frame.valid & self.frame.payload.end):
                        m.d.sync += closing.eq(1)
                    with m.Elif(self.frame.valid):
                        m.d.comb += crc.take.eq(1)
                        fsm.goto("EXAMINE")
            with fsm.state("EXAMINE"), m.If(room & ~crc.busy):
                fsm.goto("STORE")
            with fsm.state("STORE"):
                with m.If(zero):
                    m.d.sync += byte.eq(code)
                    fsm.goto("CLOSE_BLOCK")
                with m.Else():
                    m.d.comb += ring.write.eq(1)
                    m.d.sync += [tail.eq(tail + 1), code.eq(code + 1)]
                    m.d.sync += block_full.eq(code == LONGEST_RUN)
                    fsm.goto("TAKE")
            for name, then in (("CLOSE_BLOCK", "OPEN_BLOCK"), ("LAST_BLOCK", "DELIMIT")):
                with fsm.state(name):
                    m.d.comb += [ring.write.eq(1), ring.address.eq(code_place)]
                    m.d.sync += byte.eq(0)
                    fsm.goto(then)
            with fsm.state("DELIMIT"), m.If(room):
                m.d.comb += ring.write.eq(1)
                m.d.sync += tail.eq(tail + 1)
                fsm.goto("BEGIN")
        return m
