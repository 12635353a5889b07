"""Keeping what a device holds safe from work that fails."""

from collections.abc import Iterator
from contextlib import contextmanager

from thresyn.common.errors import DeviceError
from thresyn.model.array.interface import ArrayDevice, Contents


@contextmanager
def undoing_on_error(device: ArrayDevice, known: Contents | None) -> Iterator[None]:
    """A device whose contents are `known` need not be read first."""
    before = known or device.snapshot()
    try:
        yield
    except DeviceError:
        raise  # There is nothing to put it back into.
    except BaseException:
        device.restore(before)
        raise
