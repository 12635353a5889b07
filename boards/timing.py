"""The fastest clock of a placed design, with the delay that nextpnr leaves out."""

import functools
import json
import math
import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from thresyn.common.errors import ToolError

REPORT, DELAYS = "report.json", "delays.sdf"
ICE40_DSP = "ICESTORM_DSP"
ICE40_DSP_PS = 4000
"""From a DSP's clock to its output. icestorm measures up to 3.9 ns, where nextpnr takes 0.1."""

_PS = r"\(\d+:\d+:(\d+)\)"
_CELL = re.compile(r'\(CELLTYPE "(\w+)"\)\s*\(INSTANCE (\S*)\)(.*?)(?=\(CELLTYPE|\Z)', re.DOTALL)
_WIRE = re.compile(rf"\(INTERCONNECT (\S+) (\S+) {_PS}")
_THROUGH = re.compile(rf"\(IOPATH (\S+) (\S+) {_PS}")
_SETUP = re.compile(rf"\(SETUPHOLD \(posedge (\S+)\) \(posedge \S+\) {_PS}")


@dataclass(frozen=True)
class Domain:
    name: str
    clock_mhz: float
    fmax_mhz: float

    @property
    def headroom(self) -> float:
        """Timing is met at 1 or more."""
        return self.fmax_mhz / self.clock_mhz


def timed_domains(folder: Path, clocks: Mapping[str, float]) -> list[Domain]:
    """The Fmax of each of `clocks`, the first of which is the engine's.

    nextpnr's names for clocks are arbitrary, so the others are known by their frequency. Where two
    are alike, or a tool splits one, the slowest part counts.
    """
    report = json.loads((folder / REPORT).read_text())
    limits: dict[str, list[float]] = {name: [] for name in clocks}
    engine = next(iter(clocks))
    for net in report["fmax"].values():
        wanted = net["constraint"]
        alike = [name for name in clocks if math.isclose(clocks[name], wanted, rel_tol=2e-3)]
        for name in alike or [engine]:
            limits[name].append(net["achieved"])
    if report["utilization"].get(ICE40_DSP, {}).get("used"):
        from_dsp = ICE40_DSP_PS + _longest_from_dsp((folder / DELAYS).read_text())
        limits[engine].append(1e6 / from_dsp)
    if untimed := [name for name in clocks if not limits[name]]:
        raise ToolError(f"nextpnr did not time the {untimed[0]} clock.")
    return [Domain(name, mhz, min(limits[name])) for name, mhz in clocks.items()]


def _longest_from_dsp(sdf: str) -> float:
    """Picoseconds from any DSP's output to a register, in the delays that nextpnr wrote.

    Its report has only the one longest path, which may start elsewhere.
    """
    following: dict[str, list[tuple[str, int]]] = defaultdict(list)
    setups, starts = dict[str, int](), []
    for source, sink, delay in _WIRE.findall(sdf):
        following[source].append((sink, int(delay)))
    for kind, cell, text in _CELL.findall(sdf):
        setups |= {f"{cell}/{port}": int(delay) for port, delay in _SETUP.findall(text)}
        for source, sink, delay in _THROUGH.findall(text):
            following[f"{cell}/{source}"].append((f"{cell}/{sink}", int(delay)))
            if kind == ICE40_DSP:
                starts.append(f"{cell}/{sink}")

    @functools.cache
    def longest(pin: str) -> float:
        onwards = [delay + longest(sink) for sink, delay in following[pin]]
        return max([setups.get(pin, -math.inf), *onwards])

    return max(0, *map(longest, starts))
