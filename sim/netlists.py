"""Elaborated designs, kept because a large one takes seconds to elaborate."""

import hashlib
from collections.abc import Callable
from pathlib import Path

from amaranth.hdl import Elaboratable

from thresyn.common import progress
from thresyn.hdl.engines import core_for
from thresyn.hdl.netlist import to_rtlil
from thresyn.model.config import EngineConfig
from thresyn.sim.cache import cached, digest, source_digest

NETLIST = "design.il"


def netlist(
    parameters: object, design: Callable[[], Elaboratable], platform: object = None
) -> tuple[Path, str]:
    """The RTLIL file of `design()` and its hash. `parameters` are all that it depends on."""

    def elaborate(folder: Path) -> None:
        with progress.task("Elaborating the design"):
            text = to_rtlil(design(), platform=platform).encode()
        (folder / NETLIST).write_bytes(text)
        (folder / "hash").write_text(hashlib.sha256(text).hexdigest())

    folder = cached("netlists", digest(source_digest(), parameters), elaborate)
    return folder / NETLIST, (folder / "hash").read_text()


def build_id(config: EngineConfig) -> int:
    """The first 32 bits of the hash of the engine's netlist, which a board announces."""
    return int(netlist((config, None), lambda: core_for(config))[1][:8], 16)
