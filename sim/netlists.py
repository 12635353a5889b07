"""Elaborated designs, kept because a large one takes seconds to elaborate."""

import hashlib
from collections.abc import Callable
from pathlib import Path

from amaranth.hdl import Elaboratable

from thresyn.common import progress
from thresyn.hdl.engines import ENGINES
from thresyn.hdl.link.top import Top
from thresyn.hdl.netlist import to_rtlil
from thresyn.model.config import EngineConfig
from thresyn.model.link import LinkConfig, identity
from thresyn.sim.cache import cached, digest, source_digest

NETLIST = "design.il"


def netlist(
    parameters: object,
    design: Callable[[], Elaboratable],
    platform: object = None,
    modules: Callable[[], str] = str,
) -> tuple[Path, str]:
    """The RTLIL file of `design()` and its hash. `parameters` are all that it depends on.

    `modules()` is the RTLIL of those that it instantiates.
    """

    def elaborate(folder: Path) -> None:
        with progress.task("Elaborating the design"):
            text = to_rtlil(top := design(), platform=platform) + modules()
        hashed = hashlib.sha256(text.encode()).hexdigest()
        if isinstance(top := getattr(top, "top", top), Top):  # It may be wrapped.
            text = stamp(text, top.config, top.link, int(hashed[:8], 16))
        (folder / NETLIST).write_bytes(text.encode())
        (folder / "hash").write_text(hashed)

    folder = cached("netlists", digest(source_digest(), parameters), elaborate)
    return folder / NETLIST, (folder / "hash").read_text()


def stamp(rtlil: str, config: EngineConfig, link: LinkConfig, build_id: int) -> str:
    """A top level's netlist, with `build_id` put into the constant that holds its identity."""

    def bits(build_id: int) -> str:
        # From the clock on, it is the same whatever the UART.
        about = identity(ENGINES[config.engine].number, config, link, build_id)[4:]
        return f"{int.from_bytes(about, 'little'):0{8 * len(about)}b}"

    blank = bits(0)
    assert blank in rtlil, "The responder must keep the identity in one constant."
    return rtlil.replace(blank, bits(build_id))
