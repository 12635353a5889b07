"""Hardware-in-the-loop tests: an engine's checks on a device, with its contents kept safe."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from thresyn.common import progress
from thresyn.common.errors import InputError
from thresyn.common.files import FilePath, check_writable
from thresyn.devices.backup import advising_restore, read_backup, save_backup
from thresyn.model.engines import model_for
from thresyn.sim.checks.scoreboard import MismatchError, Scoreboard
from thresyn.sim.checks.suites import checks_for


@dataclass(frozen=True)
class CheckResult:
    name: str
    seconds: float
    values: int
    """How many were compared with the model."""
    failure: str | None = None
    mismatch: dict[str, Any] | None = None


def run_suite(device: Any, backup: FilePath, seed: int = 0) -> list[CheckResult]:
    """Save what `device` holds to `backup`, run every check, and put the contents back."""
    check_writable(backup)
    if Path(backup).exists():
        raise InputError(
            f"{backup} exists. Name a new file for the backup, or pass it to --restore."
        )
    contents = save_backup(device, backup)

    scoreboard, results = Scoreboard(device, model_for(device.config)), []
    put_back = partial(
        _run, "putting the contents back", scoreboard, partial(_put_back, scoreboard, contents)
    )
    with advising_restore("Testing", backup):
        try:
            for number, (name, check) in enumerate(checks_for(device.config).items()):
                rng = np.random.default_rng([seed, number])
                results.append(_run(name, scoreboard, partial(check, scoreboard, rng)))
        except KeyboardInterrupt:
            put_back()
            raise
        return [*results, put_back()]


def restore(device: Any, backup: FilePath) -> list[CheckResult]:
    """Put back the contents that `run_suite` saved."""
    scoreboard = Scoreboard(device, model_for(device.config))
    contents = read_backup(scoreboard.model, backup)
    return [_run("putting the contents back", scoreboard, partial(_put_back, scoreboard, contents))]


def junit_xml(suite: str, results: list[CheckResult]) -> bytes:
    failures = sum(result.failure is not None for result in results)
    totals = {"tests": str(len(results)), "failures": str(failures), "errors": "0"}
    root = ElementTree.Element("testsuites", totals)
    cases = ElementTree.SubElement(root, "testsuite", totals, name=suite)
    for result in results:
        case = ElementTree.SubElement(
            cases,
            "testcase",
            classname="thresyn.devices.hil",
            name=result.name,
            time=f"{result.seconds:.3f}",
        )
        if result.failure is not None:
            ElementTree.SubElement(case, "failure", message=result.failure).text = result.failure
    ElementTree.indent(root)
    return ElementTree.tostring(root, "utf-8", xml_declaration=True)


def _run(name: str, scoreboard: Scoreboard[Any], check: Callable[[], None]) -> CheckResult:
    start, before, failure, mismatch = time.monotonic(), scoreboard.values, None, None
    with progress.task(f"Checking {name}"):
        try:
            check()
        except MismatchError as error:
            failure, mismatch = str(error), error.report
    return CheckResult(
        name, time.monotonic() - start, scoreboard.values - before, failure, mismatch
    )


def _put_back(scoreboard: Scoreboard[Any], contents: object) -> None:
    scoreboard.run("restore", lambda device: device.restore(contents))
    scoreboard.run("read back", lambda device: device.snapshot())
