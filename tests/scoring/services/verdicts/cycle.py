"""A cycle of the made-up plant item, under the default policy and audit."""

from django.utils import timezone

from scoring.models import Response
from scoring.services.assessments.settings import configure
from scoring.services.coding.ratings import record_rating
from scoring.services.verdicts.pools import verdicts_of
from tests.builders import add_responses, score
from tests.scoring.cascade.plant_item import CLAIMS, examples


def use_defaults(assessment):
    """Less the two slow components."""
    configure(assessment, actor=None, components=["flm", "svm"])


def true_code(text):
    return next(code for code, claims in CLAIMS.items() if any(claim in text for claim in claims))


def changed_code(text):
    """Raters now give full credit for a dark cupboard, and for no sun."""
    return "2" if "cupboard is dark" in text or "no sun" in text else true_code(text)


def deliver(assessment, count, *, coded=False, seed=0, **where):
    rows = [(example.answer.text, example.code if coded else "") for example in examples(count, seed)]
    batch = add_responses(assessment, rows, **where)
    score(assessment)
    batch.refresh_from_db()
    return batch


def queue():
    return Response.objects.free(timezone.now()).order_by("rank", "pk")


def work_off(assessment, rater, code=true_code, *, until=lambda: False):
    """Code the queue in rounds, with the background jobs between them. Returns how many codes that took."""
    given = 0
    while not until() and (responses := list(queue()[:20])):
        for response in responses:
            given += bool(record_rating(response.pk, user=rater, code=code(response.text)))
        score(assessment)
    return given


def states(batch):
    batch.refresh_from_db()
    return [verdict.state for verdict in verdicts_of(batch)]
