"""Sheets and animations of pictures, large enough to project."""

import functools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from thresyn.drawing import HIDDEN, folded, folded_shape

WIDTH, HEIGHT, LARGEST, SMALLEST = 1600, 900, 480, 120
"""The screen that a sheet is laid out for, and the bounds on a picture's side."""
FINEST_MARK, FEW_ROWS = 7, 8
"""A ring or a cross needs a pixel this large, which a sheet of few rows makes room for."""
GAP, TITLE, CAPTION = 16, 24, 18
FRAME_MS, PAUSE_MS, QUICKEST_MS = 700, 1500, 150

# A sheet has one palette: shades of grey up to WHITE, and then the colours.
WHITE, GROUND = 252, 232
UNKNOWN, CHANGED, WRONG = 253, 254, 255
COLOURS = {UNKNOWN: HIDDEN, CHANGED: (0, 168, 120), WRONG: (240, 96, 32)}
PALETTE = np.array([*([round(n * 255 / WHITE)] * 3 for n in range(WHITE + 1)), *COLOURS.values()])
LEGEND = {UNKNOWN: "unknown", WRONG: "differs from the original", CHANGED: "changed"}


@dataclass(frozen=True)
class Panel:
    """A picture, and the pictures that its marks compare it with."""

    picture: NDArray
    caption: str = ""
    original: NDArray | None = None
    """A cross marks each pixel that is on the other side of mid-grey there."""
    before: NDArray | None = None
    """A ring marks each pixel that was on the other side there."""

    def marks(self) -> dict[int, NDArray]:
        hidden, ink = np.isnan(self.picture), self.picture > 0.5
        marks = {UNKNOWN: hidden}
        if self.before is not None:
            marks[CHANGED] = ~hidden & ~np.isnan(self.before) & (ink != (self.before > 0.5))
        if self.original is not None:
            marks[WRONG] = ~hidden & (ink != (self.original > 0.5))
        return marks


Row = tuple[str, Sequence[Panel]]
"""A title, and the pictures under it, which are all of one shape."""


def as_sheet(
    rows: Sequence[Row], columns: int | None = 1, legend: Iterable[int] = ()
) -> Image.Image:
    """The rows in `columns`, or in as many as fill a screen best, over a legend of their marks."""
    panels = [panel for _, row in rows for panel in row]
    height, width = folded_shape(panels[0].picture.shape, panels[0].picture.size)
    across = max(len(row) for _, row in rows)
    if columns is None:
        best = (len(rows) / across * height / width * WIDTH / HEIGHT) ** 0.5
        least = max(SMALLEST, FINEST_MARK * max(height, width) if len(rows) <= FEW_ROWS else 0)
        columns = max(1, min(round(best + 0.3), len(rows), WIDTH // (across * least)))
    side = ((WIDTH - GAP) // columns - GAP) // across - GAP
    scale = max(1, min(max(side, SMALLEST), LARGEST) // max(height, width))
    stride = max(width * scale, SMALLEST) + GAP
    text_size = TITLE if across * stride > WIDTH // 3 else CAPTION
    top, captioned = text_size + GAP + GAP // 2, any(panel.caption for panel in panels)
    right, down = across * stride + GAP, top + height * scale + captioned * 2 * CAPTION
    lines = -(-len(rows) // columns)

    sheet = Image.new("L", (max(columns * right, 640), lines * down + 4 * GAP), GROUND)
    for number, (title, row) in enumerate(rows):
        x, y = GAP + number % columns * right, number // columns * down
        _write(sheet, (x, y + GAP), title, text_size, right - 2 * GAP if columns > 1 else None)
        for place, panel in enumerate(row):
            left = x + place * stride
            sheet.paste(Image.fromarray(draw_panel(panel, scale)), (left, y + top))
            _write(sheet, (left, y + top + height * scale + 6), panel.caption, CAPTION, stride)
    _write_legend(sheet, {*legend, *marks_in(rows)}, lines * down + GAP + GAP // 2)
    sheet.putpalette(PALETTE.astype(np.uint8).tobytes())
    return sheet


def marks_in(rows: Iterable[Row]) -> set[int]:
    marks = (mark for _, row in rows for panel in row for mark in panel.marks().items())
    return {colour for colour, where in marks if where.any()}


def save_animation(file: BinaryIO, frames: Sequence[Sequence[Row]]) -> None:
    """A GIF of sheets, which rests on the first and the last."""
    legend = marks_in(row for rows in frames for row in rows)
    sheets = (as_sheet(rows, None, legend) for rows in frames)
    each = max(QUICKEST_MS, min(FRAME_MS, 8 * FRAME_MS // len(frames)))
    times = [PAUSE_MS if n in (0, len(frames) - 1) else each for n in range(len(frames))]
    next(sheets).save(
        file, "GIF", save_all=True, append_images=sheets, duration=times, loop=0, optimize=False
    )


def draw_panel(panel: Panel, scale: int) -> NDArray[np.uint8]:
    """As places in `PALETTE`, with `scale` of them to each side of a pixel."""
    shape, shades = panel.picture.shape, np.rint(WHITE * (1 - np.nan_to_num(1.0 * panel.picture)))
    cells = folded(shades.astype(np.uint8), shape, GROUND)[:, :, None, None]
    for colour, where in panel.marks().items():
        marked = folded(where, shape, False)[:, :, None, None] & _stamp(colour, scale)
        cells = np.where(marked, np.uint8(colour), cells)
    return cells.swapaxes(1, 2).reshape(len(cells) * scale, -1)


def _stamp(colour: int, scale: int) -> NDArray[np.bool_]:
    """The part of a pixel's square that a mark covers: its middle, if there is no more room."""
    if colour == UNKNOWN or scale < 3:
        return np.ones((scale, scale), bool)
    y, x = abs(np.indices((scale, scale)) - (scale - 1) / 2) / scale
    outward = np.maximum(x, y)
    if scale < FINEST_MARK:
        return outward < 0.3
    return outward > 0.37 if colour == CHANGED else (abs(x - y) < 0.11) & (outward < 0.33)


def _write_legend(sheet: Image.Image, shown: set[int], y: int) -> None:
    x, side = GAP, CAPTION + 4
    for colour, meaning in LEGEND.items():
        if colour in shown:
            sample = np.where(_stamp(colour, side), np.uint8(colour), np.uint8(WHITE))
            sheet.paste(Image.fromarray(sample), (x, y))
            _write(sheet, (x + side + 8, y), meaning, CAPTION)
            x += side + 8 + int(_font(CAPTION).getlength(meaning)) + 2 * GAP


def _write(
    sheet: Image.Image, place: tuple[int, int], text: str, size: int, room: int | None = None
) -> None:
    """Text that is too long is made smaller, and then loses its middle."""
    room = room or sheet.width - place[0] - GAP
    length = _font(size).getlength(text)
    if length > room:
        size = max(12, int(size * room / length))
    kept, shown = min(len(text), room) // 2, text
    while _font(size).getlength(shown) > room and (kept := kept * 9 // 10):
        shown = f"{text[:kept]}\N{HORIZONTAL ELLIPSIS}{text[-kept:]}"
    ImageDraw.Draw(sheet).text(place, shown, fill=0, font=_font(size))


@functools.cache
def _font(size: int) -> ImageFont.FreeTypeFont:
    """Pillow's own font lacks accents and other scripts, and matplotlib is slow to import."""
    spec = find_spec("matplotlib")
    assert spec is not None and spec.origin is not None
    return ImageFont.truetype(Path(spec.origin).parent / "mpl-data/fonts/ttf/DejaVuSans.ttf", size)
