"""Taking patterns out of a memory, by teaching it the others from blank.

Thresholds saturate, so what a pattern added to them cannot be taken off again.
"""

from collections.abc import Iterable
from dataclasses import replace
from difflib import get_close_matches
from numbers import Integral

import numpy as np

from thresyn.common import progress
from thresyn.common.errors import InputError, StoreError, option
from thresyn.common.wording import counted, listed, printable
from thresyn.devices.keeper import undoing_on_error
from thresyn.memory.host_rules import RuleFunction, pseudo_inverse
from thresyn.memory.kinds import MemoryKind, kind_for
from thresyn.memory.location import blank_contents
from thresyn.memory.notes import Lesson, Notes
from thresyn.memory.report import StoreReport, is_recallable, measure
from thresyn.memory.rules import CUSTOM, Learned, LearningOptions, learn, rule_named, total
from thresyn.memory.storing import after_lesson
from thresyn.model.array.interface import ArrayDevice, Bits, Training
from thresyn.model.engines import model_for

Choice = str | int | Iterable[str | int]


def all_but(which: Choice, names: tuple[str, ...]) -> Bits:
    """A mask of the slots that `which` does not name."""
    kept = np.ones(len(names), bool)
    for each in which if np.iterable(which) and not isinstance(which, str | bytes) else [which]:
        kept[_slot(each, names)] = False
    return kept


def _slot(which: object, names: tuple[str, ...]) -> int:
    if isinstance(which, Integral) and not isinstance(which, bool):
        if not -len(names) <= int(which) < len(names):
            held = counted(len(names), "pattern")
            raise InputError(f"There is no pattern at index {which}: the memory holds {held}.")
        return int(which)
    if not isinstance(which, str):
        raise InputError(f"Give a pattern's name or its index, not {which!r:.60}.")
    if (copies := names.count(which)) == 1:
        return names.index(which)
    if copies:
        slots = listed([str(slot) for slot, name in enumerate(names) if name == which])
        fault = f"{copies:,} patterns are called '{which}'. Choose by index, from {slots}."
    elif close := get_close_matches(which, names, 1):
        fault = f"No pattern is called '{which}'. The closest name is '{close[0]}'."
    else:
        fault = f"No pattern is called '{which}'. The memory holds {listed([*names]) or 'none'}."
    raise InputError(printable(fault))


def own_rule(memory: MemoryKind, notes: Notes, kept: Bits) -> str | RuleFunction:
    """The rule to learn the `kept` patterns by."""
    if memory.held_as != CUSTOM:
        return rule_named(memory.held_as) or "perceptron"
    if notes.host_rule is None and kept.any():
        raise InputError(
            "This memory learned by a function, which no file or board keeps, and forgetting "
            "learns the other patterns again. In Python, pass the function to forget as its rule."
        )
    return notes.host_rule or pseudo_inverse  # With none kept, any will do.


def keep_only(
    memory: MemoryKind,
    notes: Notes,
    kept: Bits,
    options: LearningOptions,
    *,
    as_before: bool,
    strict: bool,
) -> tuple[MemoryKind, Notes, StoreReport | None]:
    """What is left. It is taught `as_before`, or else by `options` alone."""
    device, patterns = memory.device, memory.patterns[kept]
    if as_before:
        _require_lessons(memory, notes, options, len(patterns))
    left = _notes_on(kept, notes)
    if not as_before and len(patterns):
        left = after_lesson(replace(left, lessons=()), 0, options)
    rest = kind_for(device, patterns, memory.held_as, left)
    protected = strict and options.rule.converges and is_recallable(memory, options.seed)
    with undoing_on_error(device, None):
        if not len(patterns):
            blank = blank_contents(device.config, notes.neurons, patterns.shape[1])
            device.restore(blank)
            empty = kind_for(device, blank.patterns, blank.rule, left)
            return empty, replace(left, host_rule=None), None
        learned = _teach(device, rest, left.lessons, options)
        report = measure(rest, left.names, options, learned)
        if protected and not report.survives:
            raise StoreError(
                f"Learned again, the other {counted(len(patterns), 'pattern')} could not be "
                "recalled. The memory is as it was. Forget more, or pass "
                f"{option('strict', False)} to keep the result anyway."
            )
    return rest, left, report


def _notes_on(kept: Bits, notes: Notes) -> Notes:
    before = np.append(0, kept.cumsum()).tolist()
    moved = (Lesson(before[start], before[stop], rest) for start, stop, rest in notes.lessons)
    return replace(
        notes,
        names=tuple(name for name, stays in zip(notes.names, kept, strict=True) if stays),
        lessons=tuple(lesson for lesson in moved if lesson.start < lesson.stop),
        assigned=False,
    )


def _require_lessons(memory: MemoryKind, notes: Notes, options: LearningOptions, left: int) -> None:
    """Refuse unless it is certain how the thresholds came to be."""
    rule = "the function as the rule" if options.name == CUSTOM else option("rule", options.name)
    if notes.assigned:
        raise InputError(
            "Thresholds were assigned to this memory, and forgetting learns the other patterns "
            f"from blank ones. To give up the assigned thresholds, pass {rule}."
        )
    # A board, or a file without lessons, does not tell the default settings from others.
    if left and options.name == "hebb":
        model = model_for(memory.device.config)
        assert isinstance(model, ArrayDevice)
        _teach(model, memory, notes.lessons, options)
        if not np.array_equal(model.read_weights(), memory.device.read_weights()):
            raise InputError(
                "This memory does not say what settings it learned with, and they were not the "
                f"defaults. Forgetting learns the other patterns again: pass {rule}, with the "
                "step, passes and relax_every to use."
            )


def _teach(
    device: ArrayDevice, memory: MemoryKind, lessons: tuple[Lesson, ...], options: LearningOptions
) -> Learned:
    """Teach the patterns of `memory` from blank. Slots that no lesson has take the defaults."""
    patterns, (count, size) = memory.patterns, memory.patterns.shape
    if options.rule.on_bits is not None:
        device.clear(size)
    settings = {lesson.start: lesson.settings for lesson in lessons}
    starts = sorted({0, *settings, *(lesson.stop for lesson in lessons)} - {count})
    runs: list[Training] = []
    with progress.task("Training") as update:
        for start, stop in zip(starts, [*starts[1:], count], strict=True):
            lesson = options.with_settings(settings.get(start, {}))
            lesson.check(device.config, size)
            run, margin = learn(device, patterns[:stop], start, lesson, update)
            runs.append(run)
    return total(runs, max(run.passes for run in runs)), margin
