"""The fastest clock of a placed design, with the delay that nextpnr leaves out."""

import functools
import json
import math
import re
from collections import defaultdict
from pathlib import Path

REPORT, DELAYS = "report.json", "delays.sdf"
ICE40_DSP = "ICESTORM_DSP"
ICE40_DSP_PS = 4000
"""From a DSP's clock to its output. icestorm measures up to 3.9 ns, where nextpnr takes 0.1."""

_PS = r"\(\d+:\d+:(\d+)\)"
_CELL = re.compile(r'\(CELLTYPE "(\w+)"\)\s*\(INSTANCE (\S*)\)(.*?)(?=\(CELLTYPE|\Z)', re.DOTALL)
_WIRE = re.compile(rf"\(INTERCONNECT (\S+) (\S+) {_PS}")
_THROUGH = re.compile(rf"\(IOPATH (\S+) (\S+) {_PS}")
_SETUP = re.compile(rf"\(SETUPHOLD \(posedge (\S+)\) \(posedge \S+\) {_PS}")


def fmax_mhz(folder: Path) -> float:
    """The design has one clock. Should a tool split it, the slowest part counts."""
    report = json.loads((folder / REPORT).read_text())
    limits = [clock["achieved"] for clock in report["fmax"].values()]
    if report["utilization"].get(ICE40_DSP, {}).get("used"):
        limits.append(1e6 / (ICE40_DSP_PS + _longest_from_dsp((folder / DELAYS).read_text())))
    return min(limits)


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
