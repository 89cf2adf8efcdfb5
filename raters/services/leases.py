"""Takes, renews and gives back leases. An assignment changes only under its subsample's lock."""

from collections.abc import Sequence
from datetime import timedelta

from django.utils import timezone

from raters.models import Assignment, Exemplar
from scoring.models import Response, Subsample, User
from scoring.services import ratings
from scoring.services.ledger import ledger_for

LEASE = timedelta(minutes=10)
Kind, State = Assignment.Kind, Assignment.State


def lease_first(user: User, subsample: Subsample, candidates: Sequence[tuple[int, str]]) -> Assignment | None:
    """Lease the first of these responses, given as id and match key, that is still free."""
    with ledger_for(subsample.pk):
        now = timezone.now()
        # Raters who ask together choose the same ones. One query for all keeps the lock short.
        free = set(Response.objects.free().filter(pk__in=[pk for pk, _ in candidates]).values_list("pk", flat=True))
        for response_id, match_key in (candidate for candidate in candidates if candidate[0] in free):
            earlier = list(Assignment.objects.filter(response_id=response_id, kind=Kind.LIVE).select_related("rating"))
            mine = [one for one in earlier if one.user_id == user.pk]
            if any(one.rating and one.rating.withdrawn_at is None for one in mine):
                continue
            if not ratings.lease(response_id, until=now + LEASE):
                continue
            for expired in (one for one in earlier if one.state == State.OPEN):
                expired.state = State.LAPSED
                expired.save(update_fields=["state"])
            # One id for each rater and response, so that a late code and a fresh one cannot both count.
            unanswered = (one for one in mine if one.state in (State.LAPSED, State.SKIPPED))
            assignment = next(unanswered, None) or Assignment(user=user, response_id=response_id)
            assignment.match_key = match_key
            return _open(assignment, subsample)
    return None


def lease_exemplar(user: User, subsample: Subsample, exemplar: Exemplar, attempt: int) -> Assignment | None:
    """Every rater gets an exemplar, so this leaves its response free. None if they have just answered it."""
    identity = {"user": user, "exemplar": exemplar, "kind": exemplar.use, "attempt": attempt}
    with ledger_for(subsample.pk):
        assignment = Assignment.objects.filter(**identity).first()
        if assignment and assignment.state in (State.CODED, State.FLAGGED):
            return None
        return _open(assignment or Assignment(response_id=exemplar.response_id, **identity), subsample)


def _open(assignment: Assignment, subsample: Subsample) -> Assignment:
    assignment.subsample = subsample
    assignment.state = State.OPEN
    assignment.leased_at = timezone.now()
    assignment.expires_at = assignment.leased_at + LEASE
    assignment.save()
    return assignment


def renew(assignment: Assignment) -> None:
    """Give an open lease its full time again, once half of it has run."""
    if assignment.expires_at - timezone.now() > LEASE / 2:
        return
    with ledger_for(assignment.subsample_id):
        until = timezone.now() + LEASE
        renewed = Assignment.objects.filter(pk=assignment.pk, state=State.OPEN).update(expires_at=until)
        if renewed and assignment.kind == Kind.LIVE:
            ratings.extend_lease(assignment.response_id, until=until)


def give_back(assignment: Assignment, state: Assignment.State = State.LAPSED) -> None:
    """End a lease without a code, if it is still open."""
    with ledger_for(assignment.subsample_id):
        changes = {"skipped_at": timezone.now()} if state == State.SKIPPED else {}
        ended = Assignment.objects.filter(pk=assignment.pk, state=State.OPEN).update(state=state, **changes)
        if ended and assignment.kind == Kind.LIVE:
            ratings.release(assignment.response_id)
