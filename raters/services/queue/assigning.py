"""Gives a rater their next assignment."""

from collections.abc import Collection, Iterator
from datetime import timedelta

from django.db.models import QuerySet
from django.http import Http404
from django.utils import timezone
from django.utils.translation import gettext as _

from raters.models import Assignment, Exemplar, Seat
from raters.services.qualification import seeding
from raters.services.qualification.judging import judge_set
from raters.services.qualification.seeding import Course
from raters.services.queue import candidates, leases
from scoring.cascade.records import UNROUTED_RANK
from scoring.errors import OmethiError
from scoring.models import Batch, Member, Subsample
from scoring.services.accounts.access import coded_by
from scoring.services.prepared import prepared

MOST_LEASES = 1000
SEEN_EVERY = timedelta(seconds=30)
LARGE_COLUMNS = ("transformer_part", "reference_part")
"""Of a subsample. A rater never needs them."""
PARTS = tuple(f"subsample__{column}" for column in LARGE_COLUMNS)
Kind, State = Assignment.Kind, Assignment.State


def next_assignment(member: Member, *, holding: Collection[int] = ()) -> Assignment | None:
    """The rater's oldest open lease outside `holding`, else a new one."""
    held = open_leases(member)
    unlisted = next((assignment for assignment in held if assignment.pk not in holding), None)
    if unlisted is None and len(held) >= MOST_LEASES:
        raise OmethiError(_("You hold %(count)d responses. Code some before you take more.") % {"count": len(held)})
    return unlisted or _new_lease(member, stay=False)


def top_up(member: Member, *, size: int) -> list[Assignment]:
    """The rater's next `size` assignments. It looks no further than their subsample while they hold any."""
    held = open_leases(member)[:size]
    while len(held) < size and (assignment := _new_lease(member, stay=bool(held))):
        held.append(assignment)
    return held


def _new_lease(member: Member, *, stay: bool) -> Assignment | None:
    if member.pk is None:
        return None
    seat = next(iter(_seats(member.pk)), None)
    if seat and not seat.subsample.held and coded_by(member, [seat.subsample]):
        course = seeding.course_of(member, seat.subsample.item)
        assignment = _lease(member, seat.subsample, course, unrouted=seat.takes_unrouted)
        if assignment and timezone.now() - seat.seen_at > SEEN_EVERY:
            Seat.objects.filter(pk=seat.pk).update(seen_at=timezone.now())
        if assignment or course.sitting:
            return assignment
    return None if stay else _move_on(member, seat)


def open_leases(member: Member) -> list[Assignment]:
    """The leases that the rater should still code, oldest first and renewed. The others end here."""
    found = _open_assignments(member.user.pk, member.assessment_id)
    subsamples = {assignment.subsample for assignment in found}
    allowed = [subsample for subsample in coded_by(member, subsamples) if not subsample.held] if found else []
    courses = {subsample: seeding.course_of(member, subsample.item) for subsample in allowed}
    held = []
    for assignment in found:
        if assignment.subsample in courses and _still_wanted(assignment, courses[assignment.subsample]):
            leases.renew(assignment)
            held.append(assignment)
        else:
            leases.give_back(assignment)
    return held


def switch(member: Member, *, subsample_id: int) -> None:
    """Move the rater to a subsample of their choice, and give back what they hold of others."""
    subsample = candidates.subsamples_of(member).filter(pk=subsample_id).first()
    if subsample is None:
        raise Http404
    for assignment in open_leases(member):
        if assignment.subsample_id != subsample.pk:
            leases.give_back(assignment)
    _sit(member, subsample, takes_unrouted=True)


@prepared
def _seats(member_id: int) -> QuerySet[Seat]:
    seats = Seat.objects.filter(member=member_id).select_related("subsample__item__qualification_rules")
    return seats.defer(*PARTS)


@prepared
def _open_assignments(user_id: int, assessment_id: int) -> QuerySet[Assignment]:
    mine = Assignment.objects.filter(user=user_id, state=State.OPEN, subsample__item__assessment=assessment_id)
    related = mine.select_related("response__batch", "subsample__item__qualification_rules", "exemplar")
    return related.defer(*PARTS).order_by("leased_at", "pk")


def _still_wanted(assignment: Assignment, course: Course) -> bool:
    if assignment.expires_at <= timezone.now() or course.paused:
        return False
    if assignment.exemplar is None:
        response = assignment.response
        return course.cleared and response.wanted > 0 and response.batch.state == Batch.State.OPEN
    if assignment.exemplar.retired or assignment.exemplar.use != assignment.kind:
        return False
    if assignment.kind == Kind.QUALIFYING:
        return not course.cleared and assignment.attempt == course.qualification.attempt
    return course.cleared or assignment.kind == Kind.PRACTICE


def _lease(member: Member, subsample: Subsample, course: Course, *, unrouted: bool) -> Assignment | None:
    """Practice, then the qualifying set, then live work with checks and anchors among it, then the last anchors."""
    if course.paused:
        return None
    if course.practice or course.qualifying:
        return _lease_exemplar(member, subsample, course, (course.practice or course.qualifying)[0])
    if not course.cleared:
        # A lead may have shortened the set under a rater who was in the middle of it.
        if course.set_finished and judge_set(member.user, subsample.item):
            return _lease(member, subsample, seeding.course_of(member, subsample.item), unrouted=unrouted)
        return None
    while window := candidates.free_responses(member, subsample):
        if window[0].rank >= UNROUTED_RANK and not unrouted:
            return None
        if seeded := course.seeded():
            return _lease_exemplar(member, subsample, course, seeded)
        if assignment := leases.lease_first(member.user, subsample, [(one.id, one.match_key) for one in window]):
            return assignment
    return _lease_exemplar(member, subsample, course, course.anchors[0]) if course.anchors else None


def _lease_exemplar(member: Member, subsample: Subsample, course: Course, exemplar: Exemplar) -> Assignment | None:
    attempt = course.qualification.attempt if exemplar.use == Exemplar.Use.QUALIFYING else 0
    return leases.lease_exemplar(member.user, subsample, exemplar, attempt)


def _move_on(member: Member, seat: Seat | None) -> Assignment | None:
    """Find the rater another subsample. What they skipped comes back when there is nothing else."""
    mine = candidates.subsamples_of(member).filter(held=False)
    with_work = candidates.subsamples_with_work(member, mine, seat.subsample.item_id if seat else None)
    if assignment := _first_lease(member, with_work):
        return assignment
    with_exemplars = seeding.subsamples_with_exemplars(member, mine)
    if assignment := _first_lease(member, [pk for pk in with_exemplars if pk not in with_work]):
        return assignment

    skips = list(candidates.skipped_responses(member.user, mine))
    for subsample, course in _courses(member, [skip.subsample_id for skip in skips] + with_exemplars):
        if not course.cleared:
            continue
        own = [(skip.response_id, skip.match_key) for skip in skips if skip.subsample_id == subsample.pk]
        assignment = leases.lease_first(member.user, subsample, own) if own else None
        if assignment is None and course.skipped_anchors:
            assignment = _lease_exemplar(member, subsample, course, course.skipped_anchors[0])
        if assignment:
            _sit(member, subsample, takes_unrouted=False)
            return assignment
    return None


def _first_lease(member: Member, subsample_ids: list[int]) -> Assignment | None:
    for subsample, course in _courses(member, subsample_ids):
        if assignment := _lease(member, subsample, course, unrouted=True):
            _sit(member, subsample, takes_unrouted=assignment.response.rank >= UNROUTED_RANK)
            return assignment
    return None


def _courses(member: Member, subsample_ids: list[int]) -> Iterator[tuple[Subsample, Course]]:
    for pk in dict.fromkeys(subsample_ids):
        for subsample in _subsample(pk):
            yield subsample, seeding.course_of(member, subsample.item)


@prepared
def _subsample(pk: int) -> QuerySet[Subsample]:
    return Subsample.objects.filter(pk=pk).select_related("item__qualification_rules").defer(*LARGE_COLUMNS)


def _sit(member: Member, subsample: Subsample, *, takes_unrouted: bool) -> None:
    place = {"subsample": subsample, "takes_unrouted": takes_unrouted, "seen_at": timezone.now()}
    seat = Seat(member=member, **place)
    Seat.objects.bulk_create([seat], update_conflicts=True, unique_fields=["member"], update_fields=list(place))
