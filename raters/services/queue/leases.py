"""Takes, renews and gives back leases. An assignment changes only under its subsample's lock."""

from datetime import timedelta

from django.db import DEFAULT_DB_ALIAS
from django.utils import timezone

from raters.models import Assignment, Exemplar
from raters.services.queue.candidates import Candidate
from scoring.models import Response, Subsample, User
from scoring.services.coding import ratings
from scoring.services.coding.ledger import Ledger, ledger_for

LEASE = timedelta(minutes=10)
Kind, State = Assignment.Kind, Assignment.State


def lease_response(ledger: Ledger, user: User, candidate: Candidate, page: int | None = None) -> Assignment:
    """The candidate must have been read under this ledger's lock."""
    state, assignment = candidate.state, None
    if candidate.leased_before:
        earlier = Assignment.objects.filter(response=state.id, kind=Kind.LIVE)
        earlier.filter(state=State.OPEN).update(state=State.LAPSED)
        # One id for each rater and response, so that a late code and a fresh one cannot both count.
        assignment = earlier.filter(user=user, state__in=[State.LAPSED, State.SKIPPED]).first()
    assignment = assignment or Assignment(user=user)
    ratings.lease(ledger, state, until=timezone.now() + LEASE)
    assignment.response = response_of(state.id, ledger.subsample.pk, candidate.text, candidate.context)
    assignment.match_key, assignment.page = state.match_key, page
    return _open(assignment, ledger.subsample)


def response_of(*values: int | str) -> Response:
    """From its id, subsample, text and context: all that a rater gets of it."""
    return Response.from_db(DEFAULT_DB_ALIAS, ["id", "subsample_id", "text", "context"], values)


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
    assignment.guide_version = str(subsample.guide_version)
    assignment.save()
    return assignment


def note_guide(assignment: Assignment, version: str) -> None:
    """A program need not say which guide it coded under, so its lease keeps the one that it was last sent."""
    if assignment.guide_version != version:
        Assignment.objects.filter(pk=assignment.pk, state=State.OPEN).update(guide_version=version)


def renew(assignment: Assignment) -> None:
    """Give a live lease its full time again, unless it has ended meanwhile."""
    with ledger_for(assignment.subsample_id) as ledger:
        state, now = ledger.state(assignment.response_id), timezone.now()
        if state.leased(now) and Assignment.objects.filter(pk=assignment.pk, state=State.OPEN).exists():
            ratings.lease(ledger, state, until=now + LEASE)


def give_back(assignment: Assignment, state: Assignment.State = State.LAPSED) -> None:
    """End a lease without a code, if it is still open."""
    with ledger_for(assignment.subsample_id):
        changes = {"skipped_at": timezone.now()} if state == State.SKIPPED else {}
        ended = Assignment.objects.filter(pk=assignment.pk, state=State.OPEN).update(state=state, **changes)
        if ended and assignment.kind == Kind.LIVE:
            ratings.release(assignment.response_id)
