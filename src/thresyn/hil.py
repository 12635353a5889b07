"""Hardware-in-the-loop tests: an engine's checks on a device, with its contents kept safe."""

import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from thresyn.files import FilePath, check_writable, open_archive, save_archive
from thresyn.model import progress
from thresyn.model.engines import model_for
from thresyn.model.errors import DeviceError, InputError
from thresyn.sim.checks.suites import checks_for
from thresyn.sim.twins import MismatchError, Twins

KIND, VERSION = "backup", 1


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
    with progress.step("Saving what the board holds"):
        contents = device.snapshot()
    fields = asdict(contents)
    arrays = {name: fields.pop(name) for name in list(fields) if np.ndim(fields[name])}
    save_archive(
        backup, KIND, VERSION, {"config": asdict(device.config), "fields": fields}, **arrays
    )

    twins, results = Twins(device, model_for(device.config)), []
    put_back = partial(
        _run, "putting the contents back", twins, partial(_put_back, twins, contents)
    )
    with progress.step(f"Testing. If this is cut off, {_how_to_restore(backup)}"):
        try:
            try:
                for number, (name, check) in enumerate(checks_for(device.config).items()):
                    rng = np.random.default_rng([seed, number])
                    results.append(_run(name, twins, partial(check, twins, rng)))
            except KeyboardInterrupt:
                put_back()
                raise
            return [*results, put_back()]
        except DeviceError as error:
            raise DeviceError(f"{error} {_how_to_restore(backup)}.") from None


def restore(device: Any, backup: FilePath) -> list[CheckResult]:
    """Put back the contents that `run_suite` saved."""
    twins = Twins(device, model_for(device.config))
    with open_archive(backup, KIND, VERSION) as (facts, arrays):
        contents = type(twins.model.snapshot())(**facts["fields"], **arrays)
        same_build = facts["config"] == asdict(device.config)
    if not same_build:
        raise InputError(f"{backup} was saved from another build: {facts['config']}.")
    return [_run("putting the contents back", twins, partial(_put_back, twins, contents))]


def junit_xml(suite: str, results: list[CheckResult]) -> bytes:
    failures = sum(result.failure is not None for result in results)
    totals = {"tests": str(len(results)), "failures": str(failures), "errors": "0"}
    root = ElementTree.Element("testsuites", totals)
    cases = ElementTree.SubElement(root, "testsuite", totals, name=suite)
    for result in results:
        case = ElementTree.SubElement(
            cases,
            "testcase",
            classname="thresyn.hil",
            name=result.name,
            time=f"{result.seconds:.3f}",
        )
        if result.failure is not None:
            ElementTree.SubElement(case, "failure", message=result.failure).text = result.failure
    ElementTree.indent(root)
    return ElementTree.tostring(root, "utf-8", xml_declaration=True)


def _run(name: str, twins: Twins[Any], check: Callable[[], None]) -> CheckResult:
    start, before, failure, mismatch = time.monotonic(), twins.values, None, None
    with progress.step(f"Checking {name}"):
        try:
            check()
        except MismatchError as error:
            failure, mismatch = str(error), error.report
    return CheckResult(name, time.monotonic() - start, twins.values - before, failure, mismatch)


def _put_back(twins: Twins[Any], contents: object) -> None:
    twins.run("restore", lambda device: device.restore(contents))
    twins.run("read back", lambda device: device.snapshot())


def _how_to_restore(backup: FilePath) -> str:
    return f"`thresyn hil --restore {backup}` puts back what the board held"
