"""Points that grow with the network."""


def percents_of(neurons: int, *percents: int) -> list[int]:
    """Each rounded to a whole number of at least 1, in rising order and without repeats."""
    return sorted({max(1, (neurons * percent + 50) // 100) for percent in percents})
