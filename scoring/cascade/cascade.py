"""A trained cascade for one subsample: what it was fitted to, and how it routes new answers."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Self

from scoring.cascade.classifiers.guard import Guard
from scoring.cascade.components import Component
from scoring.cascade.evidence import Evidence
from scoring.cascade.matching.flm import Pool, match, normaliser_for
from scoring.cascade.matching.normaliser import NORMALISER_VERSION, Normaliser
from scoring.cascade.policies import assured, incumbent, looks, paper
from scoring.cascade.policies.pool import FloorTest, limit_before_pooling, new_limits
from scoring.cascade.policies.training import Plan, Training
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
POLICIES = {"assured": assured.plan, "paper": paper.plan}


class Cascade:
    """An immutable cascade version. All that it is lies in `manifest` and the model files that this names."""

    def __init__(self, manifest: Json, resources: Resources) -> None:
        self.manifest = manifest
        self.resources = resources
        self.normaliser = Normaliser.from_json(manifest["normaliser"])
        self.matches: bool = manifest["matches"]
        """Whether FLM may code."""
        self.stages = tuple(Stage.from_json(stage) for stage in manifest["stages"])
        self.limit: int | None = manifest.get("limit")
        """The most lenient cut that its pool allows it."""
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
        other_languages: Sequence[Sequence[Example]] = (),
        previous: "Cascade | None" = None,
        transformer: Json | None = None,
        reference: Json | None = None,
        waiting: int = 0,
        pool_size: int = 1,
        seed: int = 0,
        progress: Progress = no_progress,
    ) -> Self:
        """Trains the cheap components, and lets the policy decide which of them code.

        `untrained` are members of the random sample that have a blind code but no vote: they are evidence only.
        `other_languages` hold the item's examples in each other language: they train, and are no evidence.
        `previous` is the subsample's newest version; if that showed more and still holds, its models are kept.
        `transformer` and `reference` are parts trained elsewhere. `waiting` counts the open responses without a human
        code. Where `pool_size` subsamples share a pool, `pooled` has the last word on how far each may code.
        """
        if policy.name not in POLICIES:
            raise OmethiError(f"There is no policy '{policy.name}'. Choose {' or '.join(POLICIES)}.")
        progress(0.0, "Tailoring the normaliser")
        normaliser = normaliser_for(policy, question.language, examples)
        sample = sum(example.representative for example in (*examples, *untrained))
        first_look = previous._first_look_at(len(examples), sample) if previous else [len(examples), sample]
        parts = (transformer, reference, waiting, seed, progress, untrained, other_languages)
        training = Training(question, examples, policy, resources, *parts, first_look=first_look is not None)
        plan = POLICIES[policy.name](training)
        manifest = plan.to_json() | {
            "format": FORMAT,
            "policy": policy.name,
            "terms": policy.terms,
            "normaliser": normaliser.to_json(),
            "normaliser_version": NORMALISER_VERSION,
            "guard": Guard.fit(question, examples).save(resources) if plan.stages else None,
        }
        if (test := plan.floor_test) is None:
            return cls(manifest, resources)

        if previous and previous._outdoes(test, training):
            chosen = previous
        else:
            limit = limit_before_pooling(test, pool_size, policy)
            if limit is None and pool_size > 1 and previous and previous.manifest["terms"] == policy.terms:
                limit = previous.limit
            chosen = cls(manifest | {"grounds": incumbent.grounds_of(training)}, resources).limited_to(limit, policy)
        needs_no_sample = (training.first_look and test.cut is not None) or not policy.components
        wanted = 0 if needs_no_sample else looks.sample_wanted(test.held_out, chosen._cut, waiting, pool_size, policy)
        evidence = replace(incumbent.brought_up_to_date(chosen.evidence, plan.evidence), sample_wanted=wanted)
        course = {"first_look": first_look, "sample": sample, "borrowed": training.borrowed}
        return cls(chosen.manifest | course | {"evidence": evidence.to_json()}, resources)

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

    @cached_property
    def floor_test(self) -> FloorTest | None:
        """None under `paper`."""
        return FloorTest.from_json(saved) if (saved := self.manifest.get("floor_test")) else None

    def limited_to(self, limit: int | None, policy: Policy) -> Self:
        """The same models under another limit from the pool."""
        if (test := self.floor_test) is None:
            return self
        plan = assured.at_cut(Plan(self.matches, self.stages, self.evidence, test), test, test.within(limit), policy)
        return type(self)(self.manifest | plan.to_json() | {"limit": limit}, self.resources)

    def with_floor_of(self, policy: Policy) -> Self:
        """The same models and sample tested for another floor, which no pool has allowed yet."""
        if self.floor_test is None or self.manifest["terms"] == policy.terms:
            return self
        test = FloorTest.of(self.floor_test.held_out, policy, first_look=self.floor_test.first_look)
        manifest = self.manifest | {"terms": policy.terms, "floor_test": test.to_json()}
        return type(self)(manifest, self.resources).limited_to(None, policy)

    @cached_property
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
                    verdicts[answer] = Verdict(reason=self.deferral_reason, evidence={"guard": why})
        left = [answer for answer in distinct if not verdicts[answer].evidence]
        for position, stage in enumerate(self.stages):
            if not left:
                break
            columns = [component.predict(left, progress) for component in self._components_of(position)]
            for answer, *predictions in zip(left, *columns, strict=True):
                best = blend(predictions)
                verdicts[answer] = self._verdict(stage, best.code, best.confidence, verdicts[answer].evidence)
            left = [answer for answer in left if verdicts[answer].code is None]
        return [verdicts[answer] for answer in answers]

    def reconsider(self, verdict: Verdict) -> Verdict:
        """What `classify` would say now, from what it said under another limit. No model is asked."""
        if self.floor_test is None:
            return verdict
        for stage in self.stages:
            if found := verdict.evidence.get(stage.source):
                return self._verdict(stage, found["code"], found["confidence"], verdict.evidence)
        return replace(verdict, reason=self.deferral_reason)

    def _verdict(self, stage: Stage, code: str, confidence: float, earlier: Json) -> Verdict:
        evidence = earlier | {
            stage.source.value: {"code": code, "confidence": confidence, "threshold": stage.threshold}
        }
        if stage.threshold is not None and confidence >= stage.threshold:
            return Verdict(code, stage.source, None, confidence, evidence)
        return Verdict(None, None, self.deferral_reason, confidence, evidence)

    @property
    def _cut(self) -> int | None:
        return self.floor_test.within(self.limit) if self.floor_test else None

    def _first_look_at(self, examples: int, sample: int) -> list[int] | None:
        foreseen = max(self.manifest.get("sample", 0), self.evidence.sample_wanted)
        return looks.first_look_at(examples, sample, self.manifest.get("first_look"), foreseen)

    def _outdoes(self, refit: FloorTest, training: Training) -> bool:
        return (
            self.floor_test is not None
            and self.floor_test.may_outlast_refits(training.policy)
            and self.floor_test.held_out.share(self._cut) > refit.held_out.share(refit.cut)
            and self.manifest["normaliser_version"] == NORMALISER_VERSION
            and incumbent.still_holds(self.manifest["grounds"], self.classify, training)
        )

    @cached_property
    def _guard(self) -> Guard | None:
        return Guard.load(self.manifest["guard"], self.resources) if self.manifest["guard"] else None

    def _components_of(self, position: int) -> list[Component]:
        if position not in self._components:
            self._components[position] = self.stages[position].load(self.resources)
        return self._components[position]


def pooled(cascades: Sequence[Cascade], responses: Sequence[int], policy: Policy) -> list[Cascade]:
    """A pool's cascades under the limits that their samples together allow. One that need not change is not copied."""
    tests = [cascade.floor_test for cascade in cascades if cascade.floor_test]
    changed = new_limits(tests, [cascade.limit for cascade in cascades], responses, policy) if tests else {}
    return [one.limited_to(changed[at], policy) if at in changed else one for at, one in enumerate(cascades)]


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
