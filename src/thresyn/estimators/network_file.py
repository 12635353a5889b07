"""What can be known of a saved classifier without the wait for importing scikit-learn."""

from thresyn.common.files import FilePath, open_archive

KIND, VERSION = "network", 1
METHODS = {
    "perceptron": "PerceptronClassifier",
    "backprop": "BackpropClassifier",
    "prototype": "PrototypeClassifier",
}
"""The public name of the classifier for each method that a file can name."""


def saved_feature_names(path: FilePath) -> list[str]:
    """Empty if the classifier was fitted without names."""
    with open_archive(path, KIND, VERSION) as (facts, _):
        return [str(name) for name in facts["features"]]
