"""Accuracy and fitting time of the classifiers on the model, beside scikit-learn's.

    python bench/layers_accuracy.py [--beans dry_bean.csv] [--only NAME ...] [--checks]

The Dry Bean data set was collected and labelled by M. Koklu and I. A. Ozkan (2020), and is in the
UCI Machine Learning Repository. Times are CPU seconds, so set OPENBLAS_NUM_THREADS=1.
"""

import argparse
import time
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pages import markdown_table
from sklearn import datasets
from sklearn.base import clone
from sklearn.linear_model import Perceptron
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.utils.estimator_checks import check_estimator

from thresyn import BackpropClassifier, PerceptronClassifier

FOLDS = StratifiedKFold(5, shuffle=True, random_state=0)
MLP = MLPClassifier((32,), "logistic", learning_rate_init=0.01, max_iter=1000, random_state=0)
CLASSIFIERS = {
    "sklearn-perceptron": make_pipeline(MinMaxScaler(), Perceptron()),
    "perceptron": PerceptronClassifier(),
    "sklearn-mlp": make_pipeline(MinMaxScaler(), MLP),
    "backprop": BackpropClassifier(),
    "backprop-squared": BackpropClassifier(loss="squared"),
    "backprop-threshold": BackpropClassifier(synapse="threshold"),
}


def data_sets(beans: Path | None) -> dict[str, tuple[NDArray, NDArray]]:
    names = ("iris", "wine", "breast_cancer", "digits")
    found = {name: getattr(datasets, f"load_{name}")(return_X_y=True) for name in names}
    if beans is not None:
        cells = np.loadtxt(beans, str, delimiter=",", skiprows=1, encoding="utf-8")
        found["beans"] = cells[:, :-1].astype(float), cells[:, -1]
    return found


def measure(classifier: Any, features: NDArray, labels: NDArray) -> str:
    accuracy = cross_val_score(classifier, features, labels, cv=FOLDS).mean()
    start = time.process_time()
    clone(classifier).fit(features, labels)
    return f"{100 * accuracy:.1f} ({time.process_time() - start:.1f} s)"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--beans", type=Path, help="the Dry Bean data set, as CSV")
    parser.add_argument("--only", nargs="+", choices=CLASSIFIERS, default=CLASSIFIERS)
    parser.add_argument("--checks", action="store_true", help="run check_estimator on the defaults")
    args = parser.parse_args()
    if args.checks:
        for classifier in (PerceptronClassifier(), BackpropClassifier()):
            passed = sum(check["status"] == "passed" for check in check_estimator(classifier))
            print(f"{classifier}: {passed} checks passed, none failed")
        return
    sets = data_sets(args.beans)
    print("Accuracy in percent over five folds, and the time to fit the whole set.\n")
    rows = [
        [name, *(measure(CLASSIFIERS[name], *data) for data in sets.values())] for name in args.only
    ]
    print(markdown_table(["", *sets], rows))


if __name__ == "__main__":
    main()
