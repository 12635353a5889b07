import numpy as np
import pytest
from sklearn.datasets import load_iris, make_blobs

from thresyn import InputError, PrototypeClassifier


def overlapping(count):
    rng, labels = np.random.default_rng(0), np.arange(count) % 2
    return rng.normal(size=(count, 2)) + 2.2 * labels[:, None], labels


@pytest.mark.parametrize("batches", [1, 100])
def test_a_full_classifier_learns_a_new_class_and_keeps_the_old(batches):
    X, y = overlapping(6000)
    classifier = PrototypeClassifier().fit(X, y)
    assert len(classifier.prototypes_) == 256
    before, far = classifier.score(X, y), np.random.default_rng(1).normal((20, -20), 1, (500, 2))
    for batch in np.array_split(far, batches):
        classifier.partial_fit(batch, [2] * len(batch))
    assert classifier.score(far, [2] * 500) == 1
    assert classifier.score(X, y) > before - 0.01


def test_a_new_class_in_two_places_gets_a_neuron_for_each_in_rtl_too():
    X, y = overlapping(600)
    new, held = np.tile([[-3, 5], [5, -3]], (20, 1)), []
    for on in ("model", "sim"):
        classifier = PrototypeClassifier(prototypes=24, passes=2, on=on).fit(X, y)
        assert classifier.partial_fit(new, [2] * 40).score(new, [2] * 40) == 1
        assert (classifier.prototype_labels_ == 2).sum() == 2
        held.append(classifier.prototypes_)
    assert np.array_equal(*held)


def test_every_class_has_a_prototype_or_the_call_is_refused():
    X, y = make_blobs(2500, centers=250, random_state=0)
    classifier = PrototypeClassifier(passes=1).fit(X, y)
    assert set(classifier.partial_fit(X[:6], range(250, 256)).prototype_labels_) == set(range(256))
    with pytest.raises(InputError, match="256 prototypes cannot stand for 257 classes"):
        classifier.partial_fit(X[:1], [256])
    assert len(classifier.classes_) == 256


@pytest.mark.parametrize("constant", [0, 5, 1e-9])
def test_a_feature_that_never_varied_counts_towards_the_distance(constant):
    X, y = load_iris(return_X_y=True)
    classifier = PrototypeClassifier(max_distance=0.9).fit(np.insert(X, 4, constant, axis=1), y)
    probes = [[*X[0], constant], [*X[0], 1000]]
    assert classifier.predict(probes).tolist() == [0, "unknown"]
