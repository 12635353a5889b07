"""What can be known of a saved network without the wait for importing scikit-learn."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from thresyn.common.files import FilePath, open_archive
from thresyn.estimators.encoding import input_names
from thresyn.io.schema import Feature, Schema

KIND, VERSION = "network", 2
"""Version 1 had only classifiers, whose hidden neurons were sigmoids."""
METHODS = ("perceptron", "backprop", "prototype")
REGRESSION = "regression"
ESTIMATORS = {x: f"{x.title()}Classifier" for x in METHODS} | {REGRESSION: "BackpropRegressor"}
"""The class for each method that a file can name."""


def schema_in(facts: dict[str, Any]) -> Schema | None:
    """The table that the network learned from, if it did."""
    if not (table := facts.get("table")):
        return None
    label, *features = (
        Feature(str(x["name"]), int(x["place"]), tuple(map(str, x["words"])), float(x["fill"]))
        for x in [table["label"], *table["features"]]
    )
    schema = Schema(features, label, int(table["width"]))
    if input_names(schema) != facts["features"]:
        raise ValueError("its columns do not match its features")
    if any(x.words and x.fill not in range(len(x.words)) for x in features):
        raise ValueError("its word for a gap is out of range")
    return schema


def saved_schema(path: FilePath) -> tuple[Schema, NDArray]:
    """The columns that the network takes, as far as its file says, and its classes, if any."""
    with open_archive(path, KIND, VERSION) as (facts, arrays):
        centres, features = arrays["centre"].tolist(), []
        for name, centre in zip(facts["features"] or [""] * len(centres), centres, strict=True):
            numbered = re.fullmatch(r"column (\d+)", str(name))
            features.append(Feature(str(name), int(numbered[1]) if numbered else 0, (), centre))
        classes = np.empty(0) if facts["method"] == REGRESSION else arrays["classes"]
        return schema_in(facts) or Schema(features), classes
