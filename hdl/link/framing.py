"""The transport for any stream of bytes: frames with a CRC, in COBS."""

from amaranth.hdl import Module
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from thresyn.hdl.lib.connections import alike
from thresyn.hdl.link.heartbeat import Heartbeat
from thresyn.hdl.link.receiver import FrameReceiver
from thresyn.hdl.link.sender import FrameSender
from thresyn.hdl.link.transport import TRANSPORT
from thresyn.model.baud import RUNG_BITS
from thresyn.model.link import LinkConfig


class ByteFraming(wiring.Component):
    """Takes a `byte` at each `strobe`, as `FrameReceiver` does, and sends bytes on the `line`.

    `phase` times the `Heartbeat`.
    """

    def __init__(self, link: LinkConfig) -> None:
        self.link = link
        super().__init__(
            {
                "byte": In(8),
                "strobe": In(1),
                "broken": In(1),
                "rung": Out(RUNG_BITS),
                "line": Out(stream.Signature(8)),
                "phase": In(1),
                "dropped": Out(1),
                "frames": Out(TRANSPORT),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        link, frames = self.link, self.frames
        m.submodules.receiver = receiver = FrameReceiver(
            depth=link.window, single_port=link.single_ports > 0
        )
        m.submodules.sender = sender = FrameSender(
            depth=link.reply_buffer, single_port=link.single_ports > 1
        )
        m.submodules.heartbeat = heartbeat = Heartbeat()
        wiring.connect(m, receiver.words, wiring.flipped(frames.request))
        wiring.connect(m, wiring.flipped(frames.reply), sender.frame)
        wiring.connect(m, sender.bytes, heartbeat.replies)
        wiring.connect(m, heartbeat.line, wiring.flipped(self.line))
        m.d.comb += [
            *alike(receiver, self, "byte", "strobe", "broken"),
            *alike(self, receiver, "dropped", "rung"),
            heartbeat.phase.eq(self.phase),
            heartbeat.working.eq(frames.busy | self.strobe),
        ]
        return m
