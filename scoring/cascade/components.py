"""The trained components. Each is imported only when asked for, since some need scikit-learn or torch."""

from pkgutil import resolve_name

from scoring.cascade.classifiers.interface import Component, Prediction, TooFewExamples

__all__ = ["REGISTRY", "Component", "Prediction", "TooFewExamples", "component_class"]

REGISTRY = {
    "transformer": "scoring.cascade.classifiers.transformer:Transformer",
    "paper_svm": "scoring.cascade.classifiers.paper_svm:PaperSvm",
    "svm": "scoring.cascade.classifiers.svm:Svm",
    "reference": "scoring.cascade.reference.component:Reference",
}
"""By the name that saved cascades use."""


def component_class(name: str) -> type[Component]:
    return resolve_name(REGISTRY[name])
