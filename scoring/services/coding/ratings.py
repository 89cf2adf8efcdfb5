"""What people do to a response: lease it, code it, correct it, settle it, send it back."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.utils import timezone
from django.utils.translation import gettext as _

from scoring.cascade.records import COMPONENTS, HUMAN_SOURCES, UNROUTED_RANK, Reason, Source
from scoring.errors import OmethiError
from scoring.models import Purpose, Rating, Response, Role, Subsample, User
from scoring.services.activity import log
from scoring.services.coding.audits import discard_if_most_go, note_blind_code
from scoring.services.coding.current_code import current_code
from scoring.services.coding.group_release import decide_group
from scoring.services.coding.guides import version_under
from scoring.services.coding.ledger import Ledger, State, ledger_for, read_states
from scoring.services.coding.rescoring import request_routing, request_training, request_verdict
from scoring.services.coding.settling import live_ratings, settle, with_ratings
from scoring.services.signals import sent_back
from scoring.services.turns import in_turns

PURPOSES: dict[str, Purpose] = {Reason.AUDIT: Purpose.AUDIT, Reason.CALIBRATION: Purpose.CALIBRATION}
SLIP_TIME = timedelta(minutes=1)
"""A lead can look the machine's code up once they have given theirs, so only so quick a correction counts as blind."""


def record_rating(response_id: int, *, user: User, code: str, seconds: float | None = None) -> Rating:
    """Add the code of a rater who holds the response, or of anybody if nobody does."""
    with _locked(response_id) as (ledger, state):
        return add_rating(ledger, ledger.change(state, state._replace(leased_until=None)), user, code, seconds)


def add_rating(ledger: Ledger, state: State, user: User, code: str, seconds: float | None) -> Rating:
    """A rater's code outranks any machine code, and needs no lease."""
    ratings = live_ratings(state.id) if state.codings or state.source in HUMAN_SOURCES else []
    code = current_code(ledger.subsample.item, code, ledger.codes)
    own = next((r for r in ratings if r.user_id == user.pk and r.purpose != Purpose.ADJUDICATION), None)
    if own and own.code == code:
        return own
    _check_open(state)
    if own:
        raise OmethiError(_("You have already given this response another code. Correct that one instead."))
    if any(rating.purpose not in (Purpose.SECOND, Purpose.ADJUDICATION) for rating in ratings):
        purpose = Purpose.SECOND
    else:
        purpose = Purpose.RELIABILITY if state.raters_needed > 1 else PURPOSES.get(state.reason, Purpose.CODING)
    first = _is_first(ledger, state, user)
    rating = _store(ledger, state, code, purpose, user=user, seconds=seconds, first_blind=first)
    if state.audited:
        note_blind_code(ledger, state.id, code)
    settle(ledger, state, ratings=None if ratings else [rating], cause=rating)
    return rating


def add_group_rating(ledger: Ledger, state: State, user: User, code: str, seconds: float | None, page: int) -> Rating:
    """Add one response's part in a decision on many, which `page` names. It is never a first blind code."""
    _check_open(state)
    if not state.groupable:
        raise OmethiError(_("Meanwhile this response has been coded, or taken to be coded singly."))
    code = current_code(ledger.subsample.item, code, ledger.codes)
    rating = _store(ledger, state, code, Purpose.GROUP, user=user, seconds=seconds, first_blind=False)
    settle(ledger, ledger.change(state, state._replace(page=page)), ratings=[rating], cause=rating)
    return rating


def correct_rating(rating: Rating, *, code: str, actor: User | None) -> Rating:
    """Withdraw a rating, and return the one that replaces it."""
    with _locked(rating.response_id) as (ledger, state):
        rating.refresh_from_db()
        if rating.withdrawn_at:
            raise OmethiError(_("This code has been withdrawn or corrected in the meantime."))
        code = current_code(ledger.subsample.item, code)
        if rating.code == code:
            return rating
        _check_open(state)
        blind = rating.first_blind and _still_blind(ledger, state, rating, actor)
        own = Rating.objects.filter(pk=rating.pk)
        own.update(withdrawn_at=timezone.now(), first_blind=rating.first_blind and not blind)
        kept = {"user_id": rating.user_id, "rater_name": rating.rater_name, "seconds": rating.seconds}
        corrected = _store(ledger, state, code, rating.purpose, first_blind=blind, **kept)
        if blind and state.audited and _coded_it_first(rating):
            note_blind_code(ledger, state.id, code, replacing=True)
        settle(ledger, state, cause=corrected, corrected=True)
        summary = f"Corrected {_naming(ledger, state)} from {rating.code} to {code}."
        log(ledger.assessment, actor, "code.corrected", summary)
        return corrected


def adjudicate(response_id: int, *, user: User, code: str) -> Rating:
    """Give a lead's code, which outranks all others and clears a flag."""
    with _locked(response_id) as (ledger, state):
        code = current_code(ledger.subsample.item, code)
        _check_open(state)
        state = ledger.change(state, state._replace(flagged=False))
        rulings = Rating.objects.filter(response_id=response_id, purpose=Purpose.ADJUDICATION, withdrawn_at=None)
        if repeated := rulings.filter(user=user, code=code).first():
            rulings.update(guide_version=version_under(ledger))
            return repeated
        _withdraw(rulings)
        rating = _store(ledger, state, code, Purpose.ADJUDICATION, user=user, first_blind=False)
        if state.audited:
            note_blind_code(ledger, response_id, code)
        settle(ledger, state, cause=rating, corrected=True)
        log(ledger.assessment, user, "code.adjudicated", f"Settled {_naming(ledger, state)} as {code}.")
        return rating


def send_back(responses: QuerySet[Response], *, actor: User | None) -> int:
    """Return coded responses of open batches to the queue, whoever coded them. Returns how many went."""
    ids = set(responses.order_by().values_list("subsample_id", flat=True).distinct())
    return sum(
        _send_back(subsample, responses, actor)
        for subsample in Subsample.objects.filter(pk__in=ids).defer(*Subsample.LARGE).order_by("pk")
    )


def _send_back(subsample: Subsample, responses: QuerySet[Response], actor: User | None) -> int:
    """In short transactions, each of which stands by itself. A response that gets a new code meanwhile keeps it."""
    chosen = Response.objects.filter(pk__in=responses.filter(subsample=subsample).values("pk"))
    found = [s for s in sorted(read_states(subsample, chosen)) if not s.closed and (s.code or s.disputed or s.flagged)]
    sent, entry = 0, None
    for number, turn in enumerate(in_turns(found) if found else ()):
        with ledger_for(subsample.pk) as ledger:
            if not number:
                discard_if_most_go(ledger, found)
            if not (states := [state for step in turn for state in _return_to_queue(ledger, step, actor)]):
                continue
            if any(state.vote is not None for state in states):
                request_training(subsample.row)
            request_verdict(ledger.subsample)
            sent += len(states)
            entry = entry or log(ledger.assessment, actor, "code.returned", "")
            entry.summary = f"Sent back {sent} responses of {ledger.subsample}."
            entry.save(update_fields=["summary"])
    return sent


def _return_to_queue(ledger: Ledger, found: Sequence[State], actor: User | None) -> list[State]:
    seen = {state.id: (state.code, state.source) for state in found}
    states = [s for s in ledger.states_of(list(seen)) if not s.closed and (s.code, s.source) == seen[s.id]]
    ids, sender = [state.id for state in states], {"sent_back_by": actor.pk} if actor else None
    _withdraw(Rating.objects.filter(response_id__in=ids))
    copies = set(Response.objects.filter(pk__in=ids).exclude(copy_of="").values_list("pk", flat=True))
    for state in states:
        cleared = state._replace(flagged=False)
        if not (state.id in copies or state.never_teaches):
            cleared = cleared._replace(excluded=False, still_evidence=False)
        ledger.change(state, with_ratings(cleared, [], ledger.assessment), evidence=sender)
    ledger.flush()
    sent_back.send(Response, responses=ids)
    lost_votes = {state.match_key for state in states if state.vote is not None}
    coded = ledger.subsample.responses.filter(match_key__in=lost_votes, source=Source.FLM)
    for key in set(coded.values_list("match_key", flat=True).distinct()):
        decide_group(ledger, key)
    return states


def set_flagged(response_id: int, flagged: bool) -> None:
    """A flagged response waits for a lead: raters are not given it, and the cascade leaves it alone."""
    with _locked(response_id) as (ledger, state):
        if flagged:
            _check_open(state)
        if state.closed or state.flagged == flagged:
            return
        after = state._replace(flagged=flagged, leased_until=None)
        if state.source in COMPONENTS:
            # The machine coded it after the rater's lease ran out, and a person's doubt outranks that.
            after = with_ratings(after, [], ledger.assessment)
        owed = max(after.raters_needed - after.codings, 0) if after.reason else 0
        ledger.change(state, after._replace(wanted=0 if flagged else owed))


def lease(ledger: Ledger, state: State, *, until: datetime) -> None:
    """Keep other raters and the cascade away from a response."""
    ledger.change(state, state._replace(leased_until=until))


def release(response_id: int) -> None:
    """End a lease without a code. Its group may have become eligible meanwhile."""
    with _locked(response_id) as (ledger, state):
        ledger.change(state, state._replace(leased_until=None))
        decide_group(ledger, state.match_key)
        if state.match_key and state.wanted and state.rank >= UNROUTED_RANK:
            # Routing has passed it by, because it was leased.
            request_routing(ledger.subsample.row)


@contextmanager
def _locked(response_id: int) -> Iterator[tuple[Ledger, State]]:
    response = get_object_or_404(Response.objects.only("subsample"), pk=response_id)
    with ledger_for(response.subsample_id) as ledger:
        yield ledger, ledger.state(response_id)


def _store(ledger: Ledger, state: State, code: str, purpose: str, **fields: object) -> Rating:
    """A new rating, under today's guide."""
    return Rating.objects.create(
        response_id=state.id, code=code, purpose=purpose, guide_version=version_under(ledger), **fields
    )


def _is_first(ledger: Ledger, state: State, user: User) -> bool:
    """Whether the user's code will be a first blind one. After sending back, enough raters may have given theirs."""
    if state.page:
        return False
    if not (state.source or state.reason in (Reason.RETURNED, Reason.RELIABILITY)):
        return True
    firsts = Rating.objects.filter(response_id=state.id, first_blind=True, user__isnull=False)
    raters = list(firsts.values_list("user_id", flat=True))
    return user.pk not in raters and len(raters) < max(state.raters_needed, ledger.assessment.double_code_raters)


def _still_blind(ledger: Ledger, state: State, rating: Rating, actor: User | None) -> bool:
    """Whether a correction comes from a rater who can have seen no other code for the response."""
    if actor is None or actor.pk != rating.user_id or state.source == Source.ADJUDICATION:
        return False
    only_rates = not actor.is_superuser and ledger.assessment.members.filter(user=actor, role=Role.RATER).exists()
    return only_rates or timezone.now() - rating.created_at < SLIP_TIME


def _coded_it_first(rating: Rating) -> bool:
    """Whether the audit holds this rater's code. After sending back, it is still that of whoever came first."""
    given = Rating.objects.filter(response_id=rating.response_id, user__isnull=False).earliest("pk")
    return given.user_id == rating.user_id and given.purpose != Purpose.ADJUDICATION


def _check_open(state: State) -> None:
    if state.closed:
        raise OmethiError(_("This response's batch is closed, so its code can no longer change."))


def _withdraw(ratings: QuerySet[Rating]) -> None:
    ratings.filter(withdrawn_at=None).update(withdrawn_at=timezone.now())


def _naming(ledger: Ledger, state: State) -> str:
    return f"response #{state.id} of {ledger.subsample}"
