"""The estimator for each method that a file can name."""

from thresyn.common.errors import InputError, require_choice
from thresyn.common.files import FilePath, open_archive
from thresyn.estimators.backprop import BackpropClassifier
from thresyn.estimators.base import DeviceClassifier
from thresyn.estimators.network_file import KIND, VERSION
from thresyn.estimators.perceptron import PerceptronClassifier
from thresyn.estimators.prototype import PrototypeClassifier
from thresyn.estimators.regressor import BackpropRegressor

Estimator = DeviceClassifier | BackpropRegressor

KINDS: dict[str, type[Estimator]] = {
    kind.method: kind
    for kind in (PerceptronClassifier, BackpropClassifier, PrototypeClassifier, BackpropRegressor)
}


def load_network(
    path: FilePath, *, on: str = "model", board: str | None = None, preset: str | None = None
) -> Estimator:
    """Whichever classifier or regressor `path` holds, ready to predict."""
    with open_archive(path, KIND, VERSION) as (facts, _):
        kind = KINDS[require_choice("method", facts["method"], tuple(KINDS))]
    return kind.load(path, on=on, board=board, preset=preset)


def load_classifier(
    path: FilePath, *, on: str = "model", board: str | None = None, preset: str | None = None
) -> DeviceClassifier:
    """Whichever classifier `path` holds, ready to predict."""
    loaded = load_network(path, on=on, board=board, preset=preset)
    if isinstance(loaded, BackpropRegressor):
        raise InputError(f"{path} holds a regressor. Open it with BackpropRegressor.load.")
    return loaded
