"""Gives stored responses the text and code that a later file has for them."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby

from django.utils import timezone
from django.utils.translation import gettext as _

from scoring.cascade.records import UNROUTED_RANK, Answer, Missing, Reason, Source
from scoring.errors import OmethiError
from scoring.models import Batch, Meaning, Purpose, Rating, Response, Subsample
from scoring.services.assessments.quotations import forget_quotations, items_quoting
from scoring.services.coding.ledger import Ledger, ledger_for
from scoring.services.coding.rescoring import forget_learning
from scoring.services.imports.catalogue import Catalogue
from scoring.services.imports.comparison import Replacement, is_other_person
from scoring.services.imports.staging.loading import second_ratings
from scoring.services.learning.cascades import resources
from scoring.services.signals import code_corrected, text_replaced


def replace_responses(replacements: Sequence[Replacement], catalogue: Catalogue) -> None:
    """Call it in a transaction. The old codes stay on record, as withdrawn ratings and earlier decisions."""
    if not replacements:
        return
    subsamples = Subsample.objects.filter(pk__in={change.subsample_id for change in replacements})
    recoded: dict[str, list[int]] = defaultdict(list)
    rewritten = []
    for subsample_id, changes in groupby(replacements, lambda change: change.subsample_id):
        with ledger_for(subsample_id) as ledger:
            for change in changes:
                row, old = change.row, Response.objects.select_related("batch").get(pk=change.response_id)
                _replace(ledger, old, change, catalogue)
                if (row.text, row.context) != (old.text, old.context):
                    rewritten.append(old)
                elif row.source == Source.IMPORTED and row.code != old.code:
                    recoded[row.code].append(old.pk)
    for code, ids in recoded.items():
        code_corrected.send(Response, responses=ids, code=code)
    if rewritten:
        _forget_old_texts(rewritten)
    forget_learning(subsamples)


def _forget_old_texts(old: list[Response]) -> None:
    ids = [response.pk for response in old]
    text_replaced.send(Response, responses=ids)
    Meaning.objects.filter(response__in=ids).delete()
    Rating.objects.filter(response__in=ids, withdrawn_at__isnull=False).update(first_blind=False)
    # No erasure could find these once the texts are gone.
    forget_quotations(old, items_quoting(old))
    resources().forget(Answer(response.text, response.context) for response in old)


def _replace(ledger: Ledger, response: Response, change: Replacement, catalogue: Catalogue) -> None:
    row = change.row
    leased = response.leased_until and response.leased_until > timezone.now()
    if leased or response.codings or response.audited or response.batch.state != Batch.State.OPEN:
        raise OmethiError(
            _("Row %(row)s: a rater has its response now, so nothing was changed. Import the file again.")
            % {"row": row.row}
        )
    is_history = row.source == Source.IMPORTED
    person_id = row.person_id or response.person_id
    Response.objects.filter(pk=response.pk).update(text=row.text, context=row.context, person_id=person_id)
    if is_other_person(row, response):
        Response.objects.filter(pk=response.pk).update(subgroups=None, sampling_weight=None)
    rewritten = (row.text, row.context) != (response.text, response.context)
    if not (is_history or rewritten):
        return
    response.ratings.filter(withdrawn_at=None).update(withdrawn_at=timezone.now())
    rating = None
    if is_history:
        rating = response.ratings.create(code=row.code, purpose=Purpose.IMPORTED, rater_name=row.rater)
        for code, purpose in second_ratings(row.first_code, row.second_code):
            response.ratings.create(code=code, purpose=purpose)
    before = ledger.state(response.pk)
    after = before._replace(
        match_key="", reason="", confidence=None, version_id=None, wanted=0, rank=0.0, raters_needed=1, in_sample=False
    )
    if is_history:
        # A code that arrives later was given for some reason, and so is no random sample.
        after = after._replace(code=row.code, source=Source.IMPORTED, in_sample=response.imported and bool(row.sampled))
    elif not row.text.strip():
        code = catalogue.blank_code(change.item, Missing(row.missing or Missing.OMITTED))
        after = after._replace(code=code, source=Source.BLANK)
    else:
        after = after._replace(
            code="", source="", reason=Reason.UNTRAINED, wanted=1, rank=UNROUTED_RANK + response.draw
        )
    after = after._replace(imported=is_history)
    ledger.change(before, after, rating_id=rating.pk if rating else None, rewritten=rewritten)
