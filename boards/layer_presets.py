"""The builds of the layer engine, by board and then by name. Each board's first is its default."""

from thresyn.boards.spec import Preset

LAYER_PRESETS: dict[str, dict[str, Preset]] = {}
