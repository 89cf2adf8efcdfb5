"""Takes a rater's answer to an assignment: a code, a correction, a skip or a flag."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from raters.models import Assignment, Flag
from raters.services.qualification import judging as qualification
from raters.services.qualification.judging import SetResult
from raters.services.qualification.seeding import course_of
from raters.services.queue import leases
from raters.services.queue.guides import guide_of
from raters.services.review.flags import close_flag
from scoring.errors import OmethiError
from scoring.models import Member, Rating, Response, Role, User
from scoring.services.accounts.access import membership
from scoring.services.coding import ratings
from scoring.services.coding.ledger import ledger_for
from scoring.services.prepared import only, prepared

Kind, State = Assignment.Kind, Assignment.State


@dataclass(frozen=True)
class Feedback:
    correct: bool
    code: str
    explanation: str


@dataclass(frozen=True)
class Receipt:
    """The assignment's code as it now stands. Nothing in it tells a check or an anchor from live work."""

    id: int
    code: str
    revision: int
    guide_version: str
    feedback: Feedback | None
    result: SetResult | None


def give_code(
    assignment_id: int, *, user: User, code: str, revision: int | None = None, seconds: float | None = None
) -> Receipt:
    """Record or correct a code, also on a lease that has ended. A repeated or overtaken request changes nothing."""
    with _locked(assignment_id, user) as (assignment, member):
        guide = guide_of(assignment.subsample)
        result = None
        if _is_new(assignment, code, revision):
            known = [entry.code for entry in guide.codes]
            if code not in known:
                raise OmethiError(
                    _("Code '%(code)s' is not one of item %(item)s's codes (%(codes)s).")
                    % {"code": code, "item": assignment.subsample.item.key, "codes": ", ".join(known)}
                )
            assignment.guide_version = guide.version
            assignment.revision = revision or assignment.revision + 1
            _record(assignment, member, code, seconds)
            result = _judge(assignment, member)
        feedback = None
        if assignment.kind == Kind.PRACTICE and assignment.exemplar:
            feedback = Feedback(bool(assignment.correct), assignment.exemplar.code, assignment.exemplar.explanation)
        return Receipt(assignment.pk, assignment.code, assignment.revision, guide.version, feedback, result)


def skip(assignment_id: int, *, user: User) -> None:
    """Put the response back: others may get it at once, and this rater later."""
    with _locked(assignment_id, user) as (assignment, _member):
        leases.give_back(assignment, State.SKIPPED)


def flag(assignment_id: int, *, user: User, comment: str) -> None:
    """Ask a lead about a response. It leaves the queue until they answer."""
    with _locked(assignment_id, user) as (assignment, _member):
        if assignment.kind in (Kind.PRACTICE, Kind.QUALIFYING):
            raise OmethiError(_("Practice and qualifying responses cannot be flagged. Give the code that fits best."))
        # The same comment again is a replay, and must not reopen what a lead has answered.
        if Flag.objects.filter(assignment=assignment, comment=comment).exists():
            return
        anew = {"comment": comment, "resolved_at": None, "resolved_by": None}
        Flag.objects.update_or_create(assignment=assignment, defaults=anew)
        if not assignment.code:
            Assignment.objects.filter(pk=assignment.pk).update(state=State.FLAGGED)
        if assignment.kind == Kind.LIVE:
            ratings.set_flagged(assignment.response_id, True)


@contextmanager
def _locked(assignment_id: int, user: User) -> Iterator[tuple[Assignment, Member]]:
    subsample_id, key = only(_place_of(assignment_id, user.pk) if 0 < assignment_id < 2**63 else [])
    member = membership(user, key, Role.RATER)
    with ledger_for(subsample_id) as ledger:
        assignment = only(_with_exemplar(assignment_id))
        assignment.subsample = ledger.subsample
        yield assignment, member


@prepared
def _place_of(assignment_id: int, user_id: int) -> QuerySet[Assignment, tuple[int, str]]:
    mine = Assignment.objects.filter(pk=assignment_id, user=user_id)
    return mine.values_list("subsample_id", "subsample__item__assessment__key")


@prepared
def _with_exemplar(assignment_id: int) -> QuerySet[Assignment]:
    return Assignment.objects.filter(pk=assignment_id).select_related("exemplar")


def _is_new(assignment: Assignment, code: str, revision: int | None) -> bool:
    """Without a revision, a code that the assignment has had before is taken for a replay."""
    if not assignment.code:
        return True
    if revision is None:
        return code != assignment.code and code not in assignment.earlier_codes
    return revision > assignment.revision


def _record(assignment: Assignment, member: Member, code: str, seconds: float | None) -> None:
    now, was_flagged = timezone.now(), assignment.state == State.FLAGGED
    if not assignment.code:
        in_time = now <= assignment.leased_at + leases.LEASE
        assignment.seconds = (now - assignment.leased_at).total_seconds() if seconds is None and in_time else seconds
        assignment.coded_at = now
    if code != assignment.code:
        if was_flagged:
            close_flag(assignment.flag, actor=member.user)
        if assignment.exemplar:
            _refuse_if_final(assignment, member)
            assignment.correct = code == assignment.exemplar.code if assignment.exemplar.code else None
        else:
            assignment.rating = _rate(assignment, member.user, code)
        if assignment.code and assignment.code not in assignment.earlier_codes:
            assignment.earlier_codes.append(assignment.code)
    assignment.code, assignment.state = code, State.CODED
    assignment.save()


def _rate(assignment: Assignment, user: User, code: str) -> Rating:
    if assignment.rating:
        if assignment.rating.withdrawn_at:
            raise OmethiError(_("A lead has changed or withdrawn this code, so it can no longer be corrected here."))
        return ratings.correct_rating(assignment.rating, code=code, actor=user)
    rating = ratings.record_rating(assignment.response_id, user=user, code=code, seconds=assignment.seconds)
    if assignment.state != State.OPEN:
        _keep_others_lease(assignment.response_id)
    return rating


def _keep_others_lease(response_id: int) -> None:
    """A rating ends the response's lease, but after a late code that lease is somebody else's."""
    other = Assignment.objects.filter(response_id=response_id, kind=Kind.LIVE, state=State.OPEN).first()
    if other and Response.objects.filter(pk=response_id, wanted__gt=0).exists():
        ratings.lease(response_id, until=other.expires_at)


def _refuse_if_final(assignment: Assignment, member: Member) -> None:
    """An answer stands once the rater has been told how they did."""
    if not assignment.code:
        return
    standing = qualification.qualification_of(member.user, assignment.subsample.item)
    judged = standing.state != standing.State.PENDING or standing.attempt != assignment.attempt
    if assignment.kind == Kind.PRACTICE or (assignment.kind == Kind.QUALIFYING and judged):
        raise OmethiError(_("This answer has been marked, so it can no longer be changed."))


def _judge(assignment: Assignment, member: Member) -> SetResult | None:
    item = assignment.subsample.item
    if assignment.kind == Kind.CHECK and not assignment.correct:
        qualification.judge_checks(member.user, item)
    if assignment.kind == Kind.QUALIFYING and course_of(member, item).set_finished:
        return qualification.judge_set(member.user, item)
    return None
