from functools import cache
from itertools import pairwise

import numpy as np
import pytest
from sklearn.datasets import load_digits, load_wine, make_friedman1
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler

from thresyn import (
    BackpropClassifier,
    BackpropRegressor,
    Format,
    Formats,
    InputError,
    load_classifier,
)

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

IMAGES, UNSEEN, DIGITS, TRUTH = train_test_split(*load_digits(return_X_y=True), random_state=0)
WINE = load_wine(as_frame=True)
X, Y = WINE.data, WINE.target.map({0: "b", 1: "c", 2: "a"})
POINTS = np.random.default_rng(0).normal(size=(300, 3))


@cache
def digits_network():
    return MLPClassifier(random_state=0).fit(IMAGES, DIGITS)


def small(activation="relu", kind=MLPClassifier):
    settings = {"learning_rate_init": 0.02, "max_iter": 60, "random_state": 0}
    return kind(hidden_layer_sizes=(12, 6), activation=activation, **settings)


def layers(*sizes, scale=1):
    """As Keras has them."""
    rng = np.random.default_rng(1)
    weights = [scale * rng.normal(size=shape) for shape in pairwise(sizes)]
    return weights, [scale * rng.normal(size=size) / 4 for size in sizes[1:]]


def test_a_default_network_for_the_digits_answers_as_its_original_in_rtl():
    original = digits_network()
    imported = BackpropClassifier.from_sklearn(original, IMAGES, on="sim")
    assert imported.score(UNSEEN, original.predict(UNSEEN)) >= 0.99
    assert imported.agreement_ == imported.score(IMAGES, original.predict(IMAGES)) >= 0.99
    assert np.abs(imported.predict_proba(UNSEEN) - original.predict_proba(UNSEEN)).max() < 0.1


def test_it_goes_on_learning_and_keeps_what_it_knew():
    imported = BackpropClassifier.from_sklearn(digits_network(), IMAGES)
    before = imported.score(UNSEEN, TRUTH)
    assert imported.partial_fit(IMAGES, DIGITS).score(UNSEEN, TRUTH) > before - 0.01
    moved, moved_unseen = (np.roll(each, 1, axis=1) for each in (IMAGES, UNSEEN))
    assert imported.score(moved_unseen, TRUTH) < 0.7
    for _ in range(3):
        imported.partial_fit(moved, DIGITS)
    assert imported.score(moved_unseen, TRUTH) > 0.9


@pytest.mark.parametrize(
    ("activation", "scalers", "labels"),
    [
        ("relu", [StandardScaler()], Y),
        ("tanh", [MinMaxScaler(), "passthrough"], Y),
        ("logistic", [RobustScaler()], Y),
        ("tanh", [MaxAbsScaler(), StandardScaler(with_std=False)], Y == "a"),
    ],
)
def test_each_activation_and_scaler_and_then_a_file(activation, scalers, labels, tmp_path):
    original = make_pipeline(*scalers, small(activation)).fit(X, labels)
    BackpropClassifier.from_sklearn(original, X).save(tmp_path / "net.npz")
    imported = load_classifier(tmp_path / "net.npz")
    assert imported.agreement_ == imported.score(X, original.predict(X)) > 0.98
    assert np.abs(imported.predict_proba(X) - original.predict_proba(X)).mean() < 0.01


@pytest.mark.parametrize("activation", ["relu", "tanh"])
def test_a_regressor(activation):
    features, numbers = make_friedman1(400, random_state=0)
    original = make_pipeline(StandardScaler(), small(activation, MLPRegressor)).fit(
        features, numbers
    )
    imported = BackpropRegressor.from_sklearn(original, features[:300])
    assert imported.score(features[300:], original.predict(features[300:])) > 0.995
    before = imported.score(features, numbers)
    assert imported.partial_fit(features, numbers).score(features, numbers) > before - 0.03


@pytest.mark.parametrize("scale", [1e-3, 1, 1e3])
@pytest.mark.parametrize("classes", [["z", "x", "y"], ["y", "x"]])
def test_weights_of_any_size_either_way_round_with_classes_in_any_order(scale, classes):
    (w, u), (b, c) = layers(3, 20, len(classes), scale=scale)
    logits = (POINTS @ w + b).clip(0) @ u + scale * c
    expected = np.array(classes)[logits.argmax(axis=1)]
    for weights in ([w, u], [w.T, u.T]):
        imported = BackpropClassifier.from_weights(weights, [b, scale * c], POINTS, classes=classes)
        assert imported.agreement_ == imported.score(POINTS, expected) > 0.97


def test_a_wild_sample_does_not_squeeze_the_others():
    wild = np.vstack([POINTS, [1e6, 0, 0]])
    assert BackpropClassifier.from_weights(*layers(3, 20, 3), wild).agreement_ > 0.97


def test_square_layers_need_their_layout_and_may_have_no_biases():
    (w,), _ = layers(3, 3)
    with pytest.raises(InputError, match="which way round"):
        BackpropClassifier.from_weights([w], [None], POINTS)
    imported = BackpropClassifier.from_weights([w], [None], POINTS, layout="pytorch")
    assert imported.score(POINTS, (POINTS @ w.T).argmax(axis=1)) > 0.97


def test_large_weights_of_a_tanh_are_refused_with_formats_that_would_do():
    given = *layers(3, 5, 1, scale=10), POINTS
    with pytest.raises(InputError, match=r"Hidden layer 1 needs .*Format\(17, 11\)"):
        BackpropClassifier.from_weights(*given, activation="tanh")
    wide = Formats(weight=Format(17, 11))
    assert (
        BackpropClassifier.from_weights(*given, activation="tanh", formats=wide).agreement_ > 0.95
    )


@pytest.mark.parametrize(
    ("given", "options", "message"),
    [
        ((*layers(3, 4, 2), POINTS), {"activation": "gelu"}, "activation must be one of relu"),
        ((*layers(3, 4, 2), POINTS), {"classes": [1, 2, 3]}, "must be 2 different labels"),
        ((*layers(3, 4, 2), POINTS), {"synapse": "threshold"}, "multiplying synapses"),
        ((*layers(3, 4, 2), POINTS), {"min_agreement": 99}, "from 0 to 1"),
        ((*layers(3, 4, 2), POINTS[:3]), {}, "at least 10 typical samples"),
        ((*layers(3, 4, 2), POINTS[0]), {}, "a row for each sample"),
        ((*layers(5, 4, 2), POINTS), {}, "not a chain of dense layers"),
        ((*layers(3, 4, 2, scale=np.nan), POINTS), {}, r"weights\[0\] has NaN"),
        ((*layers(3, 4, 2, scale=1e200), POINTS), {}, "past 1e100"),
        (([np.ones((4, 3, 2, 2))], [None], POINTS), {}, "Only dense layers"),
        (([np.ones((4, 3))], [], POINTS), {}, "Each layer needs weights and biases"),
        ((*layers(3, 1025, 2), POINTS), {}, "to 1,024"),
        ((*layers(3, 100, 2), POINTS), {"board": "icebreaker"}, "100 neurons in a layer"),
        ((*layers(3, 20, 9), POINTS), {"formats": Formats(value=Format(3, 1))}, "agrees .* only"),
    ],
)
def test_weights_that_cannot_be_represented_are_refused(given, options, message):
    with pytest.raises(InputError, match=message):
        BackpropClassifier.from_weights(*given, **options)


@pytest.mark.parametrize(
    ("original", "labels", "message"),
    [
        (small(), None, "has not been fitted"),
        (LogisticRegression(), Y, "not LogisticRegression"),
        (small(kind=MLPRegressor), WINE.target, "Use BackpropRegressor"),
        (small("identity"), Y, "not 'identity'"),
        (small(), np.eye(3)[WINE.target], "several labels"),
        (make_pipeline(PCA(3), small()), Y, "and not PCA"),
        (make_pipeline(MinMaxScaler(clip=True), small()), Y, "that clips"),
    ],
)
def test_estimators_that_cannot_be_represented_are_refused(original, labels, message):
    with pytest.raises(InputError, match=message):
        BackpropClassifier.from_sklearn(original if labels is None else original.fit(X, labels), X)


def test_samples_must_have_the_originals_columns():
    original = small().fit(X, Y)
    with pytest.raises(InputError, match="X has the columns proline"):
        BackpropClassifier.from_sklearn(original, X.iloc[:, ::-1])
    with pytest.raises(InputError, match="X has 12 features, but the network takes 13"):
        BackpropClassifier.from_sklearn(original, X.iloc[:, 1:])
