import json
from itertools import combinations

import pytest
from PIL import Image

from thresyn.cli.main import main
from thresyn.reproduce.decision_line import plot
from thresyn.reproduce.perceptron import EXAMPLE, teach
from thresyn.reproduce.tables import TruthTable


def reproduce(capsys, *arguments):
    assert main(["reproduce", "perceptron", "--json", *arguments]) == 0
    return json.loads(capsys.readouterr().out)


def test_the_rtl_goes_through_the_example_then_fails_xor_which_backprop_learns(capsys):
    report = reproduce(capsys)
    path = [step["weights"] for step in report["steps"] if step["actual"] != step["desired"]]
    assert path == [[-1, 0, -1], [0, 1, 0], [-1, 1, -1], [0, 2, 0], [-1, 2, -1]]
    assert (report["weights"], report["passes"], report["converged"]) == ([-1, 2, -1], 4, True)
    assert report["xor"]["ending"] == "cycle"
    assert [round(y) for y in report["xor"]["backprop"]["outputs"]] == [0, 1, 1, 0]


def test_the_texts_error_is_pointed_out(capsys):
    assert main(["reproduce", "perceptron", "--on", "model"]) == 0
    text = " ".join(capsys.readouterr().out.split())
    assert "(-1, 1, -1), is an error: those weights give the wrong output for (1, 1)" in text


@pytest.mark.parametrize("table", ["nand", "1111", "00010111"])
def test_a_teachers_table_is_learned_and_drawn(capsys, tmp_path, table):
    report = reproduce(capsys, "--table", table, "--plot", str(tmp_path / "line.png"))
    truth, (bias, *weights) = TruthTable.parse(table), report["weights"]
    sums = [bias + sum(w * x for w, x in zip(weights, row, strict=True)) for row in truth.inputs]
    assert tuple(total >= 0 for total in sums) == truth.outputs
    with Image.open(tmp_path / "line.png") as picture:
        assert picture.convert("L").getextrema() == (0, 255)


@pytest.mark.parametrize(("table", "frames"), [("11=0", 7), ("1111", 1), ("10", 5)])
def test_the_line_moves(capsys, tmp_path, table, frames):
    reproduce(capsys, "--table", table, "--on=model", "--plot", str(tmp_path / "line.gif"))
    with Image.open(tmp_path / "line.gif") as animation:
        assert animation.size == (1280, 720)
        assert animation.n_frames >= frames


def test_no_labels_collide():
    figure = plot(teach(EXAMPLE, on="model"))
    figure.draw_without_rendering()
    boxes = [*(axes.get_tightbbox() for axes in figure.axes), figure.texts[0].get_window_extent()]
    assert not any(one.padded(2).overlaps(other) for one, other in combinations(boxes, 2))


def test_the_forms_of_a_table_agree():
    forms = ["AND", "0001", "0, 0, 0, 1", "11=1 10=0 01 = 0; 00=0"]
    assert {TruthTable.parse(form) for form in forms} == {
        TruthTable(((1, 1), (1, 0), (0, 1), (0, 0)), (1, 0, 0, 0))
    }


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--table", "011"], "is not a truth table"),
        (["--table", ""], "is not a truth table"),
        (["--table", "11=1,1=0"], "different numbers of inputs"),
        (["--table", "11=1,11=0"], "two rows for the inputs 11"),
        (["--table", "01" * 256], "can have 8 inputs"),
        (["--plot", "line.txt"], "suffix must be one of"),
        (["--passes", "0"], "passes must be"),
    ],
)
def test_bad_input_is_explained(capsys, arguments, message):
    assert main(["reproduce", "perceptron", *arguments]) == 1
    assert message in capsys.readouterr().err
