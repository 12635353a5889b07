"""A memory and its recalls as the page's JSON. A pixel is a byte of ink, or -1 if unknown."""

import base64
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from thresyn.common.errors import InputError
from thresyn.common.wording import counted
from thresyn.drawing import folded_shape
from thresyn.memory.coding import as_unit, unit_values
from thresyn.memory.results import Result
from thresyn.memory.tracing import Trace
from thresyn.play.work import Work

UNKNOWN = -1
MAP_SIDE = 256
"""A larger map of thresholds shows every second one, or third, and so on."""


def as_pixels(values: NDArray, known: NDArray | bool = True) -> NDArray[np.int16]:
    return np.where(known, np.rint(255.0 * values), UNKNOWN).astype(np.int16)


def from_pixels(pixels: object, size: int) -> tuple[NDArray, NDArray]:
    """The values from 0 to 1, and which are known."""
    allowed = range(UNKNOWN, 256)
    if not isinstance(pixels, list) or len(pixels) != size or any(p not in allowed for p in pixels):
        raise InputError(f"The picture must have {size:,} pixels, each from -1 to 255.")
    values = np.array(pixels)
    return values.clip(0) / 255, values != UNKNOWN


def packed(values: NDArray) -> str:
    return base64.b64encode(values.astype(np.uint8).tobytes()).decode()


def work_view(work: Work) -> dict[str, Any]:
    notes, weights, needs = work.saved.notes, work.saved.contents.weights, work.needs()
    height, width = folded_shape(notes.shape, needs.size)
    down, across = (max(1, -(-side // MAP_SIDE)) for side in weights.shape)
    shown, reach = weights[::down, ::across], _reach(work)
    patterns = zip(notes.names, as_pixels(work.patterns), work.stable, strict=True)
    return {
        "height": height,
        "width": width,
        "size": needs.size,
        "file": work.file.name,
        "own_file": work.file.path is not None,
        "unsaved": work.unsaved,
        "rule": work.rule,
        "stepped": not (needs.graded or needs.prototypes),
        "report": work.report,
        "patterns": [
            {"name": name, "pixels": packed(pixels), "stable": stable}
            for name, pixels, stable in patterns
        ],
        "thresholds": {
            "neurons": len(weights),
            "width": shown.shape[1],
            "shades": packed(_shades(shown, reach)),
            "range": unit_values(np.array([-reach, reach], np.int32), work.max_code).tolist(),
        },
    }


def neuron_view(work: Work, neuron: int) -> dict[str, Any]:
    weights = work.saved.contents.weights[neuron]
    return {
        "shades": packed(_shades(weights, _reach(work))),
        "values": unit_values(-weights, work.max_code).tolist(),
    }


def trace_view(
    trace: Trace, step: str, probe: NDArray, known: NDArray, patterns: NDArray
) -> dict[str, Any]:
    """A frame for the probe, one for filling it in if it needs that, and one for each step."""
    labels = [f"{step} {number:,}" for number in range(1, trace.steps + 1)]
    states, energy, distances = trace.states[1:], trace.energy.tolist(), trace.distances.tolist()
    if not known.all():
        states, labels, energy = trace.states, ["Filled in", *labels], [None, *energy]
        distances.insert(0, _distances(probe, patterns, known))
    return _frames(probe, known, states, labels) | {
        "energy": energy,
        "distances": distances,
        "ending": trace.ending,
        "pattern": trace.pattern,
        "took": counted(trace.steps, step.lower()),
    }


def result_view(
    result: Result, probe: NDArray, known: NDArray, patterns: NDArray
) -> dict[str, Any]:
    """For the kinds of memory that have no trace."""
    states = as_unit(result.states)
    return _frames(probe, known, states[None], ["Recalled"]) | {
        "energy": [],
        "distances": [_distances(probe, patterns, known), _distances(states, patterns)],
        "ending": result.ending,
        "pattern": result.pattern,
        "took": None,
    }


def _frames(probe: NDArray, known: NDArray, states: NDArray, labels: list[str]) -> dict[str, Any]:
    """Each frame after the probe is the pixels that change, and what they become."""
    frames = np.vstack([as_pixels(probe, known), as_pixels(states)])
    changes = [
        (np.flatnonzero(old != new).tolist(), new[old != new].tolist())
        for old, new in pairwise(frames)
    ]
    return {"probe": frames[0].tolist(), "changes": changes, "labels": ["Probe", *labels]}


def _distances(values: NDArray, patterns: NDArray, known: NDArray | bool = True) -> list[float]:
    return abs(patterns - 1.0 * values).sum(axis=1, where=known).round(1).tolist()


def _reach(work: Work) -> int:
    return int(abs(work.saved.contents.weights).max(initial=0)) or work.max_code


def _shades(weights: NDArray, reach: int) -> NDArray:
    """From 1 for the lowest threshold to 255 for the highest, with 0.5 at 128."""
    return np.rint(128 - weights * (127 / reach))
