import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import load_diabetes
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import KFold, cross_val_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from thresyn import BackpropRegressor, InputError, load_classifier

X, Y = load_diabetes(return_X_y=True)


# Few passes, for speed. `bench/layers_accuracy.py --checks` runs these on the defaults.
@parametrize_with_checks([BackpropRegressor(passes=4)])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_defaults_do_not_fit_the_noise_of_a_small_table():
    folds = KFold(5, shuffle=True, random_state=0)
    ours, ridge = (
        cross_val_score(x, X, Y, cv=folds).mean() for x in (BackpropRegressor(), RidgeCV())
    )
    assert ours > ridge - 0.05


def test_defaults_fit_a_curve():
    x = np.random.default_rng(0).uniform(-3, 3, (120, 1))
    y = np.sin(1.5 * x[:, 0])
    assert BackpropRegressor().fit(x[:60], y[:60]).score(x[60:], y[60:]) > 0.95


@pytest.mark.parametrize("activation", ["relu", "sigmoid"])
def test_a_whole_training_is_the_same_in_rtl(activation):
    model = BackpropRegressor((6, 5), activation=activation, passes=4).fit(X, Y)
    rtl = clone(model).set_params(on="sim").fit(X, Y)
    assert rtl.learning_curve_ == model.learning_curve_
    assert np.array_equal(rtl.predict(X), model.predict(X))


@pytest.mark.parametrize(("unit", "offset"), [(1e-200, 0), (1e200, 0), (1, 1e12)])
def test_the_targets_unit_does_not_matter(unit, offset):
    plain, other = (
        BackpropRegressor(passes=3).fit(X, y).predict(X) for y in (Y, Y * unit + offset)
    )
    assert np.abs((other - offset) / unit - plain).max() < 0.05 * Y.std()


def test_a_constant_target_is_predicted_exactly_and_a_rare_one_is_within_range():
    assert set(BackpropRegressor(passes=1).fit(X, np.full(len(X), 0.1)).predict(X)) == {0.1}
    regressor = BackpropRegressor(passes=1).fit(X, np.eye(len(X))[0])
    assert regressor.target_scaling_.apply(np.ones(1)) < 16


def test_its_file_is_not_a_classifiers(tmp_path):
    BackpropRegressor(passes=1).fit(X, Y).save(tmp_path / "net.npz")
    with pytest.raises(InputError, match=r"holds a regressor\. Open it with BackpropRegressor"):
        load_classifier(tmp_path / "net.npz")
