"""The update orders, as the blocks for binary and for graded recall both run them."""

from amaranth.hdl import Cat, Value

from thresyn.model.array.commands import ORDERS

TOGETHER = {"rounds": "while falling", "sequential": "never", "synchronous": "always"}
"""When each order changes all unstable neurons together. Otherwise it changes them one by one."""


def together(order: Value, when: str) -> Value:
    """Whether that is `when` for the order of this number."""
    return Cat(
        order == number for number, name in enumerate(ORDERS) if TOGETHER[name] == when
    ).any()
