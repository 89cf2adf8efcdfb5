"""Takes, renews and gives back leases. An assignment changes only under its subsample's lock."""

from collections.abc import Iterator, Sequence
from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from raters.models import Assignment, Exemplar
from scoring.models import Response, Subsample, User
from scoring.services.coding import ratings
from scoring.services.coding.ledger import ledger_for
from scoring.services.prepared import only, prepared

LEASE = timedelta(minutes=10)
Kind, State = Assignment.Kind, Assignment.State


def lease_first(user: User, subsample: Subsample, candidates: Sequence[tuple[int, str]]) -> Assignment | None:
    """Lease the first of these responses, given as id and match key, that is still free."""
    with ledger_for(subsample.pk) as ledger:
        for response_id, match_key in _worth_trying(candidates):
            earlier = _live_assignments(response_id)
            mine = [one for one in earlier if one.user_id == user.pk]
            if any(one.rating and one.rating.withdrawn_at is None for one in mine):
                continue
            if not ratings.reserve(ledger, response_id, until=timezone.now() + LEASE):
                continue
            for expired in (one for one in earlier if one.state == State.OPEN):
                expired.state = State.LAPSED
                expired.save(update_fields=["state"])
            # One id for each rater and response, so that a late code and a fresh one cannot both count.
            unanswered = (one for one in mine if one.state in (State.LAPSED, State.SKIPPED))
            assignment = next(unanswered, None) or Assignment(user=user)
            assignment.response = only(_response(response_id))
            assignment.match_key = match_key
            return _open(assignment, subsample)
    return None


def _worth_trying(candidates: Sequence[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """The first is nearly always free. Raters who ask together choose the same ones, so one query sifts the rest."""
    yield from candidates[:1]
    rest = dict(candidates[1:])
    free = set(Response.objects.free(timezone.now()).filter(pk__in=rest).values_list("pk", flat=True))
    yield from (candidate for candidate in rest.items() if candidate[0] in free)


@prepared
def _live_assignments(response_id: int) -> QuerySet[Assignment]:
    return Assignment.objects.filter(response=response_id, kind=Kind.LIVE).select_related("rating")


@prepared
def _response(response_id: int) -> QuerySet[Response]:
    return Response.objects.filter(pk=response_id)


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
