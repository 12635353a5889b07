"""Runs each command on a device and on the golden model, and compares what they give."""

from collections.abc import Callable
from dataclasses import fields, is_dataclass
from typing import Any, Final

import numpy as np

from thresyn.common.errors import ThresynError
from thresyn.model.engines import Device


class MismatchError(ThresynError):
    """The first value in which a device differs from the model."""

    def __init__(self, **report: Any) -> None:
        self.report = report
        place = "".join(f", {axis} {index}" for axis, index in report["place"].items())
        super().__init__(
            f"Mismatch at command {report['number']} ({report['command']}) in {report['value']}"
            f"{place}: expected {report['expected']}, actual {report['actual']}."
        )


class Scoreboard[Kind: Device]:
    def __init__(self, device: Kind, model: Kind) -> None:
        self.device: Final = device
        self.model: Final = model
        self.commands = 0
        self.values = 0

    def run[Result](self, command: str, action: Callable[[Kind], Result], *axes: str) -> Result:
        """Apply `action` to both, and return the model's result. `axes` name its dimensions.

        Results are numbers, arrays, and lists and dataclasses of them. A dataclass field that is
        left out of comparisons, as cycle counts are, is left out here too.
        """
        self.commands += 1
        expected = action(self.model)
        self._compare(command, "the result", expected, action(self.device), axes)
        return expected

    def _compare(
        self, command: str, name: str, expected: Any, actual: Any, axes: tuple[str, ...]
    ) -> None:
        def mismatch(place: dict[str, int], expected: object, actual: object) -> MismatchError:
            where = {"number": self.commands, "command": command, "value": name, "place": place}
            return MismatchError(**where, expected=expected, actual=actual)

        if is_dataclass(expected):
            for field in fields(expected):
                if field.compare:
                    pair = getattr(expected, field.name), getattr(actual, field.name)
                    self._compare(command, field.name, *pair, field.metadata.get("axes", axes))
        elif isinstance(expected, list | tuple):
            if len(expected) != len(actual):
                raise mismatch({}, f"{len(expected)} items", f"{len(actual)} items")
            for index, pair in enumerate(zip(expected, actual, strict=True)):
                self._compare(command, f"{name}[{index}]", *pair, axes)
        else:
            expected, actual = np.asarray(expected), np.asarray(actual)
            if expected.shape != actual.shape:
                raise mismatch({}, f"shape {expected.shape}", f"shape {actual.shape}")
            self.values += expected.size
            if len(wrong := np.argwhere(expected != actual)):
                at = tuple(wrong[0].tolist())
                place = dict(zip(axes, at, strict=False))
                raise mismatch(place, expected[at].item(), actual[at].item())
