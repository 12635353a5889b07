"""Picture files as levels of ink: 1 where a viewer shows black, and 0 where it shows white."""

import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

from thresyn.common.errors import InputError

Levels = NDArray[np.float32]
Shape = tuple[int, ...]  # Height and width, or the length of a pattern that is not a picture.

FORMATS = ("PNG", "JPEG", "BMP", "GIF", "PPM", "TIFF", "WEBP")
SUFFIXES = r"\.(png|jpe?g|bmp|gif|p[bgpn]m|tiff?|webp)$"
MAX_PIXELS = 120_000_000  # In one file, over all its frames.
FAINT = 24  # Of 255. A picture with less contrast than this does not show on a white page.


class Pattern(NamedTuple):
    title: str
    levels: Levels
    hidden: NDArray[np.bool_] | None = None  # A grid's ? cells, or a picture's transparent pixels.
    is_picture: bool = True  # Two dimensions are surely not a count and a length.


def read_frames(path: Path, shape_for: Callable[[Shape], Shape]) -> Iterator[Pattern]:
    """Each frame, in the shape that `shape_for` gives for its own, or refuses before decoding."""
    with path.open("rb") as file:
        start = file.read(2)
        try:
            with warnings.catch_warnings(action="ignore"):
                image = Image.open(file, formats=FORMATS)
            # The later frames of a camera's JPEG are previews and depth maps.
            frames = 1 if image.format == "MPO" else getattr(image, "n_frames", 1)
            for frame in range(frames):
                image.seek(frame)
                if image.width * image.height * frames > MAX_PIXELS:
                    raise Image.DecompressionBombError
                if image.width * image.height > 2**20:
                    shape_for((image.height, image.width))
                grey, alpha = _as_shown(image)
                shape = shape_for((grey.height, grey.width))
                hidden = None if alpha is None else resized(alpha, shape) < 128
                yield Pattern("", 1 - resized(grey, shape) / np.float32(255), hidden)
        except InputError:
            raise
        except Image.DecompressionBombError:
            raise InputError(f"{path} has more than {MAX_PIXELS:,} pixels. Shrink it.") from None
        except Exception as error:  # Pillow's decoders raise many kinds.
            # Pillow reads every kind of PNG and GIF, but only some kinds of TIFF, JPEG and BMP.
            unknown = isinstance(error, UnidentifiedImageError) and start not in (b"\x89P", b"GI")
            if start and (unknown or start in (b"II", b"MM")):
                advice = "If a viewer shows it, save it as PNG."
                raise InputError(f"{path} is an unsupported kind of picture. {advice}") from None
            unread = "its start cannot be read" if start else "it is empty"
            cause = unread if isinstance(error, UnidentifiedImageError) else error
            raise InputError(f"{path} is damaged: {cause}.") from None


def resized(image: Image.Image, shape: Shape) -> Levels:
    """Each new pixel is the mean of those that it covers."""
    return np.asarray(image.resize((shape[1], shape[0]), Image.Resampling.BOX), np.float32)


def _as_shown(image: Image.Image) -> tuple[Image.Image, Image.Image | None]:
    """Upright, in 8-bit grey, on a white page; and its opacity, if it has any."""
    image = ImageOps.exif_transpose(image)
    if image.mode == "F" or image.mode.startswith("I"):
        image = _in_eight_bits(image)
    if not image.has_transparency_data:
        return image.convert("L"), None
    image = image.convert("RGBA")
    page, alpha = Image.new("L", image.size, 255), image.getchannel("A")
    page.paste(image.convert("L"), mask=alpha)
    if np.asarray(page).min() > 255 - FAINT and not np.asarray(alpha).all():
        page = ImageOps.invert(alpha)  # A white drawing on nothing: its outline is the picture.
    return page, alpha


def _in_eight_bits(image: Image.Image) -> Image.Image:
    """Pillow's own conversion clips at 255, which turns nearly all of a deep picture white."""
    values = np.asarray(image)
    white = max(1 if image.mode == "F" else 2**16 - 1, values.max())
    grey = Image.fromarray((values.clip(0) * np.float32(255 / white) + 0.5).astype(np.uint8))
    if "transparency" in image.info:
        grey.putalpha(Image.fromarray(values != image.info["transparency"]).convert("L"))
    return grey
