"""Times large exports' benches under Icarus, and counts the cycles of the system on a chip.

python bench/exports.py [benches] [soc]
"""

import re
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from pages import markdown_table, rewrite_section

from thresyn import BackpropClassifier, Memory
from thresyn.export.package import export
from thresyn.preload import read_preload

ROOT = Path(__file__).parent.parent
JOBS = {
    "Learn 7 letters of 100 pixels": r"passes and ([\d,]+) cycles",
    "Recall one from 15 flipped pixels": r"exactly, in ([\d,]+) cycles",
    "Classify a digit, scaling included": r"rightly, in ([\d,]+) cycles",
}


def cpu_seconds(command: str, folder: Path) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, shell=True, cwd=folder, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def benches(folder: Path) -> None:
    rng = np.random.default_rng(0)
    network = BackpropClassifier(32, passes=1).fit(rng.random((40, 784)), np.arange(40) % 10)
    saved = {"A 784-32-10 network": network}
    for size in (100, 784):
        saved[f"A memory of {size} neurons"] = memory = Memory(size)
        memory.store(rng.random((7, size)) < 0.5, "hebb")
    rows = []
    for title, each in saved.items():
        each.save(path := folder / f"{len(rows)}.npz")
        preload = read_preload(path)
        export(preload.config, folder, bus="wishbone", name="core", preload=preload)
        seconds = cpu_seconds("iverilog -o bench core_tb.v core.v && vvp bench", folder)
        rows.append([title, f"{seconds:.0f}"])
        print(*rows[-1], flush=True)
    headings = ["Preloaded, on Wishbone", "CPU seconds to compile and run"]
    rewrite_section(ROOT / "docs/export.md", "benches", markdown_table(headings, rows))


def soc(folder: Path) -> None:
    command = [sys.executable, "-m", "examples.soc", "simulate", "--keys=s", f"-o{folder}"]
    console = subprocess.check_output(command, cwd=ROOT, text=True)
    print(console)
    halves = re.findall(r"^Learned .*?^Classified .*?$", console, re.MULTILINE | re.DOTALL)
    on_engines, in_software = (re.sub(r"[\d,]+ cycles", "", half) for half in halves)
    assert on_engines == in_software, "The engines and the software gave different answers."
    rows = []
    for job, pattern in JOBS.items():
        counts = re.findall(pattern, console)
        with_engines, alone = (int(count.replace(",", "")) for count in counts)
        rows.append([job, *counts, f"{alone / with_engines:.1f}"])
    headings = ["Job", "Cycles with the engines", "Cycles in C alone", "Times faster"]
    rewrite_section(ROOT / "docs/soc.md", "cycles", markdown_table(headings, rows))


if __name__ == "__main__":
    for name in sys.argv[1:] or ["benches", "soc"]:
        with tempfile.TemporaryDirectory() as scratch:
            {"benches": benches, "soc": soc}[name](Path(scratch))
