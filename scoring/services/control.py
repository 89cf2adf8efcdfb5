"""Asks for subsamples to be trained or routed, and holds the switches that coordinators and leads have on them."""

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone

from scoring.cascade.records import HUMAN_SOURCES
from scoring.errors import OmethiError
from scoring.models import Assessment, CascadeVersion, Job, Response, Subsample, User
from scoring.services.activity import log
from scoring.services.audits import take_back_machine_codes
from scoring.services.jobs import enqueue_all
from scoring.services.ledger import ledger_for, lock_subsamples


def request_training(subsamples: QuerySet[Subsample]) -> None:
    _request(subsamples, "stale")


def request_routing(subsamples: QuerySet[Subsample]) -> None:
    _request(subsamples, "unrouted")


@transaction.atomic
def _request(subsamples: QuerySet[Subsample], counter: str) -> None:
    chosen = Subsample.objects.filter(pk__in=lock_subsamples(subsamples))
    chosen.update(**{counter: F(counter) + 1})
    queue_scoring(chosen)


def queue_scoring(subsamples: QuerySet[Subsample]) -> None:
    rows = subsamples.order_by("-priority", "pk").values_list("pk", "item__assessment_id", "item__key", "language")
    enqueue_all(
        [
            Job(
                kind=Job.Kind.SCORE,
                assessment_id=assessment_id,
                target=f"subsample:{pk}",
                title=f"{item} ({language})",
                params={"subsample": pk},
                queue="quick",
            )
            for pk, assessment_id, item, language in rows
        ]
    )


@transaction.atomic
def train_anew(subsamples: QuerySet[Subsample]) -> None:
    """Like `request_training`, but it also ends a rollback."""
    request_training(subsamples)
    subsamples.update(pinned_version=None)


@transaction.atomic
def forget_learning(subsamples: QuerySet[Subsample]) -> None:
    """Train from nothing, and bar the way back to versions that learnt from codes which no longer hold."""
    own = list(subsamples.values_list("pk", flat=True))
    # The reference grader is pooled over a language's items, so theirs have learnt the same codes.
    kin = Subsample.objects.filter(
        pk__in=own, language=OuterRef("language"), item__assessment=OuterRef("item__assessment")
    )
    pooled = Q(Exists(kin), reference_part__isnull=False)
    affected = Subsample.objects.filter(pk__in=lock_subsamples(Subsample.objects.filter(Q(pk__in=own) | pooled)))
    train_anew(affected)
    affected.update(reference_part=None, forgettings=F("forgettings") + 1)
    affected.filter(pk__in=own).update(transformer_part=None)
    CascadeVersion.objects.filter(subsample__in=affected).update(pruned=True)


@transaction.atomic
def retrain(subsample: Subsample, *, actor: User | None) -> None:
    train_anew(_only(subsample))
    log(subsample.item.assessment, actor, "subsample.retrained", f"Asked for {subsample} to be trained again.")


def roll_back(version: CascadeVersion, *, actor: User | None) -> None:
    """Put an earlier version live, and keep it so until somebody asks for training."""
    with ledger_for(version.subsample_id) as ledger:
        version.refresh_from_db()
        if version.pruned:
            raise OmethiError(f"The models of version {version.number} are no longer kept. Choose a later version.")
        if version.manifest["policy"] != ledger.assessment.policy_name:
            raise OmethiError(f"Version {version.number} follows another policy than the assessment now does.")
        if _promised_less(version, ledger.assessment):
            raise OmethiError(f"Version {version.number} was trained for a lower target or assurance than today's.")
        _only(ledger.subsample).update(pinned_version=version)
        request_routing(_only(ledger.subsample))
        summary = f"Rolled {ledger.subsample} back to version {version.number}."
        log(ledger.assessment, actor, "subsample.rolled_back", summary)


def _promised_less(version: CascadeVersion, assessment: Assessment) -> bool:
    grounds = version.manifest.get("grounds")
    return bool(grounds) and any(grounds["terms"][term] < getattr(assessment, term) for term in ("target", "assurance"))


def resume(subsample: Subsample, *, actor: User | None) -> None:
    """Lift a pause. The cascade trains on what people have coded since, and its audit starts afresh."""
    with ledger_for(subsample.pk) as ledger:
        if _only(subsample).filter(paused=True).update(paused=False, resumed_at=timezone.now()):
            train_anew(_only(subsample))
            log(ledger.assessment, actor, "subsample.resumed", f"Lifted the pause on {subsample}.")


def set_human_only(subsample: Subsample, on: bool, *, actor: User | None) -> None:
    with ledger_for(subsample.pk) as ledger:
        if _only(subsample).exclude(human_only=on).update(human_only=on):
            if on:
                take_back_machine_codes(ledger)
            request_routing(_only(subsample))
            summary = f"Made {subsample} human-only." if on else f"Let the cascade code {subsample} again."
            log(ledger.assessment, actor, "subsample.human_only", summary)


def set_held(subsample: Subsample, on: bool, *, actor: User | None) -> None:
    with ledger_for(subsample.pk) as ledger:
        if _only(subsample).exclude(held=on).update(held=on):
            summary = f"Held {subsample} back from raters." if on else f"Gave {subsample} back to raters."
            log(ledger.assessment, actor, "subsample.held", summary)


def exclude_history(responses: QuerySet[Response], excluded: bool = True, *, actor: User | None, summary: str) -> int:
    """Stop human codes from teaching the cascade, or let them again. The codes themselves stand."""
    human = responses.filter(source__in=HUMAN_SOURCES, excluded=not excluded).order_by()
    changed = 0
    assessment = None
    for subsample_id in sorted(set(human.values_list("subsample_id", flat=True).distinct())):
        with ledger_for(subsample_id) as ledger:
            assessment = ledger.assessment
            for state in ledger.states(human):
                ledger.change(state, state._replace(excluded=excluded))
                changed += 1
            request_training(_only(ledger.subsample))
        forget_learning(_only(ledger.subsample))
    if assessment:
        log(assessment, actor, "history.excluded" if excluded else "history.included", f"{summary} ({changed} codes)")
    return changed


def _only(subsample: Subsample) -> QuerySet[Subsample]:
    return Subsample.objects.filter(pk=subsample.pk)
