import re
from base64 import b64decode
from dataclasses import replace
from pathlib import Path

import pytest

from thresyn import InputError
from thresyn.reproduce.paper import reproduce
from thresyn.reproduce.paper.report import FILES

SMALL = {"neurons": 16, "networks": 2, "jobs": 1}


def test_the_rtl_writes_the_models_tables_in_a_page_that_stands_alone(thresyn_cli):
    options = [f"--{name}={value}" for name, value in SMALL.items()]
    status, report, _ = thresyn_cli("reproduce", "paper", "--on=sim", "--json", *options)
    assert status == 0
    assert report["cycles"] > 0
    model = reproduce(**SMALL)
    replace(model, facts=model.facts | {"on": "<b>"}).save("model")

    folder = Path(report["folder"])
    assert {path.name for path in folder.iterdir()} == set(FILES)
    tables = [name for name in FILES if name.endswith(".csv")]
    assert len(tables) == 6
    for name in tables:
        assert (folder / name).read_bytes() == Path("model", name).read_bytes()

    page = Path(report["page"]).read_text(encoding="utf-8")
    links = re.findall(r'(?:src|href)="([^"]*)"', page)
    assert {b64decode(link.partition(";base64,")[2]) for link in links} == {
        path.read_bytes() for path in folder.iterdir() if path.stem in report["figures"]
    }
    assert f"the simulated RTL, in {report['cycles']:,} cycles" in page
    verdicts = re.findall(r">(holds|does not hold)</td>", page)
    assert [verdict == "holds" for verdict in verdicts] == [c["holds"] for c in report["claims"]]
    assert "<b>" not in Path("model/index.html").read_text(encoding="utf-8")


def test_sizes_that_a_board_cannot_hold_are_named():
    result = reproduce(board="icebreaker", neurons=60, networks=2, jobs=1)
    assert [row["neurons"] for row in result.tables["inset"]] == [15, 30, 60, 90]
    (note,) = result.facts["left_out"]
    assert "leaves out 120 neurons" in note


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"neurons": 15}, "neurons must be"),
        ({"step": 128}, "step must be"),
        ({"order": "random"}, "order must be"),
        ({"board": "icebreaker", "neurons": 101}, "this build holds 100"),
        ({"board": "icebreaker", "threshold_bits": 4}, "have 8 bits"),
    ],
)
def test_refusals(options, cause):
    with pytest.raises(InputError, match=cause):
        reproduce(**options)
