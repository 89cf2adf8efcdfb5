"""One classifying step of a cascade: saved components and the confidence from which they code."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from scoring.cascade.components import Component, Prediction, component_class
from scoring.cascade.records import Json, Source
from scoring.cascade.storage.resources import Resources


@dataclass(frozen=True)
class Stage:
    """Several parts are blended. A stage without a threshold codes nothing, and only orders the queue."""

    source: Source
    parts: dict[str, Json]
    """Saved components, by their names in the registry."""
    threshold: float | None

    def to_json(self) -> Json:
        return {"source": self.source.value, "parts": self.parts, "threshold": self.threshold}

    @classmethod
    def from_json(cls, saved: Json) -> Self:
        return cls(Source(saved["source"]), saved["parts"], saved["threshold"])

    def load(self, resources: Resources) -> list[Component]:
        return [component_class(name).load(part, resources) for name, part in self.parts.items()]


def blend(predictions: Sequence[Prediction]) -> Prediction:
    """The mean of several components' probabilities for one answer."""
    if len(predictions) == 1:
        return predictions[0]
    codes = sorted({code for prediction in predictions for code in prediction.probabilities})
    return Prediction.of(
        {code: sum(one.probabilities.get(code, 0.0) for one in predictions) / len(predictions) for code in codes}
    )
