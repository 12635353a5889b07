"""Small pictures, for a terminal or as an image. Ink is 1, paper 0 and hidden NaN."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image

HIDDEN = (126, 176, 230)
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


def folded_shape(shape: tuple[int, ...] | None, size: int) -> tuple[int, int]:
    """The height and width to show `size` values in. One row is folded, and may end short."""
    if shape is not None and len(shape) == 2 and shape[0] > 1:
        return shape[0], shape[1]
    width = math.isqrt(size - 1) + 1
    return -(-size // width), width


def folded(values: NDArray, shape: tuple[int, ...] | None, fill: float) -> NDArray:
    """One pattern's `values` in their `folded_shape`, with `fill` after the last."""
    height, width = folded_shape(shape, values.size)
    spare = height * width - values.size
    return np.pad(values.ravel(), (0, spare), constant_values=fill).reshape(height, width)
