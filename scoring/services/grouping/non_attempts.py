"""Keeps each language's list of non-attempts, and proposes entries for it."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from django.db import transaction
from django.db.models import Count
from django.db.models.functions import Length
from django.utils.translation import gettext as _

from scoring.cascade.matching.non_attempts import LONGEST, earns_credit, form_of
from scoring.errors import OmethiError
from scoring.models import Assessment, NonAttempt, Response, Subsample, User
from scoring.services.activity import log
from scoring.services.coding.ledger import lock_subsamples
from scoring.services.coding.rescoring import request_routing
from scoring.services.learning.cascades import non_attempts_in

MOST_ENTRIES = 2000
LONGEST_PROPOSED = 60
MOST_READ = 10_000
MOST_PROPOSED = 50
FEWEST_ITEMS = 2
MOST_CREDITED = 0.05
"""The share of an answer's human codes that may be slips."""


class Proposal(NamedTuple):
    text: str
    items: int
    responses: int


@transaction.atomic
def change_list(
    assessment: Assessment, language: str, *, add: Iterable[str] = (), remove: Iterable[int] = (), actor: User | None
) -> tuple[int, int]:
    """Returns how many entries came and went. The language's open machine codes are then decided again."""
    subsamples = Subsample.objects.filter(item__assessment=assessment, language=language)
    lock_subsamples(subsamples)
    entries = assessment.non_attempts.filter(language=language)
    removed, forms, new = entries.filter(pk__in=remove).delete()[0], non_attempts_in(assessment, language).forms, []
    for text in (" ".join(text.split()) for text in add):
        if len(text) > LONGEST:
            message = _("“%(start)s…” is longer than %(count)d characters. Put each answer on a line of its own.")
            raise OmethiError(message % {"start": text[:30], "count": LONGEST})
        if text and (form := form_of(text, language)) not in forms:
            forms.add(form)
            new.append(NonAttempt(assessment=assessment, language=language, text=text))
        if len(forms) > MOST_ENTRIES:
            raise OmethiError(_("A list holds at most %(count)d answers.") % {"count": MOST_ENTRIES})
    NonAttempt.objects.bulk_create(new, ignore_conflicts=True)
    if new or removed:
        request_routing(subsamples)
        log(
            assessment, actor, "non_attempts.edited", f"Non-attempts ({language}): {len(new)} added, {removed} removed."
        )
    return len(new), removed


def proposals(assessment: Assessment, language: str) -> list[Proposal]:
    """Short answers to which people gave no credit in several items, and that are not listed yet."""
    voters = Response.objects.voting().filter(subsample__item__assessment=assessment, subsample__language=language)
    short = voters.alias(length=Length("text")).filter(length__lte=LONGEST_PROPOSED)
    rows = short.values_list("text", "subsample__item", "vote").annotate(count=Count("pk")).order_by("-count", "text")
    scores, listed = assessment.scores_by_item(), non_attempts_in(assessment, language)
    spellings: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
    items: dict[tuple[str, ...], set[int]] = defaultdict(set)
    credited: Counter[tuple[str, ...]] = Counter()
    for text, item, code, count in rows[:MOST_READ]:
        form = form_of(text, language)
        if earns_credit(code, scores[item]):
            credited[form] += count
        elif text.strip():
            spellings[form][" ".join(text.split())] += count
            items[form].add(item)
    found = (
        Proposal(spelt.most_common(1)[0][0], len(items[form]), spelt.total())
        for form, spelt in spellings.items()
        if len(items[form]) >= FEWEST_ITEMS and credited[form] <= MOST_CREDITED * spelt.total()
    )
    unlisted = (proposal for proposal in found if proposal.text not in listed)
    return sorted(unlisted, key=lambda proposal: (-proposal.items, -proposal.responses))[:MOST_PROPOSED]
