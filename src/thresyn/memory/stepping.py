"""The states that a recall passes through, found one step at a time on any device.

A device keeps no place between recalls, and running it from the probe for 1, 2, 3... steps would
take the square of the time. So the host keeps the place in the update order, and at each step asks
the device which neurons are unstable. No sum is taken here.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from thresyn.memory.probes import Probes
from thresyn.model.array.interface import ArrayDevice, Bits, RecallOptions
from thresyn.model.array.recall import TOGETHER

FIRST_UNSTABLE = RecallOptions("sequential", 1)
"""The gateware keeps its sums between recalls, so after one flip this takes only a few cycles."""
ALL_UNSTABLE = RecallOptions("synchronous", 1)


def states_of(device: ArrayDevice, probe: Probes) -> Iterator[Bits]:
    """The probe, with any unknown states filled in, and then the state after each step."""
    options, state = probe.options, probe.states[0]
    phases = [] if probe.free is None else [probe.free[0]]
    if phases:
        state = device.recall(probe.states, replace(options, limit=0), probe.free).states[0]
    if not options.hold:
        phases.append(np.ones_like(state))
    yield state
    for free in phases:
        for flips in _flips(device, state, free, options.order):
            yield (state := state ^ flips)


def _flips(device: ArrayDevice, state: Bits, free: Bits, order: str) -> Iterator[Bits]:
    """The neurons that each step changes, until no free one is unstable."""

    def changed_by(step: RecallOptions) -> Bits:
        return (device.recall(state[None], step).states[0] ^ state) & free

    unstable, before = changed_by(ALL_UNSTABLE), len(state) + 1
    while unstable.any() and TOGETHER[order](unstable.sum(), before):
        yield unstable
        state, before = state ^ unstable, int(unstable.sum())
        unstable = changed_by(ALL_UNSTABLE)

    neurons, last = np.arange(len(state)), -1
    while unstable.any():
        waiting = neurons[unstable]
        last = waiting[np.searchsorted(waiting, last, "right") % len(waiting)]
        yield (flip := neurons == last)
        state = state ^ flip
        # The first unstable neuron is the next, unless it is held or its turn has gone by.
        if waiting[0] < last or not (unstable := changed_by(FIRST_UNSTABLE))[last + 1 :].any():
            unstable = changed_by(ALL_UNSTABLE)
