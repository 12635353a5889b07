"""Options that take a share of something."""

import re
from argparse import ArgumentTypeError


def share(text: str) -> float:
    match = re.fullmatch(r"(\d*\.?\d+)(%?)", text)
    if match and (value := float(match[1]) / (100 if match[2] else 1)) <= 1:
        return value
    raise ArgumentTypeError(f"must be a share from 0 to 1, as in 0.1 or 10%, not {text!r}")
