"""A trained cascade for one subsample: what it was fitted to, and how it routes new answers."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Self

from scoring.cascade.classifiers.guard import Guard
from scoring.cascade.components import Component
from scoring.cascade.evidence import Evidence
from scoring.cascade.matching.flm import Pool, match, tailor
from scoring.cascade.matching.normaliser import NORMALISER_VERSION, Normaliser
from scoring.cascade.policies import Training, plan_for
from scoring.cascade.policies.incumbent import carried_over, still_stands
from scoring.cascade.records import (
    Answer,
    Example,
    Json,
    Policy,
    Progress,
    Question,
    Reason,
    Source,
    Verdict,
    no_progress,
)
from scoring.cascade.stages import Stage, blend
from scoring.cascade.storage.resources import Resources
from scoring.errors import OmethiError

FORMAT = 2


class Cascade:
    """An immutable cascade version. All that it is lies in `manifest` and the model files that this names."""

    def __init__(self, manifest: Json, resources: Resources) -> None:
        self.manifest = manifest
        self.resources = resources
        self.normaliser = Normaliser.from_json(manifest["normaliser"])
        self.matches: bool = manifest["matches"]
        """Whether FLM may code."""
        self.stages = tuple(Stage.from_json(stage) for stage in manifest["stages"])
        self._components: dict[int, list[Component]] = {}

    @classmethod
    def fit(
        cls,
        question: Question,
        examples: Sequence[Example],
        policy: Policy,
        resources: Resources,
        *,
        untrained: Sequence[Example] = (),
        previous: "Cascade | None" = None,
        transformer: Json | None = None,
        reference: Json | None = None,
        waiting: int = 0,
        seed: int = 0,
        progress: Progress = no_progress,
    ) -> Self:
        """Trains the cheap components, and lets the policy decide which of them code.

        `untrained` are members of the random sample that have a blind code but no vote: they are evidence only.
        `previous` is the subsample's newest version, which carries the error that earlier looks have spent.
        `transformer` and `reference` are parts trained elsewhere. `waiting` counts the open responses without a human
        code, and sizes the calibration sample. If the previous version certified more and its promise still stands,
        the new one keeps its models.
        """
        progress(0.0, "Tailoring the normaliser")
        normaliser = tailor(question.language, examples, cautious=policy.name == "assured")
        looks = previous.manifest["looks"] if previous else None
        training = Training(
            question, examples, policy, resources, transformer, reference, looks, waiting, seed, progress, untrained
        )
        standing = previous._standing_effort(training) if previous else 0.0
        plan = plan_for(replace(training, standing_effort=standing))
        if previous and standing > (plan.evidence.expected_effort or 0.0):
            evidence = carried_over(previous.evidence, plan.evidence)
            return cls(previous.manifest | {"looks": plan.looks, "evidence": evidence.to_json()}, resources)
        classifies = any(stage.threshold is not None for stage in plan.stages)
        manifest = {
            "format": FORMAT,
            "policy": policy.name,
            "terms": policy.terms,
            "normaliser": normaliser.to_json(),
            "normaliser_version": NORMALISER_VERSION,
            "matches": plan.matches,
            "guard": Guard.fit(question, examples).save(resources) if classifies else None,
            "stages": [stage.to_json() for stage in plan.stages],
            "looks": plan.looks or looks,
            "grounds": plan.grounds,
            "evidence": plan.evidence.to_json(),
        }
        return cls(manifest, resources)

    @classmethod
    def load(cls, manifest: Json, resources: Resources) -> Self:
        """Model files are read on the first `classify`."""
        if manifest.get("format") == 1:
            manifest = _upgraded(manifest)
        if manifest.get("format") != FORMAT:
            raise OmethiError(
                f"This cascade version has format {manifest.get('format')}, and this release reads format {FORMAT}. "
                "Train the item again."
            )
        return cls(manifest, resources)

    @cached_property
    def evidence(self) -> Evidence:
        return Evidence.from_json(self.manifest["evidence"])

    @property
    def deferral_reason(self) -> Reason:
        """Why an answer that no component codes has to wait."""
        classifies = any(stage.threshold is not None for stage in self.stages)
        return Reason.UNCERTAIN if classifies else Reason.UNTRAINED

    def route(self, answers: Sequence[Answer], pool: Pool, progress: Progress = no_progress) -> list[Verdict]:
        """FLM, then the classifiers. The pool holds human votes by this cascade's match keys."""
        matched = [match(pool.get(self.normaliser.key(answer), {})) if self.matches else None for answer in answers]
        rest = iter(self.classify([a for a, found in zip(answers, matched, strict=True) if not found], progress))
        return [found or next(rest) for found in matched]

    def classify(self, answers: Sequence[Answer], progress: Progress = no_progress) -> list[Verdict]:
        """The classifiers alone. A deferral carries the last one's confidence, by which the queue is ordered."""
        distinct = list(dict.fromkeys(answers))
        verdicts = dict.fromkeys(distinct, Verdict(reason=self.deferral_reason))
        if distinct and self._guard:
            for answer, why in zip(distinct, self._guard.unusual(distinct), strict=True):
                if why:
                    verdicts[answer] = Verdict(reason=Reason.UNCERTAIN, evidence={"guard": why})
        left = [answer for answer in distinct if not verdicts[answer].evidence]
        for position, stage in enumerate(self.stages):
            if not left:
                break
            columns = [component.predict(left, progress) for component in self._components_of(position)]
            for answer, *predictions in zip(left, *columns, strict=True):
                best = blend(predictions)
                found = {"code": best.code, "confidence": best.confidence, "threshold": stage.threshold}
                evidence = verdicts[answer].evidence | {stage.source.value: found}
                if stage.threshold is not None and best.confidence >= stage.threshold:
                    verdicts[answer] = Verdict(best.code, stage.source, None, best.confidence, evidence)
                else:
                    verdicts[answer] = Verdict(None, None, self.deferral_reason, best.confidence, evidence)
            left = [answer for answer in left if verdicts[answer].code is None]
        return [verdicts[answer] for answer in answers]

    def _standing_effort(self, training: Training) -> float:
        stands = (
            training.policy.name == "assured"
            and self.manifest["normaliser_version"] == NORMALISER_VERSION
            and self.manifest.get("grounds")
            and still_stands(self.manifest["grounds"], self.classify, training)
        )
        return (self.evidence.expected_effort or 0.0) if stands else 0.0

    @cached_property
    def _guard(self) -> Guard | None:
        return Guard.load(self.manifest["guard"], self.resources) if self.manifest["guard"] else None

    def _components_of(self, position: int) -> list[Component]:
        if position not in self._components:
            self._components[position] = self.stages[position].load(self.resources)
        return self._components[position]


def _upgraded(manifest: Json) -> Json:
    """In format 1 the reference grader coded an item on other items' evidence alone, which no longer counts."""
    stages = [stage for stage in manifest["stages"] if stage["source"] != Source.REFERENCE]
    if stages == manifest["stages"]:
        return manifest | {"format": FORMAT}
    evidence = Evidence(
        "People code this item: the reference component has not been tested on its own responses.",
        trained_on=manifest["evidence"]["trained_on"],
        sample_wanted=manifest["evidence"]["sample_wanted"],
    )
    return manifest | {"format": FORMAT, "stages": stages, "evidence": evidence.to_json()}
