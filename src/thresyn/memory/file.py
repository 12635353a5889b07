"""The file that a memory is saved in."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from thresyn.common.errors import require_choice, require_int
from thresyn.common.files import FilePath, open_archive, save_archive
from thresyn.memory.notes import Notes, as_facts, from_facts
from thresyn.model.array.commands import RULES
from thresyn.model.array.config import MAX_NEURONS, MAX_PATTERNS, ArrayConfig
from thresyn.model.array.interface import Contents

KIND, VERSION = "memory", 1


@dataclass(frozen=True)
class SavedMemory:
    notes: Notes
    contents: Contents


def write_memory(path: FilePath, saved: SavedMemory) -> None:
    contents, facts = saved.contents, as_facts(saved.notes, saved.contents)
    code, patterns = np.int8 if contents.threshold_bits <= 8 else np.int16, contents.patterns
    patterns = patterns if patterns.dtype == bool else patterns.astype(code)
    save_archive(
        path, KIND, VERSION, facts, weights=contents.weights.astype(code), patterns=patterns
    )


def read_memory(path: FilePath) -> SavedMemory:
    with open_archive(path, KIND, VERSION) as (facts, arrays):
        contents = _contents(facts, arrays["weights"], arrays["patterns"])
        return SavedMemory(from_facts(facts, contents), contents)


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
