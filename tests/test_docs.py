"""The manual's examples run, its links lead somewhere, and its generated tables are current."""

import re
import runpy
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    return re.findall(r"^```(python|sh)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_examples_run(page, thresyn_cli):
    names = {"__name__": "example"}
    for language, code in examples(page):
        if language == "python":
            exec(code, names)
            continue
        for line in code.replace("\\\n", "").splitlines():
            program, *arguments = shlex.split(line, comments=True) or [""]
            if program == "thresyn":
                status, _, error = thresyn_cli(*arguments)
                assert status == 0, f"{line}\n{error}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w-]", "", h.lower().replace(" ", "-")) for h in headings]


def test_the_command_tables_are_current(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "bench")
    for table in runpy.run_path(ROOT / "bench/protocol.py")["tables"]().values():
        assert table in (ROOT / "docs/protocol.md").read_text()


def test_every_preset_is_recorded_as_meeting_timing(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "bench")
    table = runpy.run_path(ROOT / "bench/builds_table.py")
    rows = table["read_rows"](table["PAGE"], "builds")
    assert [tuple(row[:2]) for row in rows] == table["PRESETS"]
    for board, preset, _, _, _, fmax, *_ in rows:
        assert table["timed_design"](board, preset).clock_mhz <= float(fmax.split()[0])
