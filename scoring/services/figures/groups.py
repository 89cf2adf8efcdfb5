"""FLM's groups and a response's nearest coded neighbours, as pages show them."""

from dataclasses import dataclass

from django.db.models import Count, Min

from scoring.cascade.explanation import neighbours
from scoring.cascade.matching.flm import match
from scoring.cascade.records import Answer, Example
from scoring.models import Response, Subsample

MOST_COMPARED = 5000


@dataclass(frozen=True)
class MatchGroup:
    key: str
    size: int
    text: str
    """One of its responses."""
    votes: list[tuple[str, int]]
    """Human codes, commonest first."""

    @property
    def eligible(self) -> bool:
        return match(dict(self.votes)) is not None


def largest_groups(subsample: Subsample, count: int = 8) -> list[MatchGroup]:
    keyed = subsample.responses.visible().exclude(match_key="").values_list("match_key")
    largest = keyed.annotate(size=Count("pk"), first=Min("pk")).filter(size__gt=1).order_by("-size", "first")[:count]
    return [group_of(subsample.responses.get(pk=first)) for _, _, first in largest]


def group_of(response: Response) -> MatchGroup:
    members = Response.objects.visible().filter(subsample=response.subsample_id, match_key=response.match_key)
    return MatchGroup(response.match_key, members.count(), response.text, list(members.votes()))


def nearest_coded(response: Response) -> list[tuple[Example, float]]:
    """Among the subsample's newest human codes outside the response's own group."""
    others = Response.objects.voting().filter(subsample=response.subsample_id).exclude(pk=response.pk)
    if response.match_key:
        others = others.exclude(match_key=response.match_key)
    rows = others.order_by("-pk").values_list("pk", "text", "vote")[:MOST_COMPARED]
    distinct = {(text, code): pk for pk, text, code in rows}
    examples = [Example(Answer(text), code, id=pk) for (text, code), pk in distinct.items()]
    return neighbours(Answer(response.text), examples, 5)
