"""Saved files as the contents that a design holds at power-up."""

from dataclasses import asdict, dataclass
from typing import Any

from thresyn.common.errors import InputError, option
from thresyn.common.files import FilePath, archive_kind
from thresyn.devices.array import require_graded, require_room_for
from thresyn.devices.layers import config_for
from thresyn.memory.attaching import remember
from thresyn.memory.file import read_memory
from thresyn.memory.notes import Notes
from thresyn.model.array.config import ArrayConfig
from thresyn.model.array.interface import Contents
from thresyn.model.config import EngineConfig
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
    notes: Notes | None = None
    """Those of a memory."""

    def remember(self) -> None:
        """Let `Memory.attach` find the names again, on a board that powers up holding this."""
        if self.notes is not None and isinstance(self.contents, Contents):
            remember(self.contents, self.notes)

    def require_fit(self, config: EngineConfig, *, at_power_up: bool = True) -> None:
        contents, own = self.contents, self.config
        if isinstance(config, ArrayConfig) and isinstance(contents, Contents):
            require_room_for(config, contents)
            if isinstance(own, ArrayConfig) and own.graded:
                require_graded(config)
            if config.single_port and at_power_up:
                raise InputError(
                    "This build keeps its thresholds in single-port RAM, which is blank at "
                    f"power-up. Use another preset, or {option('single_port', False)}."
                )
        elif isinstance(config, LayersConfig) and isinstance(contents, Network):
            config.require_room(contents.sizes.tolist(), contents.synapse)
            if config.formats != (formats := Formats.from_fields(vars(own))):
                raise InputError(f"{self.path} has {formats}, but this build has {config.formats}.")
            if config.single_port_weights and at_power_up:
                raise InputError(
                    "This build keeps its weights in single-port RAM, which is blank at power-up. "
                    "Send the network to the running board with `thresyn restore`, or use another "
                    "preset."
                )
        else:
            raise InputError(
                f"{self.path} is for the {own.engine} engine, and this build has the "
                f"{config.engine} engine. Pass {option('engine', own.engine)}."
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
    contents, notes = saved.contents, saved.notes
    config = _array_for(contents, notes.neurons, graded=notes.sigmoid is not None)
    facts = {"size": contents.patterns.shape[1], "shape": notes.shape, "names": list(notes.names)}
    if notes.sigmoid is not None:
        facts |= asdict(notes.sigmoid.in_codes(config))
    return Preload(path=path, contents=contents, config=config, facts=facts, notes=notes)


def _network(path: FilePath) -> Preload:
    # scikit-learn takes a second to import, and a memory does not need it.
    from thresyn.estimators.layered import LayeredEstimator
    from thresyn.estimators.loading import load_network
    from thresyn.estimators.regressor import BackpropRegressor

    estimator = load_network(path)
    scaling, contents, config = estimator.scaling_, estimator.contents_, EngineConfig()
    facts: dict[str, Any]
    if isinstance(estimator, LayeredEstimator):
        sizes = estimator.network_.sizes.tolist()
        config = config_for(sizes, estimator.formats_).changed(
            inputs=sizes[0],
            neurons=max(sizes[1:]),
            outputs=sizes[-1],
            layers=len(sizes) - 1,
            threshold_synapses=estimator.network_.synapse == "threshold",
        )
        value = estimator.formats_.value
        facts = {"sizes": sizes, "input_scale": value.one, "input_limit": value.max_code}
        facts["activation"] = estimator.network_.activation
    else:
        assert isinstance(contents, Contents)
        config = _array_for(contents, len(contents.patterns), graded=True)
        facts = {"input_scale": config.max_code, "input_limit": config.max_code}
        if (reach := getattr(estimator, "max_distance", None)) not in (None, float("inf")):
            facts["max_distance"] = float(reach)
    facts |= {
        "features": list(getattr(estimator, "feature_names_in_", [])),
        "centre": scaling.centre.tolist(),
        # JSON has no infinity, which is the spread of a feature that never varied.
        "spread": [None if x == float("inf") else x for x in scaling.spread.tolist()],
    }
    if isinstance(estimator, BackpropRegressor):
        target = estimator.target_scaling_
        facts["target"] = {"centre": target.centre.item(), "spread": target.units.item()}
        facts["output_scale"] = estimator.formats_.weight.one
    else:
        facts["classes"] = estimator.classes_.tolist()
    return Preload(path=path, contents=contents, config=config, facts=facts)


def _array_for(contents: Contents, neurons: int, *, graded: bool) -> ArrayConfig:
    (count, inputs), prototypes = contents.patterns.shape, contents.rule == "prototype"
    neurons = max(2, neurons)
    folds = -(-neurons // MOST_LANES)
    lanes = -(-neurons // folds)
    return ArrayConfig(
        neurons=neurons,
        inputs=max(2, inputs),
        threshold_bits=contents.threshold_bits,
        lanes=lanes,
        patterns=1 if prototypes else max(ArrayConfig.patterns, count),
        sums_in_ram=lanes if folds > 4 else 0,
        graded=graded,
        prototypes_only=prototypes,
    )
