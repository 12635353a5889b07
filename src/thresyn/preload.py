"""Saved files as the contents that a design holds at power-up."""

from dataclasses import dataclass
from typing import Any

from thresyn.devices.array import default_config, require_room
from thresyn.files import FilePath, archive_kind
from thresyn.memory_file import read_memory
from thresyn.model.array.config import ArrayConfig
from thresyn.model.array.interface import Contents
from thresyn.model.config import EngineConfig
from thresyn.model.errors import InputError
from thresyn.model.layers.config import LayersConfig
from thresyn.model.layers.formats import Formats
from thresyn.model.layers.interface import Network

MOST_LANES = 32


@dataclass(frozen=True, kw_only=True)
class Preload:
    """A saved memory or network."""

    path: FilePath
    contents: Contents | Network
    config: EngineConfig
    """A build that is just large enough."""
    facts: dict[str, Any]
    """What a host needs besides: the patterns' names, or the features' scaling and the classes."""

    def require_fit(self, config: EngineConfig) -> None:
        contents, own = self.contents, self.config
        if isinstance(config, ArrayConfig) and isinstance(contents, Contents):
            size, count = len(contents.weights), len(contents.patterns)
            require_room(config, size, contents.threshold_bits, count)
            if config.single_port:
                raise InputError(
                    "This build keeps its thresholds in single-port RAM, which is blank at "
                    "power-up. Use another preset, or --set single_port=false."
                )
        elif isinstance(config, LayersConfig) and isinstance(contents, Network):
            config.require_room(contents.sizes.tolist(), contents.synapse)
            if config.formats != (formats := Formats.from_fields(vars(own))):
                raise InputError(f"{self.path} has {formats}, but this build has {config.formats}.")
        else:
            raise InputError(
                f"{self.path} is for the {own.engine} engine, and this build has the "
                f"{config.engine} engine. Pass --engine {own.engine}."
            )


def read_preload(path: FilePath) -> Preload:
    return _memory(path) if archive_kind(path) == "memory" else _network(path)


def contents_for(config: EngineConfig, path: FilePath) -> object:
    """What `path` holds, if a build of `config` can hold it."""
    preload = read_preload(path)
    preload.require_fit(config)
    return preload.contents


def _memory(path: FilePath) -> Preload:
    saved = read_memory(path)
    contents, size = saved.contents, len(saved.contents.weights)
    folds = -(-size // MOST_LANES)
    config = default_config("model", size, contents.threshold_bits, -(-size // folds))
    config = config.changed(
        patterns=max(ArrayConfig.patterns, len(saved.names)),
        sums_in_ram=config.lanes if folds > 4 else 0,
    )
    facts = {"size": size, "shape": saved.shape, "names": list(saved.names)}
    return Preload(path=path, contents=contents, config=config, facts=facts)


def _network(path: FilePath) -> Preload:
    # scikit-learn takes a second to import, and a memory does not need it.
    from thresyn.estimators.base import load_classifier
    from thresyn.estimators.layered import LayeredClassifier, config_for

    classifier = load_classifier(path)
    if not isinstance(classifier, LayeredClassifier):
        raise InputError(f"{path} holds a {type(classifier).__name__}, which cannot be preloaded.")
    network, sizes = classifier.network_, classifier.network_.sizes.tolist()
    config = config_for(sizes, classifier.formats_)
    config = config.changed(
        inputs=sizes[0],
        neurons=max(sizes[1:]),
        outputs=sizes[-1],
        layers=len(sizes) - 1,
        threshold_synapses=network.synapse == "threshold",
    )
    facts = {
        "sizes": sizes,
        "features": list(getattr(classifier, "feature_names_in_", [])),
        "centre": classifier.scaling_.centre.tolist(),
        # JSON has no infinity, which is the spread of a feature that never varied.
        "spread": [None if x == float("inf") else x for x in classifier.scaling_.spread.tolist()],
        "classes": classifier.classes_.tolist(),
    }
    return Preload(path=path, contents=network, config=config, facts=facts)
