"""What one rater has still to meet of one item's exemplars, and whether they may do live work on it."""

import random
from dataclasses import dataclass

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from raters.models import Assignment, Exemplar, Qualification, QualificationRules
from raters.models.assignments import SKIP
from raters.services.qualification.judging import qualification_of, rules_of
from scoring.cascade.languages import speaks
from scoring.cascade.records import HUMAN_SOURCES
from scoring.models import Batch, Code, Item, Member, Subsample
from scoring.services.bulk import select_rows

ANCHOR_SHARE = 0.1
"""Anchors are spread through live work, so that they can show drift. Those left over come at the item's end."""
Use, State = Exemplar.Use, Assignment.State
PILOT_OVER = Q(use=Use.PILOT) & (Q(response__source__in=HUMAN_SOURCES) | ~Q(response__batch__state=Batch.State.OPEN))


@dataclass(frozen=True)
class Course:
    """Each list holds exemplars that the rater neither holds nor has answered, in the order to serve them."""

    rules: QualificationRules
    qualification: Qualification
    practice: list[Exemplar]
    qualifying: list[Exemplar]
    pilot: list[Exemplar]
    checks: list[Exemplar]
    anchors: list[Exemplar]
    skipped_anchors: list[Exemplar]
    # They hold responses of a qualifying set, whose result decides what comes next.
    sitting: bool
    set_finished: bool

    @property
    def paused(self) -> bool:
        return self.qualification.paused_at is not None

    @property
    def cleared(self) -> bool:
        """Whether the rater may do live work."""
        return not self.paused and (not self.rules.required or self.qualification.state == Qualification.State.PASSED)

    def seeded(self) -> Exemplar | None:
        """By chance, a check or an anchor to serve in place of a live response."""
        if self.checks and random.random() < self.rules.check_share:
            return random.choice(self.checks)
        if self.anchors and random.random() < ANCHOR_SHARE:
            return random.choice(self.anchors)
        return None


def course_of(member: Member, item: Item) -> Course:
    # Most items have none of the three, and this one query takes a fraction of their time.
    [(has_rules, has_qualification, has_exemplars)] = select_rows(
        """SELECT EXISTS (SELECT 1 FROM raters_qualificationrules WHERE item_id = %(item)s),
        EXISTS (SELECT 1 FROM raters_qualification WHERE item_id = %(item)s AND user_id = %(user)s),
        EXISTS (SELECT 1 FROM raters_exemplar WHERE item_id = %(item)s)""",
        item=item.pk,
        user=member.user_id,
    )
    rules = rules_of(item) if has_rules else QualificationRules(item_id=item.pk)
    qualification = (
        qualification_of(member.user, item) if has_qualification else Qualification(user=member.user, item=item)
    )
    exemplars = _exemplars_for(member, item) if has_exemplars else []
    met = list(Assignment.objects.filter(user=member.user, exemplar__item=item)) if exemplars else []
    now = timezone.now()
    held = [one for one in met if one.state == State.OPEN]
    taken = held + [one for one in met if one.state in (State.CODED, State.FLAGGED)]
    seen = {one.exemplar_id for one in taken}
    skipped = {one.exemplar_id for one in met if one.skipped_at and one.skipped_at > now - SKIP}

    def left(use: Exemplar.Use) -> list[Exemplar]:
        unseen = (exemplar for exemplar in exemplars if exemplar.use == use and exemplar.pk not in seen)
        return sorted(unseen, key=lambda exemplar: exemplar.pk in skipped)

    qualifying: list[Exemplar] = []
    in_set: set[int | None] = set()
    if rules.required and qualification.state == Qualification.State.PENDING:
        in_set = {
            one.exemplar_id for one in taken if one.kind == Use.QUALIFYING and one.attempt == qualification.attempt
        }
        rest = [exemplar for exemplar in exemplars if exemplar.use == Use.QUALIFYING and exemplar.pk not in in_set]
        # A second set repeats responses of the first only when there are no others.
        rest.sort(key=lambda exemplar: (exemplar.pk in seen, exemplar.pk in skipped))
        # A set that could not be finished does not begin.
        if len(in_set) + len(rest) >= rules.set_size:
            qualifying = rest[: max(rules.set_size - len(in_set), 0)]
    anchors = left(Use.ANCHOR)
    sitting = any(one.kind == Use.QUALIFYING for one in held)
    return Course(
        rules=rules,
        qualification=qualification,
        practice=left(Use.PRACTICE),
        qualifying=qualifying,
        pilot=left(Use.PILOT),
        checks=[exemplar for exemplar in left(Use.CHECK) if exemplar.pk not in skipped],
        anchors=[exemplar for exemplar in anchors if exemplar.pk not in skipped],
        skipped_anchors=[exemplar for exemplar in anchors if exemplar.pk in skipped],
        sitting=sitting,
        set_finished=len(in_set) >= rules.set_size and not sitting,
    )


def subsamples_with_exemplars(member: Member, subsamples: QuerySet[Subsample]) -> list[int]:
    """Ids of those that may hold practice, a set, a pilot round or anchors for the rater, even without live work."""
    answered = Assignment.objects.filter(
        exemplar=OuterRef("pk"), user=member.user, state__in=(State.CODED, State.FLAGGED)
    )
    decided = Qualification.objects.filter(user=member.user).exclude(state=Qualification.State.PENDING)
    due = Q(~Exists(answered), use__in=(Use.PRACTICE, Use.PILOT, Use.ANCHOR)) | (
        Q(use=Use.QUALIFYING, item__qualification_rules__required=True) & ~Q(item__in=decided.values("item"))
    )
    reachable = Q(all_languages=True) | Q(response__subsample__in=subsamples)
    items = _served_to(member).filter(due, reachable, item__assessment=member.assessment_id).values("item")
    return list(subsamples.filter(item__in=items).order_by("-priority", "item_id").values_list("pk", flat=True))


def _exemplars_for(member: Member, item: Item) -> list[Exemplar]:
    """An anchor without a code that this rater could still code live is left to the queue."""
    exemplars = _served_to(member).filter(item=item)
    languages = set(exemplars.values_list("response__subsample__language", flat=True))
    own = Q(response__subsample__language__in=[tag for tag in languages if speaks(member.languages, tag)])
    return list(
        exemplars.filter((own & ~Q(use=Use.ANCHOR, code="", response__wanted__gt=0)) | (~own & Q(all_languages=True)))
    )


def _served_to(member: Member) -> QuerySet[Exemplar]:
    """A rater's own earlier code would make a check or an anchor no test, and a merged code has no right answer."""
    # A rater who flagged it may have been told the ruling.
    met_live = Q(rating__isnull=False) | Q(kind=Assignment.Kind.LIVE, state=State.FLAGGED) & ~Q(response__code="")
    rated = Assignment.objects.filter(met_live, response=OuterRef("response_id"), user=member.user)
    known = Code.objects.filter(item=OuterRef("item_id"), value=OuterRef("code"), retired=False)
    return Exemplar.objects.filter(
        Q(code="") | Exists(known), Q(use__in=(Use.PRACTICE, Use.QUALIFYING)) | ~Exists(rated), retired=False
    ).exclude(PILOT_OVER | Q(response__batch__state=Batch.State.LOADING))
