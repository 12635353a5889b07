"""Putting a memory on a device: opening one that has room, and leaving it in a known state."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from thresyn.common.errors import DeviceError, InputError
from thresyn.common.files import FilePath
from thresyn.devices import array as arrays
from thresyn.memory.file import SavedMemory
from thresyn.model.array.interface import ArrayDevice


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
    ) -> Iterator[Any]:
        """A device that stays open, unless the block fails."""
        device = arrays.open_array(
            neurons, threshold_bits, inputs=inputs, graded=graded, **vars(self)
        )
        try:
            yield device
        except BaseException:
            device.close()
            raise

    def open_holding(self, saved: SavedMemory) -> ArrayDevice:
        """A board keeps what it held if `saved` does not fit."""
        contents = saved.contents
        sizes = saved.neurons, contents.threshold_bits, contents.patterns.shape[1]
        graded = saved.sigmoid is not None or contents.rule == "prototype"
        with self.opening(*sizes, graded=graded) as device:
            arrays.require_room_for(device.config, contents)
            device.restore(contents)
        return device

    def with_room(
        self, device: ArrayDevice, neurons: int, inputs: int, rule: str, count: int
    ) -> ArrayDevice:
        """`device`, if it can hold `count` patterns under `rule`.

        Where no board decides the build, prototypes move a binary one to its graded twin.
        """
        bits = device.config.threshold_bits
        if rule != "prototype":
            arrays.require_room(device.config, neurons, bits, count)
            return device
        if count > neurons:
            raise InputError(
                f"Each prototype takes a neuron, and {neurons:,} cannot hold {count:,}. "
                f"Use Memory(neurons={count}, inputs={inputs})."
            )
        if self.on in ("model", "sim") and not self.board and not device.config.graded:
            with self.opening(neurons, bits, inputs, graded=True) as twin:
                twin.restore(device.snapshot())
            device.close()
            return twin
        arrays.require_graded(device.config)
        arrays.require_prototype_room(device.config, count, inputs)
        return device


def make_blank(device: Any, neurons: int, inputs: int) -> str:
    """Returns the device's rule: "none", or "prototype" if the memory can hold nothing else."""
    if inputs != neurons or device.config.prototypes_only:
        arrays.require_prototype_room(device.config, neurons, inputs)
        device.hold_prototypes(inputs, 0)
        return "prototype"
    arrays.require_room(device.config, neurons, device.config.threshold_bits)
    device.clear(neurons)
    return "none"


@contextmanager
def undoing_on_error(
    device: ArrayDevice, neurons: int, inputs: int, *, blank: bool
) -> Iterator[None]:
    """A device that is known to be `blank` need not be read first, which is slow on a board."""
    before = None if blank else device.snapshot()
    try:
        yield
    except DeviceError:
        raise  # There is nothing to put it back into.
    except BaseException:
        if before is None:
            make_blank(device, neurons, inputs)
        else:
            device.restore(before)
        raise
