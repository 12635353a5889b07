import json
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import load_iris

from thresyn import (
    BackpropClassifier,
    Format,
    Formats,
    InputError,
    PerceptronClassifier,
    PrototypeClassifier,
    load_classifier,
)
from thresyn.boards.catalog import BOARDS
from thresyn.estimators.loading import load_network
from thresyn.preload import contents_for

IRIS = load_iris(as_frame=True)
X, Y = IRIS.data, IRIS.target.map(dict(enumerate(["=1+1", "<b>", "größe"])))


@pytest.fixture
def saved(tmp_path):
    PerceptronClassifier(max_passes=3).fit(X, Y).save(path := tmp_path / "net.npz")
    return path


@pytest.mark.parametrize(
    "classifier",
    [
        PerceptronClassifier(max_passes=3),
        BackpropClassifier((5, 4), passes=3, synapse="threshold"),
        BackpropClassifier(passes=3, formats=Formats(value=Format(12, 9))),
    ],
)
def test_a_loaded_classifier_is_the_one_that_was_saved(classifier, tmp_path):
    classifier.fit(X, Y).save(tmp_path / "net.npz")
    loaded = load_classifier(tmp_path / "net.npz")
    assert type(loaded) is type(classifier)
    assert loaded.get_params() == classifier.get_params()
    assert vars(loaded).keys() == vars(classifier).keys() | {"_origin"}
    assert loaded.learning_curve_ == classifier.learning_curve_
    assert np.array_equal(loaded.decision_function(X), classifier.decision_function(X))
    assert loaded.predict(X).tolist() == classifier.predict(X).tolist()


def test_a_file_from_the_model_predicts_the_same_in_rtl(saved):
    model, rtl = (PerceptronClassifier.load(saved, on=on) for on in ("model", "sim"))
    assert np.array_equal(rtl.decision_function(X), model.decision_function(X))


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
@pytest.mark.parametrize("name", ["perceptron", "backprop", "prototype", "train"])
def test_a_released_file_opens_whole_and_predicts_as_it_did(name, thresyn_cli):
    released = Path(__file__).parents[1] / "data" / "released"
    path, table = released / f"network-{name}.npz", released / "network-samples.csv"
    expected = json.loads((released / "network-predictions.json").read_text())[name]
    loaded = load_classifier(path)
    assert loaded.predict(np.loadtxt(table, delimiter=",", skiprows=1)[:, :3]).tolist() == expected
    _, data, _ = thresyn_cli("predict", path, table, "--ignore=kind", "--json")
    assert data["predictions"] == [*map(str, expected)]
    loaded.save("again.npz")
    with np.load(path) as old, np.load("again.npz") as new:
        assert all(np.array_equal(old[key], new[key]) for key in old if key != "header")
        before, after = (json.loads(each["header"].tobytes()) for each in (old, new))
    assert after["parameters"].pop("activation", "sigmoid") == "sigmoid"
    assert {key: after[key] for key in before} == before | {"version": 2}


@pytest.mark.parametrize("name", ["imported", "regressor"])
def test_a_file_of_version_2_predicts_as_it_did(name):
    folder = Path(__file__).parents[1] / "data" / "version-2"
    expected = json.loads((folder / "network-predictions.json").read_text())
    loaded = load_network(folder / f"network-{name}.npz")
    answer = getattr(loaded, "decision_function", loaded.predict)
    assert answer(expected["samples"]).tolist() == expected[name]


def test_weights_in_spram_cannot_be_preloaded(saved):
    with pytest.raises(InputError, match=r"blank at power-up.*thresyn restore"):
        contents_for(BOARDS["icebreaker"].preset("large-layers").config, saved)


def test_the_other_classifiers_file_is_refused(saved):
    with pytest.raises(InputError, match="holds a PerceptronClassifier, not a BackpropClassifier"):
        BackpropClassifier.load(saved)


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("weights", lambda weights: weights[1:]),
        ("weights", lambda weights: weights + 2**20),
        ("weights", lambda weights: weights / 3),
        ("sizes", lambda sizes: sizes[::-1]),
        ("classes", lambda classes: classes[:1]),
        ("spread", lambda spread: spread * np.nan),
        ("centre", lambda centre: centre[1:]),
    ],
)
def test_a_damaged_file_is_refused(saved, name, damage):
    with np.load(saved) as archive:
        arrays = dict(archive)
    np.savez(saved, **arrays | {name: damage(arrays[name])})
    with pytest.raises(InputError, match="is damaged"):
        load_classifier(saved)


def test_a_save_does_not_undo_what_another_saved_since_the_load(tmp_path):
    X, path = np.eye(4), tmp_path / "net.npz"
    PrototypeClassifier().fit(X[:2], [0, 1]).save(path)
    one, other = load_classifier(path), load_classifier(path)
    one.partial_fit(X[2:3], [2]).save(path)
    with pytest.raises(InputError, match="has changed since it was loaded"):
        other.partial_fit(X[3:], [3]).save(path)
    assert load_classifier(path).classes_.tolist() == [0, 1, 2]
