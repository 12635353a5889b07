"""Saved files as the contents that a design holds at power-up."""

from thresyn.devices.array import require_room
from thresyn.files import FilePath
from thresyn.memory_file import read_memory
from thresyn.model.array.config import ArrayConfig
from thresyn.model.config import EngineConfig
from thresyn.model.errors import InputError


def contents_for(config: EngineConfig, path: FilePath) -> object:
    """What `path` holds, if a build of `config` can hold it."""
    if not isinstance(config, ArrayConfig):
        raise InputError(f"The {config.engine} engine cannot be preloaded.")
    contents = read_memory(path).contents
    require_room(config, len(contents.weights), contents.threshold_bits, len(contents.patterns))
    return contents
