"""Rows of small pictures, drawn for a terminal or as an image. Ink is 1 and paper is 0."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

Row = tuple[str, Sequence[NDArray]]
"""A title, and the pictures under it."""

GAP, TITLE, SIDE = 12, 28, 96


def as_text(pictures: Sequence[NDArray]) -> str:
    """Side by side, with two pixels to a character."""
    strip = np.hstack([np.pad(picture > 0.5, [(0, 0), (0, 1)]) for picture in pictures])
    strip = np.pad(strip, [(0, len(strip) % 2), (0, 0)])
    lines = np.array(list(" ▀▄█"))[strip[::2] + 2 * strip[1::2]]
    return "\n".join("".join(line).rstrip() for line in lines)


def as_image(picture: NDArray, scale: int = 1) -> Image.Image:
    image = Image.fromarray(np.rint(255 * (1 - picture.astype(float))).astype(np.uint8))
    return image.resize((image.width * scale, image.height * scale), Image.Resampling.NEAREST)


def as_sheet(rows: Sequence[Row]) -> Image.Image:
    """One image of all the rows."""
    font, (height, width) = ImageFont.load_default(16), rows[0][1][0].shape
    scale = max(1, SIDE // max(height, width))
    across, down = width * scale + GAP, height * scale + TITLE + GAP
    widest = max(
        max(len(pictures) * across, int(font.getlength(title)) + GAP) for title, pictures in rows
    )
    sheet = Image.new("L", (GAP + widest, len(rows) * down), 232)
    for line, (title, pictures) in enumerate(rows):
        ImageDraw.Draw(sheet).text((GAP, line * down + 6), title, fill=0, font=font)
        for place, picture in enumerate(pictures):
            sheet.paste(as_image(picture, scale), (GAP + place * across, line * down + TITLE))
    return sheet
