"""The job that brings one subsample up to date: it trains the cheap components if they are stale, then routes."""

from collections.abc import Mapping

from django.db.models import F
from django.db.models.functions import Greatest
from django.utils.translation import gettext as _

from scoring.cascade.cascade import Cascade
from scoring.cascade.matching.normaliser import NORMALISER_VERSION
from scoring.cascade.records import HUMAN_SOURCES, Answer, Example, Json, Progress
from scoring.cascade.routing import calibration
from scoring.cascade.routing.retraining import should_retrain
from scoring.errors import ModelUnavailable
from scoring.models import CascadeVersion, Job, Subsample
from scoring.services.coding.ledger import State, ledger_for, read_states
from scoring.services.coding.merging import finish_merges
from scoring.services.coding.rescoring import queue_scoring, request_training
from scoring.services.coding.tallies import waiting_by_reason
from scoring.services.learning import languages, pooling, routing, slow_training
from scoring.services.learning.cascades import answers_of, cases_among, load_cascade, resources
from scoring.services.learning.publishing import Publication

VERSIONS_KEPT = 5
"""How many of a subsample's newest versions keep their model files, and so can be rolled back to."""


def run(job: Job, progress: Progress) -> Json:
    this = Subsample.objects.filter(pk=job.params["subsample"])
    subsample = this.select_related("item__assessment").first()
    if subsample is None:
        return {}
    progress(0.0, "Reading responses")
    if subsample.outdated:
        finish_merges(subsample)
    states, answers = read_states(subsample), answers_of(subsample)
    cases = cases_among(subsample, states, answers)
    examples = calibration.examples_of(cases, answers)
    version = subsample.pinned_version or subsample.live_version
    warnings: list[str] = []
    limited, trained_before = False, version.trained_on if version else 0

    if version and not _needs_training(subsample, version, states, answers):
        cascade = load_cascade(version)
        if (allowance := subsample.allowance) and allowance["version"] == version.pk:
            cascade, limited = cascade.limited_to(allowance["limit"], subsample.item.assessment.policy), True
        try:
            readings = routing.read(subsample, cascade, states, answers, progress)
        except ModelUnavailable as error:
            warnings.append(_("%(error)s A new version was trained in its place.") % {"error": error})
            version = None
    else:
        version = None
    if version is None:
        cascade = _fit(subsample, examples, calibration.untrained_of(cases, answers), states, answers, progress)
        warnings += cascade.evidence.warnings
        readings = routing.read(subsample, cascade, states, answers, progress)

    progress(0.95, "Routing")
    plan, publication, trained = routing.plan_routing(subsample, cascade, readings), None, version is None
    with ledger_for(subsample.pk) as ledger:
        arrived = ledger.subsample.fresh_votes - subsample.fresh_votes
        # Otherwise another run has published, or a coordinator has changed course.
        if routing.course_of(ledger.subsample) == routing.course_of(subsample):
            if version is None:
                version = _save_version(subsample, cascade, len(examples))
                this.update(stale=Greatest(F("stale") - subsample.stale, 0), fresh_votes=arrived, pinned_version=None)
            elif limited:
                version = _save_version(subsample, cascade, version.trained_on)
                this.update(allowance=None, pinned_version=version if subsample.pinned_version_id else None)
            publication = Publication(ledger, version.pk, plan)
    placed = publication is not None and publication.place_all(progress)
    with ledger_for(subsample.pk) as ledger:
        now = ledger.subsample
        overtaken = not (publication and placed and publication.finish(ledger))
        if not overtaken:
            this.update(unrouted=F("unrouted") - subsample.unrouted)
            if trained and not now.stale and _outgrown(subsample, cascade, len(examples), now.fresh_votes):
                request_training(this)
        if overtaken or now.stale > (0 if trained else subsample.stale) or now.unrouted > subsample.unrouted:
            queue_scoring(this)
    if warnings:
        slow_training.drop_damaged_parts(subsample)
    if not overtaken and len(examples) >= 2 * trained_before:
        languages.retrain_borrowers(subsample)
    slow_training.queue_what_is_due(subsample, examples)
    return {"version": version.number if version else None, "warnings": warnings}


def _outgrown(subsample: Subsample, cascade: Cascade, trained_on: int, arrived: int) -> bool:
    """Whether the votes that arrived while it trained call for another version. They could not ask for one then."""
    sample_grew = arrived > 0 and cascade.evidence.sample_wanted > 0
    return should_retrain(trained_on, arrived, waiting_by_reason(subsample.pk), sample_grew=sample_grew)


def _needs_training(
    subsample: Subsample, version: CascadeVersion, states: list[State], answers: Mapping[int, Answer]
) -> bool:
    if subsample.pinned_version_id:
        return False
    if version.manifest["normaliser_version"] != NORMALISER_VERSION:
        return True
    # New responses change how many calibration codes are worth asking for.
    arrivals = any(not (state.match_key or state.imported) and state.id in answers for state in states)
    return bool(subsample.stale) or (arrivals and not version.evidence["automated"])


def _fit(
    subsample: Subsample,
    examples: list[Example],
    untrained: list[Example],
    states: list[State],
    answers: Mapping[int, Answer],
    progress: Progress,
) -> Cascade:
    newest = subsample.versions.first()
    return Cascade.fit(
        subsample.question(),
        examples,
        subsample.item.assessment.policy,
        resources(),
        untrained=untrained,
        other_languages=languages.other_languages(subsample, len(examples)),
        previous=load_cascade(newest) if newest else None,
        transformer=subsample.transformer_part,
        reference=subsample.reference_part,
        waiting=sum(state.id in answers and not (state.closed or state.source in HUMAN_SOURCES) for state in states),
        pool_size=pooling.pool_of(subsample).count(),
        progress=progress,
    )


def _save_version(subsample: Subsample, cascade: Cascade, trained_on: int) -> CascadeVersion:
    number = (subsample.versions.values_list("number", flat=True).first() or 0) + 1
    subsample.versions.filter(number__lte=number - VERSIONS_KEPT, pruned=False).update(pruned=True)
    return CascadeVersion.objects.create(
        subsample=subsample,
        number=number,
        manifest=cascade.manifest,
        evidence=cascade.evidence.to_json(),
        trained_on=trained_on,
        matches=cascade.matches,
    )
