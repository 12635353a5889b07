"""CRC-32 a bit at a time, which takes a third of the logic of a byte at a time."""

from amaranth.hdl import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.crc.catalog import CRC32_ISO_HDLC
from amaranth.lib.wiring import In, Out


class Crc32(wiring.Component):
    """After `take`, it is `busy` for eight cycles, and takes a `bit` in each, lowest first.

    `start` begins afresh. `lowest` is the CRC's lowest bit: taking its inverse shifts the CRC out.
    """

    def __init__(self) -> None:
        super().__init__(
            {
                "start": In(1),
                "take": In(1),
                "bit": In(1),
                "busy": Out(1),
                "lowest": Out(1),
                "matches": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.processor = processor = CRC32_ISO_HDLC(data_width=1).create()
        place = Signal(3)
        with m.If(self.busy):
            m.d.sync += [place.eq(place + 1), self.busy.eq(place != 7)]
        with m.Else():
            m.d.sync += self.busy.eq(self.take)
        m.d.comb += [
            processor.start.eq(self.start),
            processor.valid.eq(self.busy & ~self.start),
            processor.data.eq(self.bit),
            self.lowest.eq(processor.crc[0]),
            self.matches.eq(processor.match_detected),
        ]
        return m
