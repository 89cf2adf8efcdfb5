"""Each item's exemplars, and how its raters did on them."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from django.db.models import Count, Q, QuerySet

from raters.models import Assignment, Exemplar, Qualification, QualificationRules
from raters.services.qualification.judging import rules_of
from scoring.cascade.languages import speaks
from scoring.models import Assessment, Item, Subsample
from scoring.services.accounts.access import coded_by

Use = Exemplar.Use


@dataclass(frozen=True)
class ItemRow:
    item: Item
    rules: QualificationRules
    uses: dict[str, int]
    qualified: int
    failed: int
    paused: int


@dataclass(frozen=True)
class RaterOnItem:
    """One rater on one item. Each score is the number right and the number answered."""

    qualification: Qualification
    scores: dict[str, tuple[int, int]]
    stuck: bool
    """They must qualify, and too few qualifying exemplars for a set are in their languages."""


def item_rows(assessment: Assessment) -> list[ItemRow]:
    uses: dict[int, dict[str, int]] = defaultdict(lambda: dict.fromkeys(Exemplar.MARKED_USES, 0))
    exemplars = Exemplar.objects.filter(
        item__assessment=assessment, use__in=Exemplar.MARKED_USES, retired=False
    ).order_by()
    for item, use, count in exemplars.values_list("item_id", "use").annotate(Count("pk")):
        uses[item][use] = count
    states = Counter(
        (one.item_id, "paused" if one.paused_at else one.state) for one in _qualifications(assessment).iterator()
    )
    return [
        ItemRow(item, rules_of(item), uses[item.pk], *(states[item.pk, key] for key in ("passed", "failed", "paused")))
        for item in assessment.items.select_related("qualification_rules")
    ]


def held_up(assessment: Assessment) -> QuerySet[Qualification]:
    """Raters who get no live work on an item until a lead acts."""
    failed = Q(state=Qualification.State.FAILED, item__qualification_rules__required=True)
    waiting = _qualifications(assessment).filter(failed | Q(paused_at__isnull=False))
    return waiting.select_related("user", "item").order_by("item__key", "user__username")


def raters_on(item: Item) -> list[RaterOnItem]:
    """Every active member who codes the item. The qualifying score is that of their latest set."""
    subsamples = list(item.subsamples.defer(*Subsample.LARGE))
    known = {one.user_id: one for one in item.qualifications.select_related("user")}
    answers = Assignment.objects.filter(exemplar__item=item, state=Assignment.State.CODED, correct__isnull=False)
    answers = answers.exclude(kind=Assignment.Kind.CHECK, exemplar__retired=True)
    counted = answers.values_list("user_id", "kind", "attempt").annotate(
        right=Count("pk", filter=Q(correct=True)), total=Count("pk")
    )
    scores: dict[int, dict[str, tuple[int, int]]] = defaultdict(dict)
    for user, kind, _attempt, right, total in counted.order_by("attempt"):
        scores[user][kind] = (right, total)
    qualifying = item.exemplars.filter(use=Use.QUALIFYING, retired=False)
    sets = Counter(qualifying.values_list("all_languages", "response__subsample__language"))
    members = item.assessment.members.filter(user__is_active=True).select_related("user")
    found, rules = [], rules_of(item)
    for member in members.order_by("user__username"):
        if coded_by(member, subsamples):
            qualification = known.get(member.user_id) or Qualification(user=member.user, item=item)
            theirs = sum(
                count for (everywhere, tag), count in sets.items() if everywhere or speaks(member.languages, tag)
            )
            stuck = rules.required and qualification.state == Qualification.State.PENDING and theirs < rules.set_size
            found.append(RaterOnItem(qualification, scores[member.user_id], stuck))
    return found


def exemplars_of(item: Item) -> QuerySet[Exemplar]:
    """With how many raters `answered` each and how many were `right`: one that most get wrong may itself be wrong."""
    answered = Q(answers__state=Assignment.State.CODED)
    counted = item.exemplars.exclude(use=Use.PILOT).annotate(
        answered=Count("answers", filter=answered), right=Count("answers", filter=answered & Q(answers__correct=True))
    )
    return counted.select_related("response__subsample").order_by("retired", "use", "pk")


def _qualifications(assessment: Assessment) -> QuerySet[Qualification]:
    return Qualification.objects.filter(item__assessment=assessment, user__in=assessment.members.values("user"))
