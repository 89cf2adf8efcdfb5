"""What students wrote for one item, theme by theme."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from django.db.models import Avg, Count, F, Max, Q, QuerySet, Window
from django.db.models.functions import RowNumber

from scoring.cascade.grouping.telling import telling_words
from scoring.cascade.records import COMPONENTS
from scoring.models import Job, Response, Subsample
from scoring.services.grouping.meanings import fingerprint_of, last_job, request_meanings

TYPICAL = 3
READ_FOR_WORDS = 60


@dataclass(frozen=True)
class Theme:
    number: int
    size: int
    share: float
    words: list[str]
    typical: list[str]
    codes: list[tuple[str, int]]
    """People's, commonest first."""
    machine: int
    waiting: int
    closeness: float | None


def job_for_themes(subsample: Subsample) -> Job:
    """The last job. A new one is started if the responses or the reference answers have changed since."""
    last = last_job(subsample)
    return last if last and last.result.get("read") == fingerprint_of(subsample) else request_meanings(subsample)


def themes_in(subsample: Subsample) -> list[Theme]:
    """Largest first."""
    read = subsample.responses.visible().filter(meaning__isnull=False)
    rows = read.values(number=F("meaning__theme")).annotate(
        size=Count("pk"),
        machine=Count("pk", filter=Q(source__in=COMPONENTS)),
        waiting=Count("pk", filter=Q(code="")),
        closeness=Avg("meaning__closeness"),
    )
    figures = sorted(rows, key=lambda row: (-row["size"], row["number"]))
    codes: dict[int, Counter[str]] = defaultdict(Counter)
    by_people = read.exclude(code="").exclude(source__in=COMPONENTS).values_list("meaning__theme", "code")
    for number, code, count in by_people.annotate(Count("pk")).order_by("code"):
        codes[number][code] = count
    samples, typical = _samples(read), _typical(read)
    words, total = telling_words(samples, subsample.language), sum(row["size"] for row in figures)
    return [
        Theme(
            **row,
            share=row["size"] / total,
            words=words.get(row["number"], []),
            typical=typical.get(row["number"], []),
            codes=codes[row["number"]].most_common(),
        )
        for row in figures
    ]


def _samples(responses: QuerySet[Response]) -> dict[int, list[str]]:
    """Random texts of each theme."""
    placed = responses.annotate(place=Window(RowNumber(), partition_by="meaning__theme", order_by="draw"))
    samples = defaultdict(list)
    for number, text in placed.filter(place__lte=READ_FOR_WORDS).values_list("meaning__theme", "text"):
        samples[number].append(text)
    return samples


def _typical(responses: QuerySet[Response]) -> dict[int, list[str]]:
    """Those nearest to each theme's middle that differ in more than case and punctuation."""
    texts = responses.values_list("meaning__theme", "text").alias(nearest=Max("meaning__typicality"))
    forms: dict[int, dict[str, str]] = defaultdict(dict)
    for number, text in texts.order_by("-nearest", "text").iterator():
        if len(forms[number]) < TYPICAL:
            forms[number].setdefault("".join(filter(str.isalnum, text.casefold())), text)
    return {number: list(own.values()) for number, own in forms.items()}
