"""Small assessments for tests, made through the same services as real ones."""

import random

from django.utils import timezone

from scoring.cascade.records import UNROUTED_RANK
from scoring.models import Batch, Code, Decision, Item, Rating, Response, Subsample, User
from scoring.services.accounts.members import set_member
from scoring.services.assessments.batches import open_batch
from scoring.services.coding import ratings
from scoring.services.coding.ledger import ledger_for
from scoring.services.coding.tallies import count_responses
from scoring.services.jobs.runner import run_pending

PASSWORD = "quiet-river-4711"
# Given as values, since the ORM takes far longer over each one that is left to the database.
DEFAULTS = {field.name: field.db_default for field in Response._meta.fields if field.has_db_default()}


def add_responses(assessment, rows, item="q1", language="en", codes=("0", "1", "2")):
    """Open a batch of (text, code) rows; an empty code means that the response is to be coded."""
    item, created = Item.objects.get_or_create(assessment=assessment, key=item, defaults={"codes_declared": True})
    if created:
        Code.objects.bulk_create(Code(item=item, value=code, score=float(code)) for code in codes)
    subsample, _ = Subsample.objects.get_or_create(item=item, language=language)
    number = assessment.batches.count() + 1
    batch = Batch.objects.create(assessment=assessment, name=f"batch {number}")
    draws = random.Random(number)
    responses = []
    for position, (text, code) in enumerate(rows):
        draw = draws.random()
        if code:
            state = {"code": code, "source": "imported", "imported": True, "in_sample": True}
        elif text.strip():
            state = {"reason": "untrained", "wanted": 1, "rank": UNROUTED_RANK + draw}
        else:
            omission, _ = Code.objects.get_or_create(item=item, missing="omitted", defaults={"value": "9"})
            state = {"code": omission.value, "source": "blank"}
        ids = {"external_id": f"r{number}-{position}", "person_id": f"p{number}-{position}"}
        responses.append(Response(subsample=subsample, batch=batch, text=text, draw=draw, **DEFAULTS | ids | state))
    Response.objects.bulk_create(responses)
    coded = list(batch.responses.exclude(code=""))
    Rating.objects.bulk_create(Rating(response=r, code=r.code, purpose="imported") for r in coded if r.imported)
    Decision.objects.bulk_create(Decision(response=r, code=r.code, source=r.source) for r in coded)
    open_batch(batch, tallies=count_responses(batch))
    return batch


def score(assessment):
    """Run the assessment's queued jobs, none of which may fail."""
    run_pending(assessment)
    assert not list(assessment.jobs.filter(state="failed").values_list("error", flat=True))


def add_member(assessment, name, role, languages=("en",)):
    user = User.objects.filter(username=name).first() or User.objects.create_user(name, password=PASSWORD)
    set_member(assessment, user, role=role, languages=languages, actor=None)
    return user


def lease(response_id, until):
    """As for a rater who is none of the test's business. Returns whether the response was free."""
    response = Response.objects.free(timezone.now()).filter(pk=response_id).first()
    if response:
        with ledger_for(response.subsample_id) as ledger:
            ratings.lease(ledger, ledger.state(response_id), until=until)
    return bool(response)
