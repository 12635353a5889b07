"""The classifier for each method that a file can name."""

from thresyn.common.errors import require_choice
from thresyn.common.files import FilePath, open_archive
from thresyn.estimators.backprop import BackpropClassifier
from thresyn.estimators.base import DeviceClassifier
from thresyn.estimators.network_file import KIND, VERSION
from thresyn.estimators.perceptron import PerceptronClassifier
from thresyn.estimators.prototype import PrototypeClassifier

CLASSIFIERS: dict[str, type[DeviceClassifier]] = {
    kind.method: kind for kind in (PerceptronClassifier, BackpropClassifier, PrototypeClassifier)
}


def load_classifier(
    path: FilePath, *, on: str = "model", board: str | None = None, preset: str | None = None
) -> DeviceClassifier:
    """Whichever classifier `path` holds, ready to predict."""
    with open_archive(path, KIND, VERSION) as (facts, _):
        kind = CLASSIFIERS[require_choice("method", facts["method"], tuple(CLASSIFIERS))]
    return kind.load(path, on=on, board=board, preset=preset)
