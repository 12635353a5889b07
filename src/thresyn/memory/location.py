"""Where a memory runs: opening a device that has room for it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from thresyn.common.errors import InputError
from thresyn.common.files import FilePath
from thresyn.devices import array as arrays
from thresyn.devices.opening import open_array
from thresyn.memory.file import SavedMemory
from thresyn.memory.rules import Rule
from thresyn.model.array.config import ArrayConfig
from thresyn.model.array.interface import ArrayDevice, Contents, Prototypes


@dataclass(frozen=True, kw_only=True)
class Place:
    """Where a memory runs, in the terms of `Memory`'s arguments."""

    on: FilePath
    board: str | None = None
    preset: str | None = None
    lanes: int | None = None

    @contextmanager
    def opening(
        self, neurons: int, threshold_bits: int | None, inputs: int | None, *, graded: bool
    ) -> Iterator[ArrayDevice]:
        """A device that stays open, unless the block fails."""
        device = open_array(neurons, threshold_bits, inputs=inputs, graded=graded, **vars(self))
        try:
            yield device
        except BaseException:
            device.close()
            raise

    def open_holding(self, saved: SavedMemory) -> ArrayDevice:
        """A board keeps what it held if `saved` does not fit."""
        contents, notes = saved.contents, saved.notes
        sizes = notes.neurons, contents.threshold_bits, contents.patterns.shape[1]
        graded = notes.sigmoid is not None or contents.rule == "prototype"
        with self.opening(*sizes, graded=graded) as device:
            arrays.require_room_for(device.config, contents)
            device.restore(contents)
        return device

    def with_room(
        self, device: ArrayDevice, neurons: int, inputs: int, rule: Rule, count: int
    ) -> ArrayDevice:
        """`device`, if it can hold `count` patterns under `rule`.

        Where no board decides the build, prototypes move a binary one to a graded one.
        """
        bits = device.config.threshold_bits
        if rule.on_bits is not None:
            arrays.require_room(device.config, neurons, bits, count)
            return device
        if count > neurons:
            raise InputError(
                f"Each prototype takes a neuron, and {neurons:,} cannot hold {count:,}. "
                f"Use Memory(neurons={count}, inputs={inputs})."
            )
        if self.on in ("model", "sim") and not self.board and not device.config.graded:
            with self.opening(neurons, bits, inputs, graded=True) as graded:
                graded.restore(device.snapshot())
            device.close()
            return graded
        arrays.require_graded(device.config)
        arrays.require_prototype_room(device.config, count, inputs)
        return device


def blank_contents(config: ArrayConfig, neurons: int, inputs: int) -> Contents:
    """Those of a new memory, if it fits. They are prototypes if it can hold nothing else."""
    if inputs != neurons or config.prototypes_only:
        # One size alone is the patterns' length, and the build says how many there can be.
        arrays.require_prototype_room(config, 0 if inputs == neurons else neurons, inputs)
        none = Prototypes(np.empty((0, inputs), np.int32), np.empty(0, np.int64))
        return none.as_contents(config.threshold_bits)
    arrays.require_room(config, neurons, config.threshold_bits)
    return arrays.blank_memory(neurons, config.threshold_bits)
