import numpy as np
import pytest

from thresyn.sheets import CHANGED, UNKNOWN, WRONG, Panel, as_sheet, draw_panel


def marked(panel, colour):
    cells = draw_panel(panel, 20).reshape(2, 20, 2, 20)
    return (cells == colour).any(axis=(1, 3)).ravel().tolist()


def test_each_mark_falls_on_its_pixels():
    original, before, now = np.reshape([[1, 1, 0, 0], [0, 1, 1, 0], [1, 0, 1, np.nan]], (3, 2, 2))
    panel = Panel(now, original=original, before=before)
    assert marked(panel, CHANGED) == [True, True, False, False]
    assert marked(panel, WRONG) == [False, True, True, False]
    assert marked(panel, UNKNOWN) == [False, False, False, True]


@pytest.mark.parametrize("shape", [(10, 10), (28, 28), (64, 64), (1, 4093), (1, 2), (40, 2)])
@pytest.mark.parametrize("count", [1, 7, 32])
def test_any_sheet_suits_a_screen(shape, count):
    rows = [("é" * 300, [Panel(np.zeros(shape), "Probe")] * 3)] * count
    assert 640 <= as_sheet(rows, columns=None).width <= 1920
