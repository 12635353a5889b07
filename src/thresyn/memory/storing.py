"""Adding patterns to a memory, so that a failure changes nothing."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from thresyn.common import progress
from thresyn.common.errors import DeviceError, InputError, option
from thresyn.devices.array import as_graded
from thresyn.devices.keeper import undoing_on_error
from thresyn.memory import coding
from thresyn.memory.kinds import MemoryKind, PrototypeMemory
from thresyn.memory.layout import Layout
from thresyn.memory.notes import Lesson, Notes
from thresyn.memory.report import StoreReport, measure, refuse_near_duplicates, require_recallable
from thresyn.memory.rules import CUSTOM, Learned, LearningOptions, learn, rule_named
from thresyn.model.array.interface import Contents, Training

NOTHING_LEARNED: Learned = Training(converged=False, passes=0), None


def rule_of(memory: MemoryKind, notes: Notes) -> str | None:
    """The users' name for its rule."""
    named = memory.held_as == CUSTOM and isinstance(notes.host_rule, str)
    return str(notes.host_rule) if named else rule_named(memory.held_as)


def require_same_rule(own: str | None, options: LearningOptions) -> None:
    """Any rule that learns on the host may take the place of a function."""
    if options.rule and own not in (None, options.name, options.rule.on_bits):
        advice = "its function as the rule" if own == CUSTOM else option("rule", own)
        raise InputError(
            f"This memory uses the {own} rule, which cannot be mixed with the {options.name} "
            f"rule. Pass {advice}, or start a new memory."
        )


def with_added(
    memory: MemoryKind,
    notes: Notes,
    given: Layout,
    names: Sequence[str] | None,
    options: LearningOptions,
) -> tuple[NDArray, Notes, tuple[str, ...]]:
    """The patterns and notes with those `given` that are new, and the others' names."""
    max_code = memory.device.config.max_code if memory.keeps_grey(options.rule) else None
    new, their_coding = coding.read_patterns(given.rows, notes.coding, max_code)
    held, first = memory.patterns.astype(new.dtype, copy=False), len(notes.names)
    copies = np.array(coding.first_copies(held, new))
    fresh = copies == first + np.arange(len(new))
    count = first + int(fresh.sum())
    if names is None:
        # A repeat shares the slot of its first copy, and so its name.
        slots = np.append(np.arange(first), first + fresh.cumsum() - 1)[copies]
        every = (*notes.names, *coding.unused_names(notes.names, count - first))
        names = [every[slot] for slot in slots]
    called = np.array(coding.read_names(names, len(new)), object)
    notes = replace(notes, names=(*notes.names, *called[fresh]), coding=their_coding)
    if count > first or options.trains_further:
        notes = after_lesson(notes, first, options)
    return np.concatenate([held, new[fresh]]), notes, tuple(called[~fresh])


def after_lesson(notes: Notes, first: int, options: LearningOptions) -> Notes:
    """With all that it takes to teach the patterns from slot `first` on once more."""
    if options.rule.on_bits == CUSTOM:
        return replace(notes, host_rule=options.chosen, assigned=False)
    # A rule that converges trains on all the patterns, so only its last settings count.
    lessons = () if options.rule.converges else notes.lessons
    if options.settings:
        start = 0 if options.rule.converges else first
        lessons += (Lesson(start, len(notes.names), options.settings),)
    return replace(notes, lessons=lessons)


def grow(
    memory: MemoryKind,
    grown: MemoryKind,
    names: Sequence[str],
    options: LearningOptions,
    strict: bool,
    known: Contents | None,
) -> StoreReport:
    """Teach the device of `memory` what `grown` has besides. It holds `known`, if that is given."""
    first, strict = len(memory.patterns), strict and options.rule.converges
    if len(grown.patterns) == first and not options.trains_further:
        return measure(grown, names, options, NOTHING_LEARNED)
    if strict:
        refuse_near_duplicates(grown.patterns, names, first)
    with _undoing(memory, known) as before:
        with progress.task("Training") as update:
            resuming = replace(options, weights=before.weights if before else None)
            learned = learn(grown.device, grown.patterns, first, resuming, update)
        report = measure(grown, names, options, learned, first)
        if strict:
            require_recallable(report)
    return report


@contextmanager
def _undoing(memory: MemoryKind, known: Contents | None) -> Iterator[Contents | None]:
    """New prototypes overwrite nothing, so there is no need for a copy of the earlier ones."""
    if not isinstance(memory, PrototypeMemory):
        with undoing_on_error(memory.device, known) as before:
            yield before
        return
    try:
        yield None
    except DeviceError:
        raise
    except BaseException:
        count, inputs = memory.patterns.shape
        as_graded(memory.device).hold_prototypes(inputs, count)
        raise
