"""Timing in this machine's processor time."""

import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any, NamedTuple

THRESYN = [sys.executable, "-m", "thresyn"]
LAUNCHER = """
import resource, subprocess, sys
done = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss >> 10, done.returncode, done.stderr)
"""
"""A child's peak memory starts from its parent's, so a small parent starts each command."""


class Usage(NamedTuple):
    seconds: float
    megabytes: int
    error: str | None


def command_usage(*arguments: object, **options: Any) -> Usage:
    """What one `thresyn` command takes, with its start-up and its children."""
    command = [sys.executable, "-c", LAUNCHER, *THRESYN, *map(str, arguments)]
    took, peak, status, errors = subprocess.check_output(command, text=True, **options).split(
        " ", 3
    )
    return Usage(float(took), int(peak), errors.strip() if int(status) else None)


def seconds(action: Callable[[], object], repeats: int = 5) -> float:
    """The least processor time of several runs."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        action()
        times.append(time.process_time() - start)
    return min(times)


def shown(value: float) -> str:
    unit, scale = next(
        (u, s) for u, s in (("s", 1), ("ms", 1e3), ("µs", 1e6)) if value * s >= 1 or s == 1e6
    )
    return f"{value * scale:.3g} {unit}"


def per_second(each: float) -> str:
    """How many jobs of `each` seconds fit in one, to three digits."""
    return f"{float(f'{1 / each:.3g}'):,.0f}"
