"""The file that a memory is saved in."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from thresyn.common.errors import InputError, require_choice, require_int
from thresyn.common.files import FilePath, open_archive, save_archive
from thresyn.memory.coding import CODINGS, Coding
from thresyn.memory.sigmoid import Sigmoid
from thresyn.model.array.commands import RULES
from thresyn.model.array.config import MAX_NEURONS, MAX_PATTERNS, ArrayConfig
from thresyn.model.array.interface import Contents

KIND, VERSION = "memory", 1


@dataclass(frozen=True, kw_only=True)
class Notes:
    """What a memory knows that its device does not."""

    neurons: int
    sigmoid: Sigmoid | None
    """None for binary states."""
    names: tuple[str, ...] = ()
    coding: Coding = "0/1"
    shape: tuple[int, ...] | None = None
    """The height and width of the pictures, if the patterns are pictures."""


@dataclass(frozen=True)
class SavedMemory:
    notes: Notes
    contents: Contents


def write_memory(path: FilePath, saved: SavedMemory) -> None:
    contents, notes, sigmoid = saved.contents, saved.notes, saved.notes.sigmoid
    facts = {
        "neurons": notes.neurons,
        "threshold_bits": contents.threshold_bits,
        "rule": contents.rule,
        # The gain is text, because JSON has no infinity.
        "graded": sigmoid and {"gain": repr(float(sigmoid.gain)), "synapse": sigmoid.synapse},
        "names": notes.names,
        "coding": notes.coding,
        "shape": notes.shape,
    }
    code, patterns = np.int8 if contents.threshold_bits <= 8 else np.int16, contents.patterns
    patterns = patterns if patterns.dtype == bool else patterns.astype(code)
    save_archive(
        path, KIND, VERSION, facts, weights=contents.weights.astype(code), patterns=patterns
    )


def read_memory(path: FilePath) -> SavedMemory:
    with open_archive(path, KIND, VERSION) as (facts, arrays):
        contents, graded = _contents(facts, arrays["weights"], arrays["patterns"]), facts["graded"]
        count, inputs = contents.patterns.shape
        names, shape = tuple(facts["names"]), picture_shape(facts["shape"], inputs)
        if len(names) != count or not all(isinstance(name, str) for name in names):
            raise ValueError("it does not have one name for each pattern.")
        if contents.rule == "graded hebb" and not graded:
            raise ValueError("it has graded patterns but binary states.")
        require_choice("its coding", facts["coding"], CODINGS)
        notes = Notes(
            neurons=facts["neurons"],
            sigmoid=Sigmoid(float(graded["gain"]), graded["synapse"]) if graded else None,
            names=names,
            coding=facts["coding"],
            shape=shape,
        )
    return SavedMemory(notes, contents)


def _contents(facts: dict[str, Any], weights: NDArray, patterns: NDArray) -> Contents:
    config = ArrayConfig(neurons=facts["neurons"], threshold_bits=facts["threshold_bits"])
    rule, size = require_choice("its rule", facts["rule"], RULES), config.neurons

    def codes(array: NDArray, name: str) -> NDArray:
        if (
            array.dtype.kind != "i"
            or ((array < -config.max_code) | (array > config.max_code)).any()
        ):
            raise ValueError(f"its {name} are not codes of {config.threshold_bits} bits.")
        return array.astype(np.int32)

    weights, labels = codes(weights, "weights"), np.empty(0, np.int64)
    if patterns.ndim != 2 or len(patterns) > MAX_PATTERNS:
        raise ValueError(f"its patterns are not {MAX_PATTERNS:,} rows or fewer.")
    if rule in ("graded hebb", "prototype"):
        patterns = codes(patterns, "patterns")
    elif patterns.dtype != bool:
        raise ValueError("its patterns are not booleans.")
    if rule == "prototype":
        require_int("its prototypes' length", patterns.shape[1], 1, MAX_NEURONS)
        if len(patterns) > size or not np.array_equal(weights, -patterns):
            raise ValueError("its weights and neurons do not match its prototypes.")
        labels = np.arange(len(patterns))
    elif weights.shape != (size, size) or weights.diagonal().any() or patterns.shape[1] != size:
        raise ValueError(f"its weights and patterns are not those of {size} neurons.")
    return Contents(config.threshold_bits, weights, patterns, rule, labels)


def picture_shape(shape: Any, size: int) -> tuple[int, int] | None:
    """`shape` as a height and width in plain integers, which must make `size` pixels."""
    if shape is None:
        return None
    with suppress(TypeError, ValueError):
        height, width = (require_int("shape", n, 1, size) for n in shape)
        if height * width == size:
            return height, width
    raise InputError(f"shape must be (height, width), with {size} pixels in all, not {shape!r}.")
