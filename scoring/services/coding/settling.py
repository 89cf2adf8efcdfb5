"""Derives a response's code from its live ratings, and passes the change on to the cascade."""

from django.db.models import F, QuerySet

from scoring.cascade.records import Reason, Source
from scoring.cascade.routing.queue_order import Tier
from scoring.cascade.routing.retraining import should_retrain
from scoring.models import Assessment, CascadeVersion, Purpose, Rating, Response, Subsample
from scoring.services.coding.audits import complete_audit, score_audit
from scoring.services.coding.group_release import decide_group
from scoring.services.coding.ledger import Ledger, State
from scoring.services.coding.rescoring import request_training
from scoring.services.coding.tallies import waiting_by_reason
from scoring.services.prepared import prepared


def live_ratings(response_id: int) -> list[Rating]:
    """In the order in which they count: a corrected first code is still the first."""
    ratings = _standing_ratings(response_id)
    # Further codes that came with history only show how far its raters agreed.
    counted = (rating for rating in ratings if rating.user_id or rating.purpose == Purpose.IMPORTED)
    return sorted(counted, key=lambda rating: (rating.purpose == Purpose.SECOND, rating.pk))


@prepared
def _standing_ratings(response_id: int) -> QuerySet[Rating]:
    return Rating.objects.filter(response_id=response_id, withdrawn_at=None)


def settle(ledger: Ledger, before: State, *, cause: Rating | None = None, corrected: bool = False) -> State:
    """Apply the response's ratings. `corrected` says that one was changed or withdrawn."""
    after = with_ratings(before, live_ratings(before.id), ledger.assessment)
    ledger.change(before, after, rating_id=cause.pk if cause else None)
    if after.audited:
        score_audit(ledger, after)
    if after.vote != before.vote:
        decide_group(ledger, after.match_key)
        if (corrected and before.vote is not None) or _calls_for_training(ledger, before, after):
            request_training(Subsample.objects.filter(pk=ledger.subsample.pk))
    if before.wanted and not after.wanted and ledger.assessment.audit_rate:
        ledger.flush()
        # With the queue empty, no retraining will come to route the subsample again.
        if not _any_wanted(ledger.subsample.pk):
            complete_audit(ledger)
    return after


def with_ratings(state: State, ratings: list[Rating], assessment: Assessment) -> State:
    state = state._replace(
        confidence=None, version_id=None, disputed=False, codings=sum(bool(rating.user_id) for rating in ratings)
    )
    if rulings := [rating for rating in ratings if rating.purpose == Purpose.ADJUDICATION]:
        return state._replace(code=rulings[-1].code, source=Source.ADJUDICATION.value, reason="", wanted=0)
    owed = max(state.raters_needed - len(ratings), 0)
    state = state._replace(wanted=0 if state.flagged else owed)
    if not ratings:
        return state._replace(code="", source="", reason=Reason.RETURNED.value, rank=Tier.RANDOM_SAMPLE + state.draw)
    if len({rating.code for rating in ratings}) > 1 and assessment.disagreement == Assessment.Disagreement.LEAD:
        return state._replace(code="", source="", reason=Reason.RELIABILITY.value, disputed=True)
    source = Source.RATER if ratings[0].user_id else Source.IMPORTED
    return state._replace(code=ratings[0].code, source=source.value, reason=Reason.RELIABILITY.value if owed else "")


def _calls_for_training(ledger: Ledger, before: State, after: State) -> bool:
    subsample = ledger.subsample
    if after.vote is None:
        return False
    Subsample.objects.filter(pk=subsample.pk).update(fresh_votes=F("fresh_votes") + 1)
    subsample.fresh_votes += 1
    if subsample.stale or subsample.live_version_id is None:
        return False
    ledger.flush()
    waiting = waiting_by_reason(subsample.pk)
    if before.reason == Reason.CALIBRATION and not waiting[Reason.CALIBRATION]:
        return True
    [trained_on] = _trained_on(subsample.live_version_id)
    return should_retrain(trained_on, trained_on + subsample.fresh_votes, waiting=waiting.total())


@prepared
def _trained_on(version_id: int) -> QuerySet[CascadeVersion, int]:
    return CascadeVersion.objects.filter(pk=version_id).values_list("trained_on", flat=True)


@prepared
def _any_wanted(subsample_id: int) -> QuerySet[Response, int]:
    return Response.objects.filter(subsample=subsample_id, wanted__gt=0).values_list("pk", flat=True)[:1]
