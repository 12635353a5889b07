import csv
from pathlib import Path

import numpy as np
import pytest

from thresyn import BackpropRegressor
from thresyn.preload import read_preload

RNG = np.random.default_rng(0)
AREA, TOWN = RNG.uniform(30, 200, 200).round(1), RNG.choice(["north", "south"], 200)
PRICE = (1e6 + 2000 * AREA + 9e4 * (TOWN == "north") + RNG.normal(0, 5000, 200)).round(2)
COLUMNS = {"id": np.arange(200), "area": AREA, "town": TOWN, "price": PRICE}
TRAIN = ["train", "t.csv", "-onet.npz", "--regress", "--passes=10"]


def write(columns, header=True, path="t.csv"):
    with Path(path).open("w", newline="") as file:
        csv.writer(file).writerows([[*columns]] * header + [*zip(*columns.values(), strict=True)])


@pytest.fixture
def cli(thresyn_cli):
    write(COLUMNS)
    return thresyn_cli


def test_train_and_then_predict(cli):
    _, trained, _ = cli(*TRAIN, "--json", "--report=r.html")
    assert (trained["label"], trained["held_out"], trained["features"]) == ("price", 40, 2)
    assert trained["r_squared"] > 0.98 and trained["mean_absolute_error"] < 12_000
    assert Path("r.html").read_text().count("<circle") == 40 + 10
    _, data, _ = cli("predict", "net.npz", "t.csv", "--json", "--on=sim")
    regressor = BackpropRegressor.load("net.npz")
    assert data["predictions"] == regressor.predict([*zip(AREA, TOWN, strict=True)]).tolist()
    assert data["mean_absolute_error"] == pytest.approx(np.abs(data["predictions"] - PRICE).mean())
    write({"town": TOWN, "area": AREA}, path="new.csv")
    _, new, _ = cli("predict", "net.npz", "new.csv", "--json")
    assert (new["predictions"], new["r_squared"]) == (data["predictions"], None)
    assert "Fit to 'price': R squared 0.9" in cli("predict", "net.npz", "t.csv")[1]


def test_decimal_commas_are_read_and_written(cli):
    clean = cli(*TRAIN)[1]
    Path("t.csv").write_text(Path("t.csv").read_text().replace(",", ";").replace(".", ","))
    assert cli(*TRAIN)[1] == clean
    _, data, _ = cli("predict", "net.npz", "t.csv", "-oout.csv", "--json")
    written = [line.split(";")[-1] for line in Path("out.csv").read_text().splitlines()[1:]]
    assert "." not in "".join(written)
    assert [float(x.replace(",", ".")) for x in written] == pytest.approx(
        data["predictions"], abs=5
    )


def test_a_table_without_a_header_is_matched_by_place(cli):
    write({"area": AREA, "price": PRICE}, header=False)
    cli(*TRAIN)
    _, labelled, _ = cli("predict", "net.npz", "t.csv", "--json")
    assert labelled["r_squared"] > 0.7
    write({"id": np.arange(200), "area": AREA}, header=False)
    _, numbered, _ = cli("predict", "net.npz", "t.csv", "--json")
    assert (numbered["predictions"], numbered["r_squared"]) == (labelled["predictions"], None)


def test_a_design_is_told_how_to_read_the_sum(cli):
    cli(*TRAIN)
    facts = read_preload("net.npz").facts
    assert "classes" not in facts and facts["output_scale"] == 2048
    assert facts["target"] == pytest.approx({"centre": PRICE.mean(), "spread": PRICE.std()}, 0.05)


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"price": PRICE, "town": TOWN}, [], "It is the last, but not numbers"),
        ({"target": PRICE, "area": AREA}, [], "could be here or in column 1 ('target')"),
        (COLUMNS, ["--label=town"], "is not a number"),
        ({"area": AREA, "price": [*PRICE[1:], ""]}, ["--fill-missing"], "row 201, column 2"),
        ({"day": np.arange(200), "y": np.sin(np.arange(200) / 5)}, [], "--keep 1"),
        (COLUMNS, ["--method=perceptron"], "--regress learns by backprop"),
        (COLUMNS, ["--synapse=threshold"], "--synapse does not apply to --regress"),
    ],
)
def test_what_is_doubtful_or_wrong_is_named(cli, columns, options, message):
    write(columns)
    status, _, error = cli(*TRAIN, *options)
    assert status != 0 and message in error
    assert not Path("net.npz").exists()


def test_a_bad_target_can_be_dropped_and_numbers_are_not_taken_for_classes(cli):
    write({"area": AREA, "price": [*PRICE[:-1], "n/a"]})
    assert cli(*TRAIN, "--drop-bad-rows", "--json")[1]["dropped_rows"] == [201]
    assert "to predict its numbers, pass --regress" in cli("train", "t.csv", "-onet.npz")[2]
