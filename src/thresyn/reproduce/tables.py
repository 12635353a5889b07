"""Truth tables, as teachers write them."""

import re
from dataclasses import dataclass

from thresyn.common.errors import InputError

MAX_INPUTS = 8
GATES = {"and": "0001", "or": "0111", "xor": "0110", "nand": "1110", "nor": "1000", "xnor": "1001"}
FORMS = (
    f"a gate ({', '.join(GATES)}); the outputs for inputs counting up from zero, as in 0110; "
    "or rows in the order to present them, as in 11=1,10=1,01=0"
)


@dataclass(frozen=True)
class TruthTable:
    """Rows in the order in which they are presented."""

    inputs: tuple[tuple[float, ...], ...]
    """Bits, unless they are points in a plane."""
    outputs: tuple[int, ...]

    @property
    def width(self) -> int:
        return len(self.inputs[0])

    @classmethod
    def parse(cls, text: str) -> TruthTable:
        """Read any of FORMS. A gate or a list of outputs is presented from all ones downwards."""
        spec = GATES.get(text.strip().lower(), re.sub(r"\s*=\s*", "=", text))
        items = re.findall(r"[^\s,;]+", spec)
        outputs = "".join(items)
        if items and all(re.fullmatch("[01]+=[01]", item) for item in items):
            rows = [(item[:-2], item[-1]) for item in items]
        elif re.fullmatch("[01]{2,}", outputs) and len(outputs).bit_count() == 1:
            width = len(outputs).bit_length() - 1
            rows = [(f"{number:0{width}b}", output) for number, output in enumerate(outputs)][::-1]
        else:
            raise InputError(f"{text!r} is not a truth table. Give {FORMS}.")
        _check(rows)
        return cls(
            tuple(tuple(map(int, bits)) for bits, _ in rows), tuple(int(bit) for _, bit in rows)
        )


def _check(rows: list[tuple[str, str]]) -> None:
    first, seen = rows[0][0], set()
    if len(first) > MAX_INPUTS:
        raise InputError(f"A truth table can have {MAX_INPUTS} inputs, and this has {len(first)}.")
    for bits, _ in rows:
        if len(bits) != len(first):
            raise InputError(f"The rows {first} and {bits} have different numbers of inputs.")
        if bits in seen:
            raise InputError(f"The truth table has two rows for the inputs {bits}.")
        seen.add(bits)
