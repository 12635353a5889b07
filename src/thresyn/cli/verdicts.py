"""How each recall ended, and how many ended well, by the patterns' names."""

from dataclasses import dataclass

from thresyn.common.wording import counted
from thresyn.memory.endings import Endings
from thresyn.model.array.interface import Counts


@dataclass(frozen=True, kw_only=True)
class Verdict:
    """The fields are keys of the JSON."""

    settled: bool
    match: str | None
    inverse_of: str | None
    nearest: str | None
    distance: float
    expected: str | None
    right: bool | None
    """None where no pattern is expected."""

    def __str__(self) -> str:
        if self.match is not None:
            apart = f", at a distance of {self.distance:,g}" if self.distance else ""
            if self.right is False:
                return f"ended in the wrong pattern, {self.match}, and not in {self.expected}"
            return f"matches {self.match}{apart}"
        text = "matches no stored pattern" if self.settled else "did not settle"
        if self.inverse_of is not None:
            return f"{text}, but is the inverse of {self.inverse_of}"
        if self.nearest is None:
            return text
        return f"{text}; the nearest is {self.nearest}, {counted(int(self.distance), 'pixel')} away"


def verdicts(ends: Endings, expected: Counts, stored: tuple[str, ...]) -> list[Verdict]:
    names = [*stored, None]  # Slot -1 is none.
    columns = ends.ending, ends.pattern, ends.nearest, ends.distance, expected
    return [
        Verdict(
            settled=ending != "unsettled",
            match=names[slot] if ending == "stored" else None,
            inverse_of=names[slot] if ending == "inverse" else None,
            nearest=names[nearest],
            distance=distance,
            expected=names[wanted],
            right=None if wanted < 0 else ending == "stored" and slot == wanted,
        )
        for ending, slot, nearest, distance, wanted in zip(
            *(column.tolist() for column in columns), strict=True
        )
    ]


def summary(found: list[Verdict]) -> list[str]:
    """A line for the probes whose pattern is certain, and one for the others."""
    paired, others = (
        [v for v in found if v.right is not None],
        [v for v in found if v.right is None],
    )
    lines = []
    if paired:
        right = sum(verdict.right is True for verdict in paired)
        wrong = sum(verdict.match is not None for verdict in paired) - right
        lines.append(
            f"{right:,} of {counted(len(paired), 'probe')} ended in the right pattern"
            + (f", and {wrong:,} in a wrong one." if wrong else ".")
        )
    if others:
        matched = sum(verdict.match is not None for verdict in others)
        lines.append(
            f"{matched:,} of {counted(len(others), 'other probe' if paired else 'probe')} ended in "
            "a stored pattern. To count the right ones, name the probes as their patterns."
        )
    return lines
