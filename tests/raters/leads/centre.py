"""A small coding centre, worked through the real queue."""

import html
import re

from django.utils.html import strip_tags

from raters.services.review.rulings import last_decision
from scoring.models import Response
from scoring.services.assessments.settings import configure
from tests.raters.work import code_all, distinct, waiting


def double_coded(assessment, first, second, pairs, texts=None, **where):
    """Two raters give each response one of the pairs of codes."""
    configure(assessment, actor=None, double_code_share=1)
    responses = waiting(assessment, texts or distinct(len(pairs)), **where)
    given = {response.pk: pair for response, pair in zip(responses, pairs, strict=True)}
    code_all(first, lambda assignment: given[assignment.response_id][0])
    code_all(second, lambda assignment: given[assignment.response_id][1])
    return responses


def decide(client, path, response, **fields):
    """Post a ruling as the page does, and return the page that follows."""
    posted = {"response": response.pk, "seen": last_decision(response)} | fields
    return client.post(path, posted, follow=True)


def words(page):
    return re.sub(r"\s+", " ", html.unescape(strip_tags(page.content.decode())))


def shown(page):
    case = page.context.get("case")
    return case["response"] if case else None


def only(response):
    return Response.objects.filter(pk=response.pk)
