"""A table's columns as a network's inputs: a number is one input, and each word is one."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from thresyn.common.errors import InputError
from thresyn.common.wording import listed
from thresyn.estimators.scaling import Floats
from thresyn.io.schema import Schema
from thresyn.io.sheets import MAX_CELLS


def input_names(schema: Schema) -> list[str]:
    """The input for the word red in the column colour is colour=red."""
    return [
        name
        for feature in schema.features
        for name in [f"{feature.name}={word}" for word in feature.words] or [feature.name]
    ]


def with_fills(schema: Schema, values: Floats) -> Schema:
    """Each feature's gaps are to take its median in `values`, or its commonest word."""
    features = []
    for feature, column in zip(schema.features, values.T, strict=True):
        if len(known := column[~np.isnan(column)]):
            fill = np.bincount(known.astype(int)).argmax() if feature.words else np.median(known)
            feature = replace(feature, fill=float(fill))
        features.append(feature)
    return replace(schema, features=features)


def encoded(schema: Schema, values: Floats) -> Floats:
    """The inputs for `values`, which have a word's index for it, and NaN for a gap."""
    from sklearn.preprocessing import OneHotEncoder  # Only now: a bad table is refused sooner.

    if (count := len(values) * len(input_names(schema))) > MAX_CELLS:
        raise InputError(f"The words make {count:,} inputs in all, and the limit is {MAX_CELLS:,}.")
    inputs = []
    for feature, column in zip(schema.features, values.T, strict=True):
        column = np.where(np.isnan(column), feature.fill, column)[:, None]
        if feature.words:
            indices = [np.arange(len(feature.words))]
            column = OneHotEncoder(categories=indices, sparse_output=False).fit_transform(column)
        inputs.append(column)
    return np.hstack(inputs)


def as_values(schema: Schema, X: ArrayLike) -> Floats:
    """For `encoded`, from a data frame or rows that have the words themselves."""
    names = [feature.name for feature in schema.features]
    if list(given := getattr(X, "columns", names)) != names and isinstance(given[0], str):
        raise InputError(f"The columns must be {listed(names)}, not {listed([*map(str, given)])}.")
    values: NDArray = np.array(X, object)
    for at, feature in enumerate(schema.features):
        if index := {word: number for number, word in enumerate(feature.words)}:
            if unknown := sorted({*map(str, values[:, at])} - {*index}):
                raise InputError(f"{feature.name} has {listed(unknown)}, not {listed([*index])}.")
            values[:, at] = [index[str(word)] for word in values[:, at]]
    if np.isnan(values := values.astype(np.float64)).any():
        raise InputError("The samples contain NaN.")
    return values
