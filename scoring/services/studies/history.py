"""An assessment's human codes, as the coded table that a study reads."""

from collections import defaultdict

from django.db.models import Exists, OuterRef, QuerySet
from django.utils.translation import gettext_lazy as _

from scoring.cascade.records import Answer
from scoring.errors import OmethiError
from scoring.models import Assessment, Batch, Purpose, Rating, Response, Subsample
from scoring.services.learning.cascades import examples_of
from scoring.tables.reading.coded import CodedRow, CodedTable

NO_SAMPLE = _(
    "There are no human-coded responses here that form a random sample. "
    "Import a coded batch, choose another one, or upload a coded table."
)


def sampled_batches(assessment: Assessment) -> QuerySet[Batch]:
    """Those with history or a calibration sample, and so with something to study."""
    return assessment.batches.filter(Exists(Response.objects.voting().filter(batch=OuterRef("pk"), in_sample=True)))


def history_table(assessment: Assessment, batch: int | None = None) -> CodedTable:
    """The votes that are a random sample of their subsample. Deferred responses are harder, so they stay out."""
    rows, questions, domains, left_out = [], {}, {}, 0
    subsamples = Subsample.objects.filter(item__assessment=assessment).select_related("item")
    for subsample in subsamples.order_by("item__key", "language"):
        examples = {example.id: example for example in examples_of(subsample)}
        votes = Response.objects.voting().filter(subsample=subsample, **({"batch": batch} if batch else {}))
        ratings = _two_ratings(subsample)
        key = subsample.item.key, subsample.language
        for vote in votes.order_by("id").iterator():
            if vote.pk not in examples or not examples[vote.pk].representative:
                left_out += vote.pk in examples
                continue
            code = examples[vote.pk].evidence_code
            first, second = ratings.get(vote.pk, (code, None))
            answer, subgroups = Answer(vote.text, vote.context), vote.subgroups or {}
            rows.append(CodedRow(vote.external_id, vote.person_id, *key, answer, code, None, first, second, subgroups))
            if key not in questions:
                questions[key], domains[key[0]] = subsample.question(), subsample.item.domain
    if not rows:
        raise OmethiError(NO_SAMPLE)
    warning = (
        f"Human codes that are no random sample, such as those of deferred responses, were left out: {left_out:,}."
    )
    declared = {item: dict(question.scores) for (item, _language), question in questions.items()}
    return CodedTable(rows, questions, domains, (warning,) if left_out else (), declared=declared)


def _two_ratings(subsample: Subsample) -> dict[int, tuple[str, str]]:
    """By response, the two independent codes of those that were coded twice."""
    live = Rating.objects.filter(response__subsample=subsample, withdrawn_at=None).exclude(purpose=Purpose.ADJUDICATION)
    twice = live.filter(response__in=live.filter(purpose=Purpose.SECOND).values("response"))
    found: dict[int, dict[str, str]] = defaultdict(dict)
    for response, purpose, code in twice.order_by("id").values_list("response", "purpose", "code"):
        found[response].setdefault(purpose, code)
    pairs = {}
    for response, codes in found.items():
        second = codes.pop(Purpose.SECOND)
        # An imported code may be the mean of two ratings. The first of those is then kept as `reliability`.
        if first := codes.get(Purpose.RELIABILITY) or next(iter(codes.values()), None):
            pairs[response] = first, second
    return pairs
