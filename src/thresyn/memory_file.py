"""The file that a memory is saved in."""

import math
from dataclasses import dataclass

import numpy as np

from thresyn.coding import CODINGS, Coding
from thresyn.files import FilePath, open_archive, save_archive
from thresyn.model.array.commands import RULES
from thresyn.model.array.config import MAX_PATTERNS, ArrayConfig
from thresyn.model.array.interface import Contents
from thresyn.model.errors import require_choice

KIND, VERSION = "memory", 1


@dataclass(frozen=True, kw_only=True)
class SavedMemory:
    contents: Contents
    names: tuple[str, ...]
    coding: Coding
    shape: tuple[int, ...] | None
    """The height and width of the pictures, if the patterns are pictures."""


def write_memory(path: FilePath, saved: SavedMemory) -> None:
    contents = saved.contents
    facts = {
        "threshold_bits": contents.threshold_bits,
        "rule": contents.rule,
        "names": saved.names,
        "coding": saved.coding,
        "shape": saved.shape,
    }
    weights = contents.weights.astype(np.int8 if contents.threshold_bits <= 8 else np.int16)
    save_archive(path, KIND, VERSION, facts, weights=weights, patterns=contents.patterns)


def read_memory(path: FilePath) -> SavedMemory:
    with open_archive(path, KIND, VERSION) as (facts, arrays):
        weights, patterns = arrays["weights"], arrays["patterns"]
        config = ArrayConfig(neurons=len(weights), threshold_bits=facts["threshold_bits"])
        size, limit = config.neurons, config.limit
        if weights.shape != (size, size) or weights.dtype.kind != "i":
            raise ValueError("its weights are not a square array of whole numbers.")
        if weights.min() < -limit or weights.max() > limit or weights.diagonal().any():
            raise ValueError(f"its weights are out of range for {config.threshold_bits} bits.")
        if patterns.dtype != bool or patterns.shape[1:] != (size,) or len(patterns) > MAX_PATTERNS:
            raise ValueError(f"its patterns are not rows of {size} booleans.")
        names, shape = tuple(facts["names"]), facts["shape"] and tuple(facts["shape"])
        if len(names) != len(patterns) or not all(isinstance(name, str) for name in names):
            raise ValueError("it does not have one name for each pattern.")
        if shape is not None and not is_picture_shape(shape, size):
            raise ValueError(f"its pictures' shape {shape} does not have {size} pixels.")
        rule = require_choice("its rule", facts["rule"], RULES)
        require_choice("its coding", facts["coding"], CODINGS)
        contents = Contents(config.threshold_bits, weights.astype(np.int32), patterns, rule)
        return SavedMemory(contents=contents, names=names, coding=facts["coding"], shape=shape)


def is_picture_shape(shape: object, size: int) -> bool:
    if not isinstance(shape, tuple) or len(shape) != 2:
        return False
    return all(isinstance(n, int) and n > 0 for n in shape) and math.prod(shape) == size
