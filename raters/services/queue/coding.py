"""Takes a rater's answer to an assignment: a code, a correction, a skip or a flag."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from django.db.models import F
from django.http import Http404
from django.utils import timezone
from django.utils.translation import gettext as _

from raters.models import Assignment, Flag
from raters.services.qualification import judging as qualification
from raters.services.qualification.judging import SetResult
from raters.services.qualification.seeding import course_of
from raters.services.queue import leases
from raters.services.review.flags import close_flag
from scoring.cascade.records import Source
from scoring.errors import OmethiError
from scoring.models import Member, Rating, Role, User
from scoring.services.accounts.access import membership
from scoring.services.bulk import save_fields, select_objects, select_rows
from scoring.services.coding import ratings
from scoring.services.coding.guides import guide_of
from scoring.services.coding.ledger import RESPONSES, STATE_COLUMNS, Ledger, ledger_for, state_from
from scoring.services.coding.ledger import State as ResponseState

Kind, State = Assignment.Kind, Assignment.State
ANSWER = (
    "state",
    "code",
    "earlier_codes",
    "revision",
    "coded_at",
    "seconds",
    "guide_version",
    "rating",
    "correct",
    "page",
)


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


class Turn(NamedTuple):
    """A rater's assignment under its subsample's lock."""

    assignment: Assignment
    member: Member
    ledger: Ledger
    response: ResponseState
    """As it was when the lock was taken."""


def give_code(
    assignment_id: int,
    *,
    user: User,
    code: str,
    revision: int | None = None,
    seconds: float | None = None,
    guide_version: str | None = None,
) -> Receipt:
    """Record or correct a code, also on a lease that has ended. A repeated or overtaken request changes nothing."""
    with answering(assignment_id, user) as turn:
        leased_with = None if turn.assignment.code else turn.assignment.guide_version
        return take_code(
            turn, code=code, revision=revision, seconds=seconds, guide_version=guide_version or leased_with
        )


def take_code(
    turn: Turn,
    *,
    code: str,
    revision: int | None,
    seconds: float | None,
    guide_version: str | None = None,
    page: int | None = None,
) -> Receipt:
    """`page` says that the code was given to a page, whatever has become of that lease since."""
    assignment = turn.assignment
    guide, feedback = guide_of(assignment.subsample, turn.ledger.codes), None
    if _is_new(assignment, code, revision):
        known = [entry.code for entry in guide.codes]
        if code not in known:
            raise OmethiError(
                _("Code '%(code)s' is not one of item %(item)s's codes (%(codes)s).")
                % {"code": code, "item": assignment.subsample.item.key, "codes": ", ".join(known)}
            )
        # The rater may have had an older guide, as after coding offline.
        older = map(str, range(1, int(guide.version)))
        assignment.guide_version = guide_version if guide_version and guide_version in older else guide.version
        assignment.revision = revision or assignment.revision + 1
        if not (assignment.code or assignment.exemplar):
            assignment.page = page
        _record(turn, code, seconds)
        _judge(assignment, turn.member)
    if assignment.kind == Kind.PRACTICE and assignment.exemplar:
        feedback = Feedback(bool(assignment.correct), assignment.exemplar.code, assignment.exemplar.explanation)
    # Also for a repeated request, whose first reply may have been lost.
    result = qualification.result_after(assignment) if assignment.kind == Kind.QUALIFYING else None
    return Receipt(assignment.pk, assignment.code, assignment.revision, guide.version, feedback, result)


def skip(assignment_id: int, *, user: User) -> None:
    """Put the response back: others may get it at once, and this rater later."""
    with answering(assignment_id, user) as (assignment, *_rest):
        leases.give_back(assignment, State.SKIPPED)


def flag(assignment_id: int, *, user: User, comment: str) -> None:
    """Ask a lead about a response. It leaves the queue until they answer."""
    with answering(assignment_id, user) as (assignment, _member, _ledger, response):
        if assignment.kind in (Kind.PRACTICE, Kind.QUALIFYING):
            raise OmethiError(_("Practice and qualifying responses cannot be flagged. Give the code that fits best."))
        # The same comment again is a replay, and must not reopen what a lead has answered.
        if Flag.objects.filter(assignment=assignment, comment=comment).exists():
            return
        if assignment.kind == Kind.LIVE and not response.flagged:
            # Those that a ruling or a sending back ended would open again. A later time would make their reply new.
            ended = Flag.objects.filter(assignment__response=response.id, assignment__kind=Kind.LIVE, resolved_at=None)
            ended.update(resolved_at=F("created_at"))
        anew = {"comment": comment, "created_at": timezone.now(), "resolved_at": None, "resolved_by": None}
        Flag.objects.update_or_create(assignment=assignment, defaults=anew)
        Assignment.objects.filter(pk=assignment.pk).update(reply="")
        if not assignment.code:
            Assignment.objects.filter(pk=assignment.pk).update(state=State.FLAGGED)
        if assignment.kind == Kind.LIVE:
            ratings.set_flagged(assignment.response_id, True)


@contextmanager
def answering(assignment_id: int, user: User, member: Member | None = None) -> Iterator[Turn]:
    """Lock one of the user's assignments. A caller that has their membership spares reading it again."""
    sql = """SELECT s.id, m.key FROM raters_assignment a JOIN scoring_subsample s ON s.id = a.subsample_id
        JOIN scoring_item i ON i.id = s.item_id JOIN scoring_assessment m ON m.id = i.assessment_id
        WHERE a.id = %(id)s AND a.user_id = %(user)s"""
    if not (places := select_rows(sql, id=assignment_id, user=user.pk) if 0 < assignment_id < 2**63 else []):
        raise Http404
    [(subsample_id, key)] = places
    member = member if member and member.assessment.key == key else membership(user, key, Role.RATER)
    with ledger_for(subsample_id) as ledger:
        sql = f""", {STATE_COLUMNS} FROM {RESPONSES} JOIN raters_assignment a ON a.response_id = r.id
            WHERE a.id = %(id)s AND b.state != 'loading'"""
        if not (rows := select_objects({"a": Assignment}, sql, id=assignment_id)):
            raise Http404
        [(assignment, *state)] = rows
        assignment.subsample = ledger.subsample
        yield Turn(assignment, member, ledger, state_from(state))


def _is_new(assignment: Assignment, code: str, revision: int | None) -> bool:
    """Without a revision, a code that the assignment has had before is taken for a replay."""
    if not assignment.code:
        return True
    if revision is None:
        return code != assignment.code and code not in assignment.earlier_codes
    return revision > assignment.revision


def _record(turn: Turn, code: str, seconds: float | None) -> None:
    assignment, member = turn.assignment, turn.member
    now, was_flagged = timezone.now(), assignment.state == State.FLAGGED
    if not assignment.code:
        in_time = now <= assignment.leased_at + leases.LEASE
        assignment.seconds = (now - assignment.leased_at).total_seconds() if seconds is None and in_time else seconds
        assignment.coded_at = now
    if code != assignment.code:
        if was_flagged:
            # The rater can read the ruling under Replies, so this code would not be blind.
            if assignment.kind in (Kind.LIVE, Kind.PILOT) and turn.response.source == Source.ADJUDICATION:
                raise _settled()
            close_flag(assignment.flag, actor=member.user)
        if assignment.exemplar:
            _refuse_if_final(turn)
            assignment.correct = code == assignment.exemplar.code if assignment.exemplar.code else None
        else:
            assignment.rating = _rate(turn, code)
        if assignment.code and assignment.code not in assignment.earlier_codes:
            assignment.earlier_codes.append(assignment.code)
    # The same code under a newer guide confirms the rating.
    version = int(assignment.guide_version)
    if assignment.rating and assignment.rating.guide_version != version and not turn.response.closed:
        Rating.objects.filter(pk=assignment.rating.pk, withdrawn_at=None).update(guide_version=version)
    assignment.code, assignment.state = code, State.CODED
    save_fields(assignment, ANSWER)


def _rate(turn: Turn, code: str) -> Rating:
    assignment, user, ledger = turn.assignment, turn.member.user, turn.ledger
    if assignment.rating:
        if assignment.rating.withdrawn_at or turn.response.source == Source.ADJUDICATION:
            raise _settled()
        return ratings.correct_rating(assignment.rating, code=code, actor=user)
    # Coding closes the rater's own flag, which changes the state.
    state = ledger.state(assignment.response_id) if assignment.state == State.FLAGGED else turn.response
    if assignment.state == State.OPEN:
        state = ledger.change(state, state._replace(leased_until=None))
    if assignment.page:
        return ratings.add_group_rating(ledger, state, user, code, assignment.seconds, assignment.page)
    rating = ratings.add_rating(ledger, state, user, code, assignment.seconds)
    # Practice told them the right code, so their second coding is no independent one.
    if state.codings and user.assignments.filter(response=state.id, kind=Kind.PRACTICE, state=State.CODED).exists():
        Rating.objects.filter(pk=rating.pk).update(first_blind=False)
    return rating


def _settled() -> OmethiError:
    return OmethiError(_("A lead has settled this response or withdrawn your code, so it can no longer be corrected."))


def _refuse_if_final(turn: Turn) -> None:
    """An answer stands once the rater has been told how they did."""
    assignment, member = turn.assignment, turn.member
    if not assignment.code:
        return
    own = qualification.qualification_of(member.user, assignment.subsample.item)
    judged = own.state != own.State.PENDING or own.attempt != assignment.attempt
    settled = assignment.kind == Kind.PILOT and turn.response.source == Source.ADJUDICATION
    if settled or assignment.kind == Kind.PRACTICE or (assignment.kind == Kind.QUALIFYING and judged):
        raise OmethiError(_("This answer has been marked, so it can no longer be changed."))


def _judge(assignment: Assignment, member: Member) -> None:
    item = assignment.subsample.item
    if assignment.kind == Kind.CHECK and not assignment.correct:
        qualification.judge_checks(member.user, item)
    elif assignment.kind == Kind.CHECK and _mends_a_slip(assignment):
        qualification.reconsider_pause(member.user, item)
    elif assignment.kind == Kind.QUALIFYING and course_of(member, item).set_finished:
        qualification.judge_set(member.user, item)


def _mends_a_slip(assignment: Assignment) -> bool:
    """A pause gives a check away, so only one quick correction may undo it."""
    quick = assignment.coded_at is not None and timezone.now() - assignment.coded_at < ratings.SLIP_TIME
    return quick and len(assignment.earlier_codes) == 1
