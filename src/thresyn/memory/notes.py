"""What a memory knows that its device does not, and how that is written as JSON."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from thresyn.common.errors import require_choice, require_int
from thresyn.memory.coding import Coding
from thresyn.memory.host_rules import SUPPLIED
from thresyn.memory.layout import picture_shape
from thresyn.memory.rules import SETTINGS
from thresyn.memory.sigmoid import Sigmoid
from thresyn.model.array.commands import MAX_STEPS
from thresyn.model.array.interface import Contents


class Lesson(NamedTuple):
    """A `store` that was given settings, and the slots that it filled."""

    start: int
    stop: int
    settings: dict[str, int]


@dataclass(frozen=True, kw_only=True)
class Notes:
    neurons: int
    sigmoid: Sigmoid | None
    """None for binary states."""
    names: tuple[str, ...] = ()
    coding: Coding = "0/1"
    shape: tuple[int, ...] | None = None
    """The height and width of the pictures, if the patterns are pictures."""
    lessons: tuple[Lesson, ...] = ()
    host_rule: str | Callable | None = None
    """Which rule learned on the host, if that is known. No file keeps a function."""
    assigned: bool = False
    """Thresholds were assigned, so learning the patterns again would not bring them back."""


def as_facts(notes: Notes, contents: Contents) -> dict[str, Any]:
    sigmoid = notes.sigmoid
    optional = {
        "bytes": notes.coding == "bytes",
        "lessons": notes.lessons,
        "host_rule": isinstance(notes.host_rule, str) and notes.host_rule,
        "assigned": notes.assigned,
    }
    return {
        "neurons": notes.neurons,
        "threshold_bits": contents.threshold_bits,
        "rule": contents.rule,
        # The gain is text, because JSON has no infinity.
        "graded": sigmoid and {"gain": repr(float(sigmoid.gain)), "synapse": sigmoid.synapse},
        "names": notes.names,
        "coding": "0/1" if notes.coding == "bytes" else notes.coding,
        "shape": notes.shape,
    } | {key: value for key, value in optional.items() if value}


def from_facts(facts: dict[str, Any], contents: Contents) -> Notes:
    """Raises KeyError, TypeError or ValueError unless they can be those of `contents`."""
    (count, inputs), graded, names = contents.patterns.shape, facts["graded"], tuple(facts["names"])
    if len(names) != count or not all(isinstance(name, str) for name in names):
        raise ValueError("it does not have one name for each pattern.")
    if contents.rule == "graded hebb" and not graded:
        raise ValueError("it has graded patterns but binary states.")
    require_choice("its coding", facts["coding"], ("boolean", "0/1", "+-1"))
    if (host_rule := facts.get("host_rule")) is not None:
        require_choice("its host_rule", host_rule, tuple(SUPPLIED))
    lessons, done = tuple(Lesson(a, b, dict(c)) for a, b, c in facts.get("lessons", ())), 0
    for start, stop, settings in lessons:
        start = require_int("a lesson's start", start, done, count)
        done = require_int("a lesson's stop", stop, start, count)
        for name, value in settings.items():
            require_int(require_choice("a setting", name, SETTINGS), value, 0, MAX_STEPS**2)
    return Notes(
        neurons=facts["neurons"],
        sigmoid=Sigmoid(float(graded["gain"]), graded["synapse"]) if graded else None,
        names=names,
        coding="bytes" if facts.get("bytes") else facts["coding"],
        shape=picture_shape(facts["shape"], inputs),
        lessons=lessons,
        host_rule=host_rule,
        assigned=bool(facts.get("assigned")),
    )
