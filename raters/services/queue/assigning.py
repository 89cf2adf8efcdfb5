"""Gives a rater their next assignment."""

from collections.abc import Collection, Iterable
from datetime import datetime, timedelta
from functools import cached_property

from django.http import Http404
from django.utils import timezone
from django.utils.translation import gettext as _

from raters.models import Assignment, Exemplar, Seat
from raters.services.qualification import seeding
from raters.services.qualification.judging import judge_set
from raters.services.qualification.seeding import Course
from raters.services.queue import candidates, leases, pages
from scoring.cascade.records import UNROUTED_RANK
from scoring.errors import OmethiError
from scoring.models import Batch, Member, Subsample
from scoring.services.accounts.access import coded_by, item_ids_of
from scoring.services.bulk import in_utc, select_objects
from scoring.services.coding.ledger import RESPONSES, Ledger, ledger_for

MOST_LEASES = 1000
SEEN_EVERY = timedelta(seconds=30)
Kind, State = Assignment.Kind, Assignment.State


def next_assignment(member: Member, *, holding: Collection[int] = ()) -> Assignment | None:
    """The rater's oldest open lease outside `holding`, else a new one."""
    queue = RaterQueue(member)
    held = queue.open_leases()
    unlisted = next((assignment for assignment in held if assignment.pk not in holding), None)
    if unlisted is None and len(held) >= MOST_LEASES:
        raise OmethiError(_("You hold %(count)d responses. Code some before you take more.") % {"count": len(held)})
    return unlisted or queue.new_lease(stay=False)


def top_up(member: Member, *, size: int, within: Ledger | None = None) -> list[Assignment]:
    """The rater's next `size` assignments. It looks no further than their subsample while they hold any.

    `within` a ledger it locks no other subsample, which could deadlock, and gives none if that would be needed.
    It takes nothing new where the rater codes by groups, since `grouping.dealing` decides there what comes singly.
    """
    queue = RaterQueue(member, within, leaves_pages=True)
    if within and not queue.works_only_in(within.subsample):
        return []
    held = queue.open_leases()
    if any(assignment.page for assignment in held):
        return [assignment for assignment in held if not assignment.page][:size]
    held = held[:size]
    while len(held) < size and (assignment := queue.new_lease(stay=bool(held or within))):
        held.append(assignment)
    return held


def switch(member: Member, *, subsample_id: int) -> None:
    """Move the rater to a subsample of their choice, and give back what they hold of others."""
    if not candidates.subsamples_of(member).filter(pk=subsample_id).exists():
        raise Http404
    queue = RaterQueue(member)
    for assignment in queue.open_leases():
        if assignment.subsample_id != subsample_id:
            leases.give_back(assignment)
    queue.sit(subsample_id, takes_unrouted=True)


class RaterQueue:
    """One rater's place in the queue for the length of a request, in which it reads each fact once."""

    def __init__(self, member: Member, ledger: Ledger | None = None, *, leaves_pages: bool = False) -> None:
        self.member = member
        self._leaves_pages, self._pages_due = leaves_pages, False
        self._subsamples = {ledger.subsample.pk: ledger.subsample} if ledger else {}
        self._courses: dict[int, Course] = {}
        sql = """, EXISTS (SELECT 1 FROM scoring_member_items WHERE member_id = s.member_id)
            FROM raters_seat s WHERE s.member_id = %(member)s"""
        seat, has_items = next(iter(select_objects({"s": Seat}, sql, member=member.pk)), (None, True))
        self._seat: Seat | None = seat
        self._items = item_ids_of(member) if has_items else set()

    def works_only_in(self, subsample: Subsample) -> bool:
        held = {assignment.subsample_id for assignment, _until in self._open}
        return self._seat is not None and held | {self._seat.subsample_id} == {subsample.pk}

    def open_leases(self) -> list[Assignment]:
        """The leases that the rater should still code, oldest first and renewed. The others end here."""
        held, now = [], timezone.now()
        for assignment, until in self._open:
            assignment.subsample = self._subsample(assignment.subsample_id)
            expired = assignment.kind == Kind.LIVE and (until is None or until <= now)
            if expired or not self._still_wanted(assignment):
                leases.give_back(assignment)
                self._courses.clear()
                continue
            if assignment.kind == Kind.LIVE and until and until - now < leases.LEASE / 2:
                leases.renew(assignment)
            held.append(assignment)
        return held

    def new_lease(self, *, stay: bool) -> Assignment | None:
        if self.member.pk is None:
            return None
        if seat := self._seat:
            assignment = self._lease(seat.subsample_id, unrouted=seat.takes_unrouted)
            if assignment and timezone.now() - seat.seen_at > SEEN_EVERY:
                self.sit(seat.subsample_id, takes_unrouted=seat.takes_unrouted)
            if assignment or (self._may_code(seat.subsample_id) and self._course(seat.subsample_id).sitting):
                return assignment
        return None if stay or self._pages_due else self._move_on()

    def sit(self, subsample_id: int, *, takes_unrouted: bool) -> None:
        place = {"subsample_id": subsample_id, "takes_unrouted": takes_unrouted, "seen_at": timezone.now()}
        self._seat = Seat(member=self.member, **place)
        Seat.objects.bulk_create(
            [self._seat], update_conflicts=True, unique_fields=["member"], update_fields=list(place)
        )

    @cached_property
    def _open(self) -> list[tuple[Assignment, datetime | None]]:
        """Each with the end of its response's lease, or None if nobody is to code that any more."""
        sql = f""", r.leased_until, r.wanted, b.state, r.id, r.subsample_id, r.text, r.context
            FROM {RESPONSES} JOIN raters_assignment a ON a.response_id = r.id
            WHERE a.user_id = %(user)s AND a.state = 'open' AND b.assessment_id = %(assessment)s
            AND b.state != 'loading'
            ORDER BY a.leased_at, a.id"""
        own, found = {"user": self.member.user.pk, "assessment": self.member.assessment_id}, []
        for assignment, until, wanted, batch_state, *response in select_objects({"a": Assignment}, sql, **own):
            assignment.response = leases.response_of(*response)
            found.append((assignment, in_utc(until) if wanted and batch_state == Batch.State.OPEN else None))
        return found

    def _subsample(self, pk: int) -> Subsample:
        if pk not in self._subsamples:
            self._subsamples[pk] = Subsample.objects.select_related("item").defer(*Subsample.LARGE).get(pk=pk)
        return self._subsamples[pk]

    def _may_code(self, subsample_id: int) -> bool:
        subsample = self._subsample(subsample_id)
        return not subsample.held and bool(coded_by(self.member, [subsample], self._items))

    def _course(self, subsample_id: int) -> Course:
        if subsample_id not in self._courses:
            self._courses[subsample_id] = seeding.course_of(self.member, self._subsample(subsample_id).item)
        return self._courses[subsample_id]

    def _still_wanted(self, assignment: Assignment) -> bool:
        if not self._may_code(assignment.subsample_id) or (course := self._course(assignment.subsample_id)).paused:
            return False
        if assignment.exemplar is None:
            return course.cleared
        if assignment.exemplar.retired or assignment.exemplar.use != assignment.kind:
            return False
        if assignment.kind == Kind.QUALIFYING:
            return not course.cleared and assignment.attempt == course.qualification.attempt
        return course.cleared or assignment.kind == Kind.PRACTICE

    def _lease(self, subsample_id: int, *, unrouted: bool, sit: bool = False) -> Assignment | None:
        """Practice, the qualifying set, a pilot round, live work with checks and anchors among it, the last anchors."""
        with ledger_for(subsample_id) as ledger:
            self._subsamples[subsample_id] = ledger.subsample
            if not self._may_code(subsample_id) or (course := self._course(subsample_id)).paused:
                return None
            candidate, exemplars = None, course.practice or course.qualifying
            if not exemplars and course.cleared:
                exemplars = course.pilot
            if not exemplars and not course.cleared:
                # A lead may have shortened the set under a rater who was in the middle of it.
                if not (course.set_finished and judge_set(self.member.user, ledger.subsample.item)):
                    return None
                self._courses.clear()
                return self._lease(subsample_id, unrouted=unrouted, sit=sit)
            if not exemplars:
                candidate = candidates.next_response(self.member, ledger.subsample)
                if candidate and candidate.state.rank >= UNROUTED_RANK and not unrouted:
                    return None
                if candidate and self._leaves_pages and pages.offers_pages(self.member, ledger.subsample):
                    self._pages_due = True
                    self.sit(subsample_id, takes_unrouted=False)
                    return None
                exemplars = list(filter(None, [course.seeded()])) if candidate else course.anchors
            return self._take(ledger, exemplars, candidate, sit=sit)

    def _take(
        self, ledger: Ledger, exemplars: list[Exemplar], candidate: candidates.Candidate | None, *, sit: bool
    ) -> Assignment | None:
        """The first of the exemplars, or else the response."""
        subsample, user, assignment = ledger.subsample, self.member.user, None
        if exemplars:
            is_qualifying = exemplars[0].use == Exemplar.Use.QUALIFYING
            attempt = self._course(subsample.pk).qualification.attempt if is_qualifying else 0
            assignment = leases.lease_exemplar(user, subsample, exemplars[0], attempt)
            self._courses.clear()
        elif candidate:
            assignment = leases.lease_response(ledger, user, candidate)
        if assignment and sit:
            self.sit(subsample.pk, takes_unrouted=candidate is not None and candidate.state.rank >= UNROUTED_RANK)
        return assignment

    def _move_on(self) -> Assignment | None:
        """Seat the rater where there is work. What they skipped comes back when there is nothing else."""
        member, mine = self.member, candidates.subsamples_of(self.member).filter(held=False)
        item_id = self._subsample(self._seat.subsample_id).item_id if self._seat else None
        with_work = candidates.subsamples_with_work(member, mine, item_id)
        if (assignment := self._first_lease(with_work)) or self._pages_due:
            return assignment
        with_exemplars = seeding.subsamples_with_exemplars(member, mine)
        if assignment := self._first_lease(pk for pk in with_exemplars if pk not in with_work):
            return assignment
        for pk in dict.fromkeys(candidates.subsamples_with_skips(member, mine) + with_exemplars):
            if (course := self._course(pk)).cleared:
                with ledger_for(pk) as ledger:
                    skip = candidates.oldest_skip(member, ledger.subsample)
                    if assignment := self._take(ledger, [] if skip else course.skipped_anchors, skip, sit=True):
                        return assignment
        return None

    def _first_lease(self, subsample_ids: Iterable[int]) -> Assignment | None:
        leased = (self._lease(pk, unrouted=True, sit=True) for pk in subsample_ids if not self._pages_due)
        return next(filter(None, leased), None)
