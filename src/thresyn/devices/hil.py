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
from thresyn.common.errors import InputError, option
from thresyn.common.files import FilePath, check_writable
from thresyn.devices.backup import Held, require_fit, write_backup
from thresyn.devices.keeper import Keeper, log
from thresyn.drivers.base import OldGatewareError
from thresyn.model.engines import Device, model_for
from thresyn.model.layers.formats import Formats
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


def run_suite(
    device: Device, backup: FilePath | None = None, seed: int = 0
) -> tuple[list[CheckResult], FilePath | None]:
    """Run every check, and put the contents back. Also returns the file that has them, if any."""
    if backup is not None:
        check_writable(backup)
        if Path(backup).exists():
            raise InputError(
                f"{backup} exists. Name a new file for the backup, or put it back with "
                f"{option('restore', backup)}."
            )
    held = device.held() if isinstance(device, Keeper) else device.snapshot()
    if backup is not None:
        write_backup(backup, device.config, held)
    file = device.take_over() if isinstance(device, Keeper) else None

    scoreboard, results = Scoreboard(device, model_for(device.config)), []
    try:
        for number, (name, check) in enumerate(checks_for(device.config).items()):
            rng = np.random.default_rng([seed, number])
            try:
                results.append(_run(name, scoreboard, partial(check, scoreboard, rng)))
            except OldGatewareError as error:
                log.warning("Not checked: %s. %s", name, error)
    except KeyboardInterrupt:
        _put_back(scoreboard, held)
        raise
    return [*results, _put_back(scoreboard, held)], backup or file


def restore(device: Device, held: Held, formats: Formats | None) -> CheckResult:
    """Write what a file has, if it fits, and read it back."""
    require_fit(device.config, held, formats)
    return _put_back(Scoreboard(device, model_for(device.config)), held)


def junit_xml(suite: str, results: list[CheckResult]) -> bytes:
    failures = sum(result.failure is not None for result in results)
    totals = {"tests": str(len(results)), "failures": str(failures), "errors": "0"}
    root = ElementTree.Element("testsuites", totals)
    cases = ElementTree.SubElement(root, "testsuite", totals, name=suite)
    for result in results:
        about = {"classname": __name__, "name": result.name, "time": f"{result.seconds:.3f}"}
        case = ElementTree.SubElement(cases, "testcase", about)
        if result.failure is not None:
            ElementTree.SubElement(case, "failure", message=result.failure).text = result.failure
    ElementTree.indent(root)
    return ElementTree.tostring(root, "utf-8", xml_declaration=True)


def _run(name: str, scoreboard: Scoreboard[Device], check: Callable[[], None]) -> CheckResult:
    start, before, failure, mismatch = time.monotonic(), scoreboard.values, None, None
    with progress.task(f"Checking {name}"):
        try:
            check()
        except MismatchError as error:
            failure, mismatch = str(error), error.report
    return CheckResult(
        name, time.monotonic() - start, scoreboard.values - before, failure, mismatch
    )


def _put_back(scoreboard: Scoreboard[Device], held: Held) -> CheckResult:
    def check() -> None:
        scoreboard.run("restore", lambda device: device.restore(held))  # type: ignore[arg-type]
        scoreboard.run("read back", lambda device: device.snapshot())

    return _run("putting the contents back", scoreboard, check)
