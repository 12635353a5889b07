import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer, load_digits, load_iris, load_wine
from sklearn.model_selection import train_test_split
from sklearn.utils.estimator_checks import parametrize_with_checks

from thresyn import BackpropClassifier, Format, Formats, InputError, PerceptronClassifier

IRIS = load_iris(return_X_y=True)


def chequerboard(**_):
    X = np.random.default_rng(0).uniform(0, 3, (2000, 2))
    return X, X.astype(int).sum(axis=1) % 2


# Few passes, for speed. `bench/layers_accuracy.py --checks` runs these on the defaults.
@parametrize_with_checks([PerceptronClassifier(max_passes=5), BackpropClassifier(passes=4)])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("classifier", "load", "least"),
    [
        (PerceptronClassifier(), load_breast_cancer, 0.93),
        (PerceptronClassifier(), load_digits, 0.92),
        (BackpropClassifier(), load_wine, 0.95),
        (BackpropClassifier(), chequerboard, 0.94),
        (BackpropClassifier(passes=20), load_digits, 0.96),
        (BackpropClassifier(activation="sigmoid", passes=40), load_wine, 0.95),
    ],
)
def test_defaults_classify_unseen_samples(classifier, load, least):
    X, y = load(return_X_y=True)
    X, unseen, y, truth = train_test_split(X, y, random_state=0, stratify=y)
    assert classifier.fit(X, y).score(unseen, truth) >= least


def test_many_inputs_do_not_make_the_default_rate_overshoot():
    X, y = load_digits(return_X_y=True)
    enlarged = np.kron(X.reshape(-1, 8, 8), np.ones((4, 4))).reshape(len(X), -1)
    enlarged, unseen, y, truth = train_test_split(enlarged, y, random_state=0)
    assert BackpropClassifier(passes=3).fit(enlarged, y).score(unseen, truth) > 0.965


def test_threshold_synapses_learn_the_digits():
    X, unseen, y, truth = train_test_split(*load_digits(return_X_y=True), random_state=0)
    classifier = BackpropClassifier(synapse="threshold", passes=30)
    assert classifier.fit(X, y).score(unseen, truth) >= 0.95


@pytest.mark.parametrize(
    "classifier",
    [
        PerceptronClassifier(max_passes=60),
        BackpropClassifier(8, passes=10),
        BackpropClassifier((9, 5), activation="sigmoid", loss="squared", passes=10),
        BackpropClassifier(8, synapse="threshold", passes=10),
    ],
)
def test_a_whole_training_is_the_same_in_rtl(classifier):
    model, rtl = clone(classifier).fit(*IRIS), clone(classifier).set_params(on="sim").fit(*IRIS)
    assert np.array_equal(rtl.network_.weights, model.network_.weights)
    assert (rtl.learning_curve_, rtl.saturations_) == (model.learning_curve_, model.saturations_)
    assert np.array_equal(rtl.decision_function(IRIS[0]), model.decision_function(IRIS[0]))
    assert model.cycles_ is None
    assert rtl.cycles_ > 150 * rtl.n_iter_


def test_the_perceptron_says_how_it_stopped_and_keeps_its_best_weights():
    X, y = IRIS
    separable = PerceptronClassifier().fit(X, y == 0)
    assert (separable.converged_, separable.score(X, y == 0)) == (True, 1)
    assert separable.n_iter_ < 10

    mixed = PerceptronClassifier(max_passes=10).fit(X, y)
    accuracies = [accuracy for _, accuracy in mixed.learning_curve_]
    assert (mixed.converged_, mixed.n_iter_) == (False, 10)
    assert mixed.score(X, y) == pytest.approx(max(accuracies))
    assert max(accuracies) > accuracies[-1]


def test_the_perceptrons_coefficients_are_in_the_features_units():
    X, y = IRIS
    perceptron = PerceptronClassifier(max_passes=20).fit(X, y)
    rounding = np.abs(perceptron.coef_ * perceptron.scaling_.spread).sum(axis=1) / 64 + 2**-11
    difference = X @ perceptron.coef_.T + perceptron.intercept_ - perceptron.decision_function(X)
    assert (np.abs(difference) <= rounding).all()


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_units_wild_readings_and_constant_columns_do_no_harm(unit):
    X, y = IRIS
    awkward = np.column_stack([X, np.full(len(X), 0.1)]) * unit
    awkward[0, :4] *= 1e6
    assert BackpropClassifier(passes=20).fit(awkward, y).score(awkward, y) > 0.94


def test_saturations_are_reported():
    narrow = Formats(weight=Format(13, 11))
    classifier = BackpropClassifier(passes=10, learning_rate=1, formats=narrow).fit(*IRIS)
    assert classifier.saturations_ > 0
    assert np.abs(classifier.network_.weights).max() <= narrow.weight.max_code


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"hidden_layer_sizes": (8, 0)}, "hidden_layer_sizes must be"),
        ({"hidden_layer_sizes": [2] * 7}, "number of hidden layers"),
        ({"activation": "tanh"}, "activation must be one of sigmoid, relu"),
        ({"loss": "hinge"}, "loss must be one of"),
        ({"synapse": "memristor"}, "synapse must be one of"),
        ({"learning_rate": 1e-9}, "learning_rate must be"),
        ({"learning_rate": float("nan")}, "learning_rate must be"),
        ({"passes": 0}, "passes must be"),
        ({"formats": 16}, "formats must be"),
        ({"board": "icebreaker", "hidden_layer_sizes": 500}, "500 neurons in a layer"),
        ({"board": "icebreaker", "formats": Formats(table_bits=9)}, "but the build has"),
    ],
)
def test_a_bad_parameter_is_named_and_loses_nothing(parameters, message):
    X, y = IRIS
    classifier = BackpropClassifier(passes=2).fit(X, y)
    before = classifier.predict(X)
    with pytest.raises(InputError, match=message):
        classifier.set_params(**parameters).fit(X[:, :2], y == 0)
    assert np.array_equal(classifier.predict(X), before)


def test_too_many_features_are_refused():
    with pytest.raises(InputError, match=r"number of features must be .* to 4,096"):
        PerceptronClassifier().fit(np.eye(2, 5000), [0, 1])
