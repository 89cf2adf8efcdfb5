"""What a lead does with responses that they have chosen together: codes them, or makes examples of them."""

from collections.abc import Collection
from typing import NamedTuple

from django.db import transaction
from django.db.models import Min
from django.utils import timezone
from django.utils.translation import gettext as _

from raters.models import Exemplar
from raters.services.qualification import exemplars
from scoring.cascade.records import Source
from scoring.errors import OmethiError
from scoring.models import Purpose, Rating, Subsample, User
from scoring.services.activity import log
from scoring.services.assessments.items import edit_wording
from scoring.services.coding import ratings
from scoring.services.coding.current_code import current_code
from scoring.services.coding.guides import guide_of
from scoring.services.coding.ledger import ledger_for

MOST_EXAMPLES = 5
MOST_CODED = 300
"""In one decision, during which the raters' codes wait."""


class Coded(NamedTuple):
    ids: list[int]
    """Those that now have the code from people."""
    left: int


def give_code(subsample: Subsample, ids: Collection[int], *, code: str, actor: User) -> Coded:
    """One decision, which may correct the lead's last. It leaves others' codes, leases, and what a sample needs."""
    with ledger_for(subsample.pk) as ledger:
        code, now, page = current_code(subsample.item, code, ledger.codes), timezone.now(), None
        chosen = [state.id for state in ledger.states(subsample.responses.filter(pk__in=ids))]
        own = Rating.objects.filter(response__in=chosen, user=actor, purpose=Purpose.GROUP, withdrawn_at=None)
        earlier, coded, changed = {rating.response_id: rating for rating in own}, [], 0
        # A pilot round's responses are settled on its own page.
        piloted = Exemplar.objects.filter(response__in=chosen, use=Exemplar.Use.PILOT, retired=False)
        for pk in sorted(set(chosen).difference(piloted.values_list("response", flat=True))):
            state = ledger.state(pk)
            if state.groupable and not state.leased(now):
                page = page or pk
                ratings.add_group_rating(ledger, state, actor, code, None, page)
            elif pk in earlier and state.source == Source.RATER and not state.closed and state.code != code:
                page = page or pk
                ledger.change(state, state._replace(page=page))
                ratings.correct_rating(earlier[pk], code=code, actor=actor)
            elif state.vote == code and not state.reason:
                changed -= 1
            else:
                continue
            coded.append(pk)
            changed += 1
        exemplars.follow_ruling(coded, code)
        if changed:
            log(ledger.assessment, actor, "code.grouped", f"Gave {changed} responses of {subsample} the code {code}.")
    return Coded(coded, len(chosen) - len(coded))


def make_exemplars(subsample: Subsample, ids: Collection[int], *, code: str, use: str, actor: User) -> Coded:
    """Of those that have the code, or can be given it: one of each text."""
    with ledger_for(subsample.pk):
        coded = give_code(subsample, ids, code=code, actor=actor)
        texts = subsample.responses.filter(pk__in=coded.ids).values("text", "context")
        firsts = list(texts.annotate(first=Min("pk")).values_list("first", flat=True))
        exemplars.mark(subsample.responses.filter(pk__in=firsts), use=use, code=code, actor=actor)
    return coded._replace(ids=firsts)


@transaction.atomic
def add_to_guide(subsample: Subsample, ids: Collection[int], *, code: str, actor: User) -> int:
    """Add their texts to the code's examples in this language, one a line. Returns how many were new."""
    if len(ids) > MOST_EXAMPLES:
        raise OmethiError(_("Add at most %(count)d examples at once.") % {"count": MOST_EXAMPLES})
    with ledger_for(subsample.pk) as ledger:
        subsample, code = ledger.subsample, current_code(subsample.item, code, ledger.codes)
        [known] = [entry.example.splitlines() for entry in guide_of(subsample).codes if entry.code == code]
        texts = subsample.responses.visible().filter(pk__in=ids).order_by("pk").values_list("text", flat=True)
        new = [line for line in dict.fromkeys(" ".join(text.split()) for text in texts) if line and line not in known]
        if new:
            own = subsample.code_wording.get(code, {}) | {"example": "\n".join([*known, *new])}
            edit_wording(subsample, actor=actor, code_wording=subsample.code_wording | {code: own})
    return len(new)
