"""An assessment's staffing plan: what its subsamples have learnt, and the raters' time."""

from collections import Counter
from dataclasses import replace
from datetime import date
from random import Random

from django.db.models import Min, Sum
from django.utils import timezone

from scoring.cascade.policies.classifiers import MIN_EXAMPLES
from scoring.cascade.policies.held_out import HeldOut
from scoring.cascade.progress import between
from scoring.cascade.records import Json, Progress, Source
from scoring.models import Assessment, Batch, Subsample, Tally, User
from scoring.services.assessments.settings import configure
from scoring.services.figures.pace import seconds_per_code
from scoring.services.learning.cascades import examples_of, load_cascade, resources, untrained_of
from scoring.services.learning.languages import other_languages
from scoring.studies.plan.learning import learning_rate
from scoring.studies.plan.outlook import LiveEvidence, Outlook
from scoring.studies.plan.projection import DoubleCoding
from scoring.studies.plan.schedule import USUAL_SECONDS, Staffing
from scoring.studies.plan.study import lessons_in, measure, plan, rehearse, with_stand_ins
from scoring.studies.request import Study, StudyRequest
from scoring.tables.reading.coded import CodedTable


def plan_request(assessment: Assessment, responses: int) -> StudyRequest:
    return StudyRequest(Study.PLAN, assessment.policy, responses=responses, double_coding=_double_coding(assessment))


def _double_coding(assessment: Assessment) -> DoubleCoding:
    return DoubleCoding(assessment.double_code_share, assessment.double_code_count, assessment.double_code_raters)


def still_applies(request: StudyRequest, assessment: Assessment) -> bool:
    """Whether the settings that all of its rows share are those in force."""
    then = request.policy
    policy = replace(assessment.policy, name=then.name, target=then.target, floor=then.floor)
    return policy == then and _double_coding(assessment) == request.double_coding


def work_out(assessment: Assessment, request: StudyRequest, table: CodedTable | None, progress: Progress) -> Json:
    """From the assessment's history or, with a `table`, as a rehearsal in which the history counts for nothing."""
    subsamples = Subsample.objects.filter(item__assessment=assessment).select_related("item__assessment")
    subsamples = subsamples.defer(*Subsample.LARGE).order_by("pk")
    measuring = between(progress, 0, 0.3)
    warnings: list[str] = []
    if table:
        known, warnings = rehearse(table, request.policy, resources(), measuring)
        wanted = [_unmeasured(subsample) for subsample in subsamples] or known
    else:
        written, wanted = _written_shares(assessment), []
        for number, subsample in enumerate(subsamples):
            step = between(measuring, number / len(subsamples), (number + 1) / len(subsamples), str(subsample))
            outlook, own = _outlook(subsample, request, step)
            wanted.append(replace(outlook, written=written.get(subsample.pk, 1.0)))
            warnings += own
        known = wanted
    outlooks = with_stand_ins(wanted, known)
    if count := sum(one.by_people for one in outlooks):
        warnings.append(f"Items that are paused or human-only count as coded by people, in each language: {count:,}.")
    if not table and (count := sum(not one.inherited for one in outlooks)):
        warnings.append(
            f"Items with fewer than {MIN_EXAMPLES} random human codes in a language are taken to start from nothing, "
            f"and to be as hard as the others: {count:,}."
        )
    shuffled = Random(0).sample(list(subsamples), len(subsamples))
    sampled = ((one.question(), [e for e in examples_of(one) if e.representative]) for one in shuffled)
    lessons = lessons_in(table) if table else sampled
    rate = learning_rate(lessons, request.policy, resources(), between(progress, 0.3, 0.5))
    found = plan(outlooks, rate, request.responses, request.policy, request.double_coding, between(progress, 0.5, 1))
    return found | {"rehearsal": bool(table), "warnings": list(dict.fromkeys(warnings))}


def staffing_for(
    assessment: Assessment,
    languages: list[str],
    *,
    seconds: float | None = None,
    hours_a_day: float | None = None,
    start: date | None = None,
    deadline: date | None = None,
) -> Staffing:
    """What is not given comes from the site: its raters' pace, today, and each language's next deadline."""
    start = start or timezone.localdate()
    due = Subsample.objects.filter(item__assessment=assessment, deadline__gte=start)
    own = due.values_list("language").annotate(Min("deadline"))
    deadlines = dict.fromkeys(languages, deadline) if deadline else dict(own)
    return Staffing(seconds or seconds_per_code(assessment) or USUAL_SECONDS, start, hours_a_day, deadlines)


def choose(assessment: Assessment, row: Json, *, actor: User | None) -> None:
    floor = None if row["floor"] == row["target"] else row["floor"]
    configure(assessment, actor=actor, policy_name="assured", target=row["target"], floor=floor)


def _outlook(subsample: Subsample, request: StudyRequest, progress: Progress) -> tuple[Outlook, tuple[str, ...]]:
    """The live version's held-out counts serve, unless there are newer codes or it was kept over a refit.

    Choosing a row trains on all codes, and near a limit one more held-out error decides whether the machine codes.
    """
    progress(0.0, "Reading its evidence")
    version = None if subsample.stale or subsample.outdated else subsample.live_version
    live = LiveEvidence.of(load_cascade(version)) if version else None
    outlook = replace(_unmeasured(subsample), live=live)
    if version and live and not subsample.fresh_votes and live.test.held_out.size == version.manifest.get("sample"):
        return replace(outlook, held_out=live.test.held_out, trained_on=version.trained_on), ()
    examples = examples_of(subsample)
    held_out, warnings = measure(
        subsample.question(),
        examples,
        request.policy,
        resources(),
        untrained=untrained_of(subsample),
        other_languages=other_languages(subsample, len(examples)),
        progress=progress,
    )
    return replace(outlook, held_out=held_out, trained_on=len(examples)), warnings


def _unmeasured(subsample: Subsample) -> Outlook:
    item, by_people = subsample.item, subsample.paused or subsample.human_only
    return Outlook(item.key, subsample.language, item.domain, HeldOut.of([]), 0, by_people=by_people)


def _written_shares(assessment: Assessment) -> dict[int, float]:
    tallies = Tally.objects.filter(batch__assessment=assessment, count__gt=0).exclude(batch__state=Batch.State.LOADING)
    blank = Counter(dict(tallies.filter(source=Source.BLANK).values_list("subsample").annotate(Sum("count"))))
    return {pk: 1 - blank[pk] / total for pk, total in tallies.values_list("subsample").annotate(Sum("count"))}
