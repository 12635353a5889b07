import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import load_digits, load_iris
from sklearn.utils import shuffle

from thresyn import BackpropClassifier, BackpropRegressor, InputError, PerceptronClassifier

X, Y = shuffle(*load_iris(return_X_y=True), random_state=0)


@pytest.mark.parametrize(
    ("estimator", "least"),
    [(BackpropClassifier(), 0.9), (PerceptronClassifier(), 0.7), (BackpropRegressor(), 0.85)],
)
def test_a_stream_of_single_samples_is_learned_in_any_unit(estimator, least):
    features, answers = 1e6 + 1e3 * X, 5000 * Y - 7
    named = {} if isinstance(estimator, BackpropRegressor) else {"classes": np.unique(answers)}
    for at in np.tile(np.arange(len(X)), 3):
        estimator.partial_fit(features[[at]], answers[[at]], **named)
    assert estimator.score(features, answers) > least
    assert (estimator.n_iter_, estimator.samples_seen_, len(estimator.learning_curve_)) == (
        450,
        450,
        50,
    )


def test_batches_come_near_to_a_whole_fit():
    images, digits = shuffle(*load_digits(return_X_y=True), random_state=0)
    classifier = BackpropClassifier()
    for first in [*range(300, len(images), 100)] * 6:
        classifier.partial_fit(images[first : first + 100], digits[first : first + 100])
    assert classifier.score(images[:300], digits[:300]) > 0.95


@pytest.mark.parametrize(
    "estimator", [BackpropClassifier(8), PerceptronClassifier(), BackpropRegressor(8)]
)
def test_it_is_the_same_in_rtl_and_through_a_file(estimator, tmp_path):
    rtl = clone(estimator).set_params(on="sim")
    for batch in np.split(np.arange(len(X)), 3):
        estimator.partial_fit(X[batch], Y[batch])
        rtl.partial_fit(X[batch], Y[batch]).save(tmp_path / "net.npz")
        rtl = rtl.load(tmp_path / "net.npz", on="sim")
    assert np.array_equal(rtl.network_.weights, estimator.network_.weights)
    assert rtl.learning_curve_ == estimator.learning_curve_
    assert rtl.cycles_ > 0


def test_a_feature_that_was_constant_or_outgrows_its_range_is_taken_in():
    noise = np.random.default_rng(0).normal(size=(200, 1))
    side = np.arange(200) % 2
    early = np.column_stack([noise, np.full(200, 3.0), noise[::-1]])
    for column in (1, 2):
        classifier = BackpropClassifier(passes=5).fit(early, noise[:, 0] > 0)
        later = early.copy()
        later[:, column] = 40 + 40 * side
        for _ in range(15):
            classifier.partial_fit(later, side == 1)
        assert classifier.score(later, side == 1) > 0.97


def test_a_wider_scaling_keeps_the_answers_and_a_wild_reading_hardly_widens_it():
    regressor = BackpropRegressor(passes=20).fit(X, Y)
    before, spread = regressor.predict(X), regressor.scaling_.spread
    regressor.set_params(learning_rate=2**-14).partial_fit(X[:1] * 1e9, [1e9])
    assert (regressor.scaling_.spread / spread).round(2).tolist() == [1.13] * 4
    assert np.abs(regressor.predict(X) - before).max() < 0.1


def test_classes_must_be_known_from_the_start_and_a_refusal_loses_nothing():
    classifier = BackpropClassifier()
    with pytest.raises(InputError, match=r"only one class, 0\. Name every class"):
        classifier.partial_fit(X[Y == 0], Y[Y == 0])
    assert not hasattr(classifier, "classes_")
    before = classifier.partial_fit(X[Y < 2], Y[Y < 2]).decision_function(X)
    with pytest.raises(InputError, match="no output for 2, only 0, 1"):
        classifier.partial_fit(X, Y)
    with pytest.raises(InputError, match="learning_rate must be"):
        classifier.set_params(learning_rate=9).partial_fit(X[:9] * 100, Y[:9] % 2)
    assert np.array_equal(classifier.decision_function(X), before)
