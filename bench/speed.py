"""Measures thresyn beside its peers, on fresh seeds, and rewrites docs/performance.md.

uv run --group bench python bench/speed.py [--seed SEED] [SECTION ...]
"""

import os

os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}

import argparse
import secrets
import tempfile
from pathlib import Path

import capacity
import speed_calls
import speed_commands
import speed_harder
import speed_hardware
import speed_link
import speed_peers
import speed_simulators
from pages import markdown_table, rewrite_section

PAGE = Path(__file__).parent.parent / "docs/performance.md"
SECTIONS = {
    "hardware": speed_hardware.hardware,
    "link": speed_link.link,
    "cpu": speed_peers.recall_and_learning,
    "training": speed_peers.training,
    "harder": speed_harder.harder_peers,
    "simulators": speed_simulators.simulators,
    "capacity": capacity.capacity,
    "calls": speed_calls.calls,
    "commands": speed_commands.commands,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    parser.add_argument("--seed", type=int, help="to repeat a run")
    args = parser.parse_args()
    if unknown := set(args.sections) - SECTIONS.keys():
        parser.error(f"there is no section {', '.join(sorted(unknown))}")
    state = tempfile.TemporaryDirectory()  # For what the host notes about simulated boards.
    os.environ["XDG_STATE_HOME"] = state.name
    for name in args.sections or SECTIONS:
        seed = secrets.randbelow(10**6) if args.seed is None else args.seed
        headings, *rows = SECTIONS[name](seed)
        text = f"{markdown_table(headings, rows)}\nSeed {seed}.\n"
        print(text, flush=True)
        rewrite_section(PAGE, name, text)
