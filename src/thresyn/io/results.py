"""The files that recalled patterns are written to."""

import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from thresyn.common.errors import InputError, option, require_choice
from thresyn.common.files import write_atomically
from thresyn.drawing import as_grid, as_image

PICTURES = {".png": "PNG", ".bmp": "BMP", ".gif": "GIF", ".pgm": "PPM", ".pbm": "PPM"}


def result_paths(output: Path | None, names: list[str]) -> list[Path]:
    """One file for all the results, or one for each."""
    if output is None:
        return []
    if output.is_dir() or not output.suffix:
        stems = [re.sub(r"[^\w-]+", "-", name)[-50:].strip("-") for name in names]
        if len({stem.casefold() for stem in stems}) < len(stems):
            stems = [f"{number}-{stem}" for number, stem in enumerate(stems, 1)]
        return [output / f"{stem}-recalled.png" for stem in stems]
    require_choice(
        f"The suffix of {option('output')}", output.suffix.lower(), (*PICTURES, ".npy", ".txt")
    )
    if output.suffix.lower() in PICTURES and len(names) > 1:
        raise InputError(
            f"There are {len(names):,} results, and {output} can hold one. Give "
            f"{option('output')} a folder, or pass {option('sheet')} for one picture of them all."
        )
    return [output]


def write_results(paths: list[Path], pictures: NDArray, states: NDArray) -> None:
    for path, picture in zip(paths, pictures, strict=False):
        with write_atomically(path) as file:
            match path.suffix.lower():
                case ".npy":
                    np.save(file, states[0] if len(states) == 1 else states)
                case ".txt":
                    file.write("\n".join(map(as_grid, states)).encode())
                case suffix:
                    mode = "1" if suffix == ".pbm" else "L"
                    as_image(picture).convert(mode).save(file, PICTURES[suffix])
