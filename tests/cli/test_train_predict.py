import csv
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris

from thresyn import Memory, PerceptronClassifier, load_classifier
from thresyn.estimators.network_file import METHODS
from thresyn.preload import read_preload

IRIS = load_iris()
LABELS = np.array(["=1+1", "<b>", "-1"])[IRIS.target]
TRAIN = ["train", "iris.csv", "-o", "net.npz", "--passes=10"]


def write(path, rows):
    with Path(path).open("w", newline="") as file:
        csv.writer(file).writerows(rows)


def files():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


@pytest.fixture
def cli(thresyn_cli):
    rows = [[n, *row, label] for n, (row, label) in enumerate(zip(IRIS.data, LABELS, strict=True))]
    write("iris.csv", [["id", "a", "b", "@c", "d", "<i>"], *rows])
    return thresyn_cli


@pytest.mark.parametrize("method", METHODS)
def test_train_and_then_predict_with_the_columns_in_another_order(cli, method):
    _, trained, _ = cli(*TRAIN, "--method", method, "--json")
    assert [trained[key] for key in ("rows", "features", "classes", "held_out")] == [150, 4, 3, 30]
    assert trained["accuracy"] == np.trace(trained["confusion"]) / 30 >= 0.8
    assert trained["left_out"] == {"id": "it numbers the rows"}
    _, labelled, _ = cli("predict", "net.npz", "iris.csv", "--json")
    assert labelled["accuracy"] == np.mean(labelled["predictions"] == LABELS) >= 0.8
    write("new.csv", [["D", "@c", "b", "a"], *IRIS.data[:, ::-1]])
    _, new, _ = cli("predict", "net.npz", "new.csv", "--json")
    assert (new["predictions"], new["accuracy"]) == (labelled["predictions"], None)


def test_held_out_rows_are_not_learned_from(cli):
    rng = np.random.default_rng(0)
    write("noise.csv", zip(*rng.normal(size=(60, 50)), ["x", "y"] * 25, strict=True))
    _, data, _ = cli("train", "noise.csv", "-onet.npz", "--method=perceptron", "--json")
    assert data["learning_curve"][-1][1] == 1 > data["accuracy"]


def test_a_truth_table_holds_nothing_out(cli):
    write("and.csv", [[a, b, a & b] for a in (0, 1) for b in (0, 1)])
    _, text, _ = cli("train", "and.csv", "-onet.npz", "--method=perceptron")
    assert "100.0% on 4 training rows. None was held out" in text


def test_a_title_and_a_bad_row_are_noted_and_change_no_result(cli):
    _, clean, _ = cli(*TRAIN)
    assert "Left out 'id': it numbers the rows." in clean
    Path("iris.csv").write_text(f"Irises\n{Path('iris.csv').read_text()}150,1,,1,1,-1\n")
    _, text, notes = cli(*TRAIN, "--drop-bad-rows")
    assert text == clean
    assert "Passed over 1 row above" in notes and "Dropped 1 bad row: 153." in notes


def test_a_network_from_python_predicts(cli):
    network = PerceptronClassifier(max_passes=5).fit(IRIS.data, IRIS.target)
    network.save("net.npz")
    write("new.csv", np.column_stack([IRIS.data, IRIS.target]))
    _, data, _ = cli("predict", "net.npz", "new.csv", "--json")
    assert data["accuracy"] == network.score(IRIS.data, IRIS.target)


@pytest.mark.parametrize("classes", [[2, 10, -1], ["+1", "2.0", "3"], [True, False, False]])
def test_labels_come_back_as_python_reads_them(cli, classes):
    frame = pd.DataFrame(IRIS.data, columns=[*"abcd"]).assign(kind=np.array(classes)[IRIS.target])
    frame.to_csv("iris.csv", index=False)
    assert cli(*TRAIN)[0] == 0
    frame = pd.read_csv("iris.csv")
    right = np.mean(load_classifier("net.npz").predict(frame[[*"abcd"]]) == frame["kind"])
    assert cli("predict", "net.npz", "iris.csv", "--json")[1]["accuracy"] == right > 0.8


@pytest.mark.parametrize("method", METHODS)
def test_words_are_features_in_every_use_of_the_network(cli, method):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"size": rng.random(90), "colour": rng.choice(["red", "green", "blue"], 90)}
    )
    ripe = np.where(frame["colour"] == "green", "unripe", "ripe").tolist()
    frame.assign(state=ripe).to_csv("iris.csv", index=False)
    assert cli(*TRAIN, "--method", method, "--json")[1]["accuracy"] == 1
    assert load_classifier("net.npz").predict(frame).tolist() == ripe
    facts = read_preload("net.npz").facts
    assert facts["features"] == ["size", "colour=blue", "colour=green", "colour=red"]
    assert len(facts["centre"]) == 4
    for rows in ([["Colour", "size"], ["GREEN", 0.5]], [[0.5, "green"]]):
        write("new.csv", rows)
        assert cli("predict", "net.npz", "new.csv", "--json")[1]["predictions"] == ["unripe"]
    write("new.csv", [["colour", "size"], ["mauve", 0.5]])
    assert "'mauve' is not a known word" in cli("predict", "net.npz", "new.csv")[2]


def test_gaps_are_filled_with_what_was_typical_in_training(cli):
    write("iris.csv", [["x", "kind"], ["", "low"], *[[1, "low"]] * 20, *[[99, "high"]] * 9])
    assert "--fill-missing" in cli(*TRAIN)[2]
    assert cli(*TRAIN, "--fill-missing")[0] == 0
    write("new.csv", [["x"], [99], ["NA"], [99]])
    _, data, _ = cli("predict", "net.npz", "new.csv", "--fill-missing", "--json")
    assert data["predictions"] == ["high", "low", "high"]


@pytest.mark.parametrize("label_first", [False, True])
def test_a_headerless_table_is_predicted_as_it_was_trained(cli, label_first):
    rows = np.column_stack([IRIS.target, IRIS.data] if label_first else [IRIS.data, IRIS.target])
    label = 0 if label_first else 4
    write("iris.csv", rows)
    assert cli(*TRAIN, "--ignore=2", f"--label={label + 1}")[0] == 0
    _, whole, _ = cli("predict", "net.npz", "iris.csv", "--json")
    assert whole["accuracy"] > 0.8
    for without in ([label], [label, 1]):
        write("new.csv", np.delete(rows, without, axis=1))
        _, data, _ = cli("predict", "net.npz", "new.csv", "--json")
        assert data["predictions"] == whole["predictions"]


def test_users_text_stays_text(cli):
    Path("iris.csv").rename("<u>.csv")
    _, text, _ = cli("train", "<u>.csv", *TRAIN[2:], "--report=r.html")
    assert "Confusion matrix" in text and "Learning curve" in text
    page = Path("r.html").read_text()
    assert all(f"<{tag}>" not in page and f"&lt;{tag}&gt;" in page for tag in "biu")
    assert cli("predict", "net.npz", "<u>.csv", "-o", "out.csv")[0] == 0
    header, *rows = csv.reader(Path("out.csv").read_text("utf-8-sig").splitlines())
    assert header == ["id", "a", "b", "'@c", "d", "<i>", "predicted"]
    assert {row[-1] for row in rows} == {row[-2] for row in rows} == {"'=1+1", "<b>", "-1"}


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train iris.csv -o iris.csv --replace", "it is one of the inputs"),
        ("train iris.csv -o memory.npz", "is not a network. To overwrite it, pass --replace"),
        ("train iris.csv -o net.npz --label e", "has no column 'e'"),
        ("train iris.csv -o net.npz --method perceptron --hidden 4", "--hidden does not apply"),
        ("train memory.npz -o net.npz", "is an unsupported kind of file"),
        ("predict net.npz iris.csv -o iris.csv", "it is one of the inputs"),
        ("predict net.npz iris.csv -o net.npz", "it is one of the inputs"),
        ("predict memory.npz iris.csv", "holds a memory, not a network"),
    ],
)
def test_refusals_lose_nothing(cli, command, message):
    Memory(4).save("memory.npz")
    cli(*TRAIN[:-1], "--passes=1")
    before = files()
    status, _, errors = cli(*command.split())
    assert (status, message in errors) == (1, True), errors
    assert files() == before


def test_a_bad_table_is_refused_before_scikit_learn_is_imported(cli):
    run = "main(['train', 'none.csv', '-onet.npz']); print('sklearn' in sys.modules)"
    script = f"import sys; from thresyn.cli.main import main; import thresyn.cli.predict; {run}"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"


def test_an_interrupted_train_leaves_the_old_file(cli, interrupt_saving):
    assert cli(*TRAIN)[0] == 0
    before = files()
    interrupt_saving()
    assert cli(*TRAIN, "--seed=1")[0] == 130
    assert files() == before
