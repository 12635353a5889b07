"""Rows of small pictures, for a terminal or as an image. Ink is 1, paper 0 and hidden NaN."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

Row = tuple[str, Sequence[NDArray]]
"""A title, and the pictures under it."""

GAP, TITLE, SIDE = 12, 28, 96
FRAME_MS, PAUSE_MS, ACROSS = 300, 1200, 8
GROUND, HIDDEN = (232, 232, 232), (126, 176, 230)
BLOCKS = np.array([list(" ▄░"), list("▀█▒"), list("░▒░")])
"""For an upper and a lower pixel, each of which is paper, ink or hidden."""


def as_pictures(patterns: NDArray, shape: tuple[int, ...]) -> NDArray:
    """Rows of pixels as pictures. Those with only a length are drawn square if they can be."""
    if len(shape) == 1:
        side = math.isqrt(shape[0])
        shape = (side, side) if side**2 == shape[0] else (1, shape[0])
    return patterns.reshape(-1, *shape)


def with_hidden(values: NDArray, known: NDArray) -> NDArray:
    return np.where(known, values, np.nan)


def as_grid(picture: NDArray) -> str:
    """As `thresyn store` reads it: in . and #, or in numbers if it has grey in it."""
    rows = np.atleast_2d(picture)
    if ((rows == 0) | (rows == 1)).all():
        return "".join("".join(row) + "\n" for row in np.where(rows, "#", ".").tolist())
    return "".join(" ".join(f"{value:.4f}" for value in row) + "\n" for row in rows)


def as_text(pictures: Sequence[NDArray], gap: int = 1) -> str:
    """Side by side, with two pixels to a character."""
    kinds = (np.where(np.isnan(picture), 2, picture > 0.5) for picture in pictures)
    strip = np.hstack([np.pad(each, [(0, 0), (0, gap)]) for each in kinds])
    strip = np.pad(strip, [(0, len(strip) % 2), (0, 0)])
    lines = BLOCKS[strip[::2], strip[1::2]]
    return "\n".join("".join(line).rstrip() for line in lines.tolist())


def as_image(picture: NDArray, scale: int = 1) -> Image.Image:
    """In grey, unless it has hidden pixels, which are blue."""
    shades = np.rint(255 * (1 - picture.astype(float)))
    if (hidden := np.isnan(shades)).any():
        shades = np.where(hidden[..., None], HIDDEN, shades[..., None])
    image = Image.fromarray(shades.astype(np.uint8))
    return image.resize((image.width * scale, image.height * scale), Image.Resampling.NEAREST)


def as_sheet(rows: Sequence[Row]) -> Image.Image:
    """One image of all the rows."""
    font, (height, width) = _font("".join(title for title, _ in rows)), rows[0][1][0].shape
    scale = max(1, SIDE // max(height, width))
    across, down = width * scale + GAP, height * scale + TITLE + GAP
    widest = max(
        max(len(pictures) * across, int(font.getlength(title)) + GAP) for title, pictures in rows
    )
    sheet = Image.new("RGB", (GAP + widest, len(rows) * down), GROUND)
    for line, (title, pictures) in enumerate(rows):
        ImageDraw.Draw(sheet).text((GAP, line * down + 6), title, fill="black", font=font)
        for place, picture in enumerate(pictures):
            sheet.paste(as_image(picture, scale), (GAP + place * across, line * down + TITLE))
    return sheet


def save_animation(file: BinaryIO, steps: Mapping[int, NDArray]) -> None:
    """A GIF of the pictures after each numbered step, which rests on the first and the last."""
    frames = []
    for step, pictures in steps.items():
        title, starts = f"Step {step}" if step else "Probe", range(0, len(pictures), ACROSS)
        rows = [("" if at else title, list(pictures[at : at + ACROSS])) for at in starts]
        frames.append(as_sheet(rows))
    times = [PAUSE_MS if n in (0, len(frames) - 1) else FRAME_MS for n in range(len(frames))]
    frames[0].save(file, "GIF", save_all=True, append_images=frames[1:], duration=times, loop=0)


def _font(text: str) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    if text.isascii():
        return ImageFont.load_default(16)
    # Pillow's own font lacks accents and other scripts, and matplotlib is slow to import.
    import matplotlib

    return ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf"), 15)
