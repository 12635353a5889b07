"""An engine that answers frames, whatever carries them."""

from amaranth.hdl import Module
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from thresyn.hdl.engines import core_for
from thresyn.hdl.link.responder import Responder
from thresyn.hdl.link.transport import TRANSPORT, WIDE_TRANSPORT
from thresyn.model.config import EngineConfig


class Endpoint(wiring.Component):
    """Answers a HELLO with `identity`, and is `greeted` meanwhile."""

    def __init__(
        self, config: EngineConfig, identity: bytes, contents: object = None, *, wide: bool = False
    ) -> None:
        self.config, self.identity, self.contents, self.wide = config, identity, contents, wide
        super().__init__({"frames": In(WIDE_TRANSPORT if wide else TRANSPORT), "greeted": Out(1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.responder = responder = Responder(self.identity, wide=self.wide)
        m.submodules.core = core = core_for(self.config, self.contents)
        wiring.connect(m, wiring.flipped(self.frames), responder.frames)
        wiring.connect(m, responder.engine, core)
        m.d.comb += self.greeted.eq(responder.greeted)
        return m
