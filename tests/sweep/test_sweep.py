import csv
import json
from importlib.metadata import version
from pathlib import Path

import pytest
from PIL import Image

from thresyn import InputError
from thresyn.experiments.records import as_csv
from thresyn.sweep import sweep

SMALL = {"neurons": 32, "networks": 2, "probes": 8, "jobs": 1}
OPTIONS = [f"--{name}={value}" for name, value in SMALL.items()]


def test_the_rtl_gives_the_models_table():
    axes = {"patterns": [2, 6], "flips": [0, 3, 10], "hidden": [0, 12], "threshold_bits": 8}
    axes["rules"] = "perceptron", "hebb", "storkey"
    model, rtl = (sweep(on=on, **axes, **SMALL) for on in ("model", "sim"))
    assert as_csv(rtl.rows) == as_csv(model.rows)
    assert len({row["recall"] for row in rtl.rows}) > 5
    assert rtl.facts["cycles"] > 0
    assert model.facts["cycles"] is None


def test_the_command_writes_every_point_and_keeps_earlier_results(thresyn_cli):
    Path("thresyn-sweep").mkdir()
    axes = "--patterns", "2:10:8", "--flips", "2,4", "--bits", "6", "8", "--orders", "rounds"
    status, out, _ = thresyn_cli("sweep", *axes, *OPTIONS, "--seed=7")
    folder = Path("thresyn-sweep-2")
    assert status == 0
    assert str(folder) in out
    rows = list(csv.DictReader((folder / "recall.csv").read_text().splitlines()))
    recall = {
        (r["rule"], r["threshold_bits"], r["patterns"], r["flips"]): r["recall"] for r in rows
    }
    assert len(recall) == len(rows) == (2 * 2 + 1) * 2 * 2
    assert recall["hopfield", "", "2", "2"] == recall["hebb", "8", "2", "2"] == "1.0"
    assert float(recall["hebb", "8", "10", "2"]) < 0.6 < float(recall["perceptron", "8", "10", "2"])
    assert {(row["seed"], row["version"]) for row in rows} == {("7", version("thresyn"))}
    facts = json.loads((folder / "run.json").read_text())
    assert (
        [build["threshold_bits"] for build in facts["builds"]] == facts["threshold_bits"] == [6, 8]
    )
    for name in ("patterns", "noise", "bits", "order"):
        with Image.open(folder / f"{name}.png") as picture:
            assert picture.width > 600


def test_a_point_depends_on_the_seed_and_not_on_the_other_points():
    def point(seed, **axes):
        rows = sweep(rules="hebb", threshold_bits=8, seed=seed, **axes, **SMALL).rows
        return [(r["recall"], r["error"]) for r in rows if (r["patterns"], r["flips"]) == (6, 8)]

    alone = point(0, patterns=6, flips=8)
    assert alone == point(0, patterns=[3, 6], flips=[1, 8])
    assert alone != point(1, patterns=6, flips=8)


def test_hiding_is_an_axis_with_a_plot_of_its_own(thresyn_cli):
    options = ["--patterns=8", "--bits=8", "--orders=rounds", "--rules=pseudo-inverse", *OPTIONS]
    rows = thresyn_cli("sweep", *options, "--hidden=8,30", "-o", "out", "--json")[1]["rows"]
    recall = {(r["flips"], r["hidden"]): r["recall"] for r in rows if r["rule"] != "hopfield"}
    assert recall.keys() == {(0, 8), (0, 30)}
    assert recall[0, 8] == 1 and recall[0, 30] < 0.5
    assert Path("out/hidden.png").exists()
    assert thresyn_cli("sweep", *options, "-o", "out")[0] == 0
    assert not Path("out/hidden.png").exists()


def test_functions_are_rules_and_each_has_rows_of_its_own(tmp_path):
    def hebb(s):
        return s.T @ s

    rules = ["hebb", hebb, lambda s: s.T @ s, lambda s: -s.T @ s]
    result = sweep(rules=rules, patterns=2, flips=2, threshold_bits=8, orders="rounds", **SMALL)
    recall = {"hebb": 1, "function hebb": 1, "function <lambda>": 1, "function <lambda> (2)": 0}
    assert {row["rule"]: row["recall"] for row in result.rows} == recall | {"hopfield": 1}
    result.save(tmp_path)
    assert json.loads((tmp_path / "run.json").read_text())["rules"] == list(recall)


def test_a_plot_shows_its_slice_of_the_table():
    result = sweep(patterns=[4, 8], flips=[3, 9], threshold_bits=[2, 8], rules="hebb", **SMALL)
    wanted = {"rule": "hebb", "flips": 3, "threshold_bits": 8, "order": "rounds"}.items()
    expected = [[r["patterns"], r["recall"]] for r in result.rows if wanted <= r.items()]
    assert result.plot("patterns").axes[0].lines[0].get_xydata().tolist() == expected


def test_points_that_do_not_fit_a_board_are_named():
    axes = {"rules": "hebb", "flips": 1, "orders": "rounds", "board": "icebreaker"}
    result = sweep(patterns=[2, 65], threshold_bits=[4, 8], **axes, **SMALL)
    assert [(r["threshold_bits"], r["patterns"]) for r in result.rows if r["rule"] == "hebb"] == [
        (8, 2)
    ]
    bits, patterns = result.facts["left_out"]
    assert "4-bit" in bits
    assert "65 patterns" in patterns
    with pytest.raises(InputError, match="this build holds 100"):
        sweep(neurons=101, **axes)


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("--flips=101", "flips must be a whole number from 0 to 100"),
        ("--patterns=1:999999999999", "patterns must have from 1 to 4,097 values"),
        ("--patterns=,", "patterns must have from 1"),
        ("--patterns=1:4000", "Give fewer values"),
        ("--hidden=100", "hidden must be a whole number from 0 to 99"),
        ("--bits=17", "threshold_bits must be"),
        ("--rules=oja", "rules must be one of"),
        ("--networks=1", "networks must be"),
        ("--jobs=0", "jobs must be"),
        ("-ofile/results", "it is not a folder"),
    ],
)
def test_bad_input_is_refused_before_any_work(thresyn_cli, option, cause):
    Path("file").touch()
    status, _, errors = thresyn_cli("sweep", "--networks=20", option)
    assert status == 1
    assert cause in errors
    assert "Sweeping" not in errors
    assert [path.name for path in Path().iterdir()] == ["file"]
