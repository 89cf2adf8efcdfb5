"""Derives a response's code from its live ratings, and passes the change on to the cascade."""

from collections import Counter
from collections.abc import Iterable

from scoring.cascade.records import COMPONENTS, Reason, Source
from scoring.cascade.routing.queue_order import sample_rank
from scoring.cascade.routing.retraining import should_retrain
from scoring.models import Assessment, Purpose, Rating, Subsample
from scoring.services.bulk import update_rows
from scoring.services.coding.group_release import decide_group
from scoring.services.coding.ledger import Ledger, State
from scoring.services.coding.rescoring import request_training, request_verdict
from scoring.services.coding.tallies import waiting_by_reason

_OF_HISTORY = (Purpose.IMPORTED, Purpose.ADJUDICATION)


def live_ratings(response_id: int) -> list[Rating]:
    return counting_ratings(Rating.objects.filter(response_id=response_id, withdrawn_at=None))


def counting_ratings(ratings: Iterable[Rating]) -> list[Rating]:
    """Of one response's live ratings, in the order in which they count: a corrected first code is still the first."""
    # Further codes that came with history only show how far its raters agreed.
    counted = (rating for rating in ratings if rating.user_id or rating.purpose in _OF_HISTORY)
    return sorted(counted, key=lambda rating: (rating.purpose == Purpose.SECOND, rating.pk))


def settle(
    ledger: Ledger,
    before: State,
    *,
    ratings: list[Rating] | None = None,
    cause: Rating | None = None,
    corrected: bool = False,
) -> None:
    """Apply the response's live `ratings`. `corrected` says that one was changed or withdrawn."""
    ratings, subsample = ratings or live_ratings(before.id), ledger.subsample
    after = with_ratings(before, ratings, ledger.assessment)
    evidence = {"disagreement": [rating.code for rating in ratings]} if after.disputed else None
    after = ledger.change(before, after, evidence=evidence, rating_id=cause.pk if cause else None)
    if after.vote != before.vote:
        decide_group(ledger, after.match_key)
    ledger.flush()
    waiting = waiting_by_reason(subsample.pk)
    if after.vote != before.vote and (
        (corrected and before.vote is not None)
        or (after.vote is not None and _calls_for_training(ledger, before, waiting))
    ):
        request_training(subsample.row)
    # With nothing waiting, the audits that were held back are due. One machine code fewer can also undo a verdict.
    if ledger.assessment.audit_rate != 0 and (before.source in COMPONENTS or (before.reason and not waiting.total())):
        request_verdict(subsample)


def with_ratings(state: State, ratings: list[Rating], assessment: Assessment) -> State:
    rulings = [rating for rating in ratings if rating.purpose == Purpose.ADJUDICATION]
    codings = sum(bool(rating.user_id) for rating in ratings if rating not in rulings)
    state = state._replace(confidence=None, version_id=None, disputed=False, codings=codings)
    if rulings:
        return state._replace(code=rulings[-1].code, source=Source.ADJUDICATION.value, reason="", wanted=0)
    owed = max(state.raters_needed - len(ratings), 0)
    state = state._replace(wanted=0 if state.flagged else owed)
    if not ratings:
        return state._replace(code="", source="", reason=Reason.RETURNED.value, rank=sample_rank(state.draw))
    if len({rating.code for rating in ratings}) > 1 and assessment.disagreement == Assessment.Disagreement.LEAD:
        return state._replace(code="", source="", reason=Reason.RELIABILITY.value, disputed=True)
    source = Source.RATER if ratings[0].user_id else Source.IMPORTED
    return state._replace(code=ratings[0].code, source=source.value, reason=Reason.RELIABILITY.value if owed else "")


def _calls_for_training(ledger: Ledger, before: State, waiting: Counter[str]) -> bool:
    """Count a fresh vote, and say whether it calls for training."""
    subsample = ledger.subsample
    subsample.fresh_votes += 1
    update_rows(Subsample, ["fresh_votes"], [(subsample.fresh_votes, subsample.pk)])
    if subsample.stale or subsample.live_version_id is None:
        return False
    sample_grew = before.reason == Reason.CALIBRATION
    return should_retrain(ledger.version_trained_on, subsample.fresh_votes, waiting, sample_grew=sample_grew)
