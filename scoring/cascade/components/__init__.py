"""The trained components. Each is imported only when asked for, since some need scikit-learn or torch."""

from importlib import import_module

from scoring.cascade.components.interface import Component, Prediction, TooFewExamples

__all__ = ["REGISTRY", "Component", "Prediction", "TooFewExamples", "component_class"]

REGISTRY = {
    "transformer": "Transformer",
    "paper_svm": "PaperSvm",
    "svm": "Svm",
    "reference": "Reference",
}
"""The class in each module of this package."""


def component_class(name: str) -> type[Component]:
    return getattr(import_module(f"{__name__}.{name}"), REGISTRY[name])
