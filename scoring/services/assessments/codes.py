"""Changes an item's codes without losing any that were given, and without touching a closed batch."""

from collections.abc import Iterable
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from scoring.cascade.records import Missing, Source
from scoring.errors import OmethiError
from scoring.models import Audit, Batch, Code, Item, Response, Subsample, User
from scoring.services.activity import log
from scoring.services.assessments.items import revise_guides
from scoring.services.coding.ledger import lock_subsamples
from scoring.services.coding.merging import finish_merges
from scoring.services.coding.rescoring import forget_learning, train_anew
from scoring.services.signals import code_merged, removing_code
from scoring.tables.codes import canonical_code
from scoring.tables.limits import CODE_LENGTH

SCORING = {"score", "missing"}
BLANK_KINDS = (Missing.OMITTED, Missing.NOT_REACHED, Missing.NOT_ADMINISTERED)


def too_high_for_a_blank(score: float | None, codes: Iterable[Code]) -> bool:
    """Whether it is above both 0 and the lowest score among these codes."""
    lowest = min((code.score for code in codes if code.score is not None and not code.retired), default=0)
    return score is not None and score > max(lowest, 0)


@transaction.atomic
def add_code(item: Item, *, value: str, actor: User | None, **fields: Any) -> Code:
    value = canonical_code(value)
    lock_subsamples(item.subsamples.all())
    if not 0 < len(value) <= CODE_LENGTH:
        raise OmethiError(_("A code has 1 to %(most)d characters.") % {"most": CODE_LENGTH})
    if item.codes.filter(value=value).exists():
        raise OmethiError(_("Item %(item)s has a code '%(code)s' already.") % {"item": item.key, "code": value})
    code = Code(item=item, value=value, **fields)
    _check_score(code)
    code.save()
    _changed(item, actor, "code.added", f"Added code {value} to item {item.key}, {_worth(code)}.")
    return code


@transaction.atomic
def add_scale(items: Iterable[Item], *, highest: int, actor: User | None) -> None:
    """Give each item the codes from 0 to `highest`, each worth its number."""
    for item in items:
        for score in range(highest + 1):
            add_code(item, value=str(score), score=score, actor=actor)


@transaction.atomic
def edit_code(code: Code, *, actor: User | None, **fields: Any) -> None:
    """Its wording may always change; its score only while no closed batch holds it."""
    item = code.item
    lock_subsamples(item.subsamples.all())
    code.refresh_from_db()
    changed, before = {name for name, value in fields.items() if getattr(code, name) != value}, _worth(code)
    if not changed:
        return
    if changed & SCORING and uses_of(code).filter(batch__state=Batch.State.CLOSED).exists():
        message = _("Code '%(code)s' is used in a closed batch, so its score is final. Add a new code instead.")
        raise OmethiError(message % {"code": code.value})
    if "score" in changed:
        _check_no_credit_for_blanks(code, fields["score"])
    for name in changed:
        setattr(code, name, fields[name])
    _check_score(code)
    code.save(update_fields=changed)
    what = f"it was {before}, and is now {_worth(code)}" if changed & SCORING else ", ".join(sorted(changed))
    _changed(item, actor, "code.edited", f"Edited code {code.value} of item {item.key}: {what}.")
    if changed & SCORING:
        train_anew(item.subsamples.all())


@transaction.atomic
def remove_code(code: Code, *, actor: User | None) -> None:
    item = code.item
    lock_subsamples(item.subsamples.all())
    needed = any(answer for _receiver, answer in removing_code.send(Code, code=code))
    if uses_of(code).exists() or needed or item.codes.filter(merged_into=code.value).exists():
        message = _("Code '%(code)s' is in use, so it cannot be removed. Merge it into another instead.")
        raise OmethiError(message % {"code": code.value})
    code.delete()
    _changed(item, actor, "code.removed", f"Removed the unused code {code.value} from item {item.key}.")
    # Models may have learnt it from ratings that were corrected since.
    forget_learning(item.subsamples.all())


def merge_code(code: Code, *, into: Code, actor: User | None) -> int:
    """Replace the code in open batches, and retire it. Returns how many responses changed.

    Closed batches keep the code, and teach the one that it is merged into.
    """
    merged = Response.objects.open().filter(subsample__item=code.item, code=code.value).count()
    _retire(code, into, merged, actor)
    for subsample in code.item.subsamples.defer(*Subsample.LARGE):
        finish_merges(subsample)
    return merged


@transaction.atomic
def _retire(code: Code, into: Code, merged: int, actor: User | None) -> None:
    item = code.item
    subsamples = lock_subsamples(item.subsamples.all())
    into.refresh_from_db()
    if into.item_id != item.pk or into == code or into.retired:
        raise OmethiError(_("Choose another code of this item, one that has not been merged itself."))
    code.refresh_from_db()
    if code.retired:
        raise OmethiError(_("Code '%(code)s' has been merged already.") % {"code": code.value})
    _check_no_credit_for_blanks(code, into.score)
    # Otherwise an audit would count the two names of one code as a disagreement.
    audits = Audit.objects.filter(subsample__in=subsamples, batch__state=Batch.State.OPEN)
    audits.filter(code=code.value).update(code=into.value)
    audits.filter(human_code=code.value).update(human_code=into.value)
    code_merged.send(Code, old=code, new=into)
    item.codes.filter(Q(pk=code.pk) | Q(merged_into=code.value)).update(retired=True, merged_into=into.value)
    forget_learning(item.subsamples.all())
    summary = f"Merged code {code.value} of item {item.key} into {into.value}: {merged} responses changed."
    _changed(item, actor, "code.merged", summary)


def _check_no_credit_for_blanks(code: Code, score: float | None) -> None:
    """Blank responses have this code, or later ones would get it."""
    others = code.item.codes.exclude(pk=code.pk)
    if not too_high_for_a_blank(score, others):
        return
    for_blanks = code.missing in BLANK_KINDS or others.filter(merged_into=code.value, missing__in=BLANK_KINDS).exists()
    if for_blanks or Response.objects.filter(subsample__item=code.item, code=code.value, source=Source.BLANK).exists():
        message = _("Code '%(code)s' is that of blank responses, which cannot earn credit. Add a new code instead.")
        raise OmethiError(message % {"code": code.value})


def uses_of(code: Code) -> QuerySet[Response]:
    rated = Q(ratings__code=code.value) & (Q(ratings__withdrawn_at=None) | Q(ratings__first_blind=True))
    recorded = Q(audit__code=code.value) | Q(amendments__old_code=code.value)
    return Response.objects.filter(Q(code=code.value) | rated | recorded, subsample__item=code.item)


def _check_score(code: Code) -> None:
    if (code.score is None) != bool(code.missing):
        message = _("Code '%(code)s' needs either a score or a kind of missing, and not both.")
        raise OmethiError(message % {"code": code.value})


def _worth(code: Code) -> str:
    return f"missing ({code.missing})" if code.score is None else f"worth {code.score:g}"


def _changed(item: Item, actor: User | None, action: str, summary: str) -> None:
    Item.objects.filter(pk=item.pk).update(codes_declared=True)
    revise_guides(item.subsamples.all())
    log(item.assessment, actor, action, summary)
