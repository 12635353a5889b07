"""Measures thresyn beside its peers, on fresh seeds, and rewrites docs/performance.md.

uv run --group bench python bench/speed.py [SECTION ...]
"""

import os
import sys

os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}

import secrets
from pathlib import Path

import capacity
import speed_calls
import speed_commands
import speed_hardware
import speed_peers
import speed_simulators
from pages import markdown_table, rewrite_section

PAGE = Path(__file__).parent.parent / "docs/performance.md"
SECTIONS = {
    "hardware": speed_hardware.hardware,
    "cpu": speed_peers.recall_and_learning,
    "simulators": speed_simulators.simulators,
    "capacity": capacity.capacity,
    "calls": speed_calls.calls,
    "commands": speed_commands.commands,
}

if __name__ == "__main__":
    for name in sys.argv[1:] or SECTIONS:
        seed = secrets.randbelow(10**6)
        headings, *rows = SECTIONS[name](seed)
        text = f"{markdown_table(headings, rows)}\nSeed {seed}.\n"
        print(text, flush=True)
        rewrite_section(PAGE, name, text)
