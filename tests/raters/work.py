"""What a rater does, in few words."""

from datetime import timedelta

from django.utils import timezone

from raters.services.queue.assigning import next_assignment
from raters.services.queue.coding import give_code
from scoring.models import Member, Response
from tests.builders import add_responses, score

WORDS = ["apple", "bridge", "candle", "desert", "engine", "forest", "garden", "harbour", "island", "jungle"]


def distinct(count):
    """Texts that FLM keeps apart."""
    return [f"{WORDS[number % 10]} {number}" for number in range(count)]


def waiting(assessment, texts, **where):
    """Import and route uncoded responses, and queue them in the order given."""
    batch = add_responses(assessment, [(text, "") for text in texts], **where)
    score(assessment)
    responses = list(batch.responses.order_by("pk"))
    for position, response in enumerate(responses):
        Response.objects.filter(pk=response.pk).update(rank=2 + position / len(responses))
    return responses


def member_of(user):
    return Member.objects.get(user=user)


def take(user, *holding):
    return next_assignment(member_of(user), holding={assignment.pk for assignment in holding})


def give(assignment, code="1", **more):
    return give_code(assignment.pk, user=assignment.user, code=code, **more)


def code_all(user, code="1"):
    """Code until the queue is empty, and return the assignments in order."""
    done = []
    while assignment := take(user):
        give(assignment, code(assignment) if callable(code) else code)
        done.append(assignment)
        assert len(done) < 500
    return done


def texts(assignments):
    return [assignment.response.text for assignment in assignments]


def expire_leases():
    past = timezone.now() - timedelta(seconds=1)
    Response.objects.exclude(leased_until=None).update(leased_until=past)


def state_of(response):
    return Response.objects.values_list("code", "source").get(pk=response.pk)
