"""The responses that an export covers, read a few thousand at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django.db.models import Sum
from django.utils.translation import gettext as _

from scoring.cascade.languages import canonical_language, speaks
from scoring.cascade.records import COMPONENTS, Progress
from scoring.cascade.routing.verdicts import VerdictState
from scoring.errors import OmethiError
from scoring.models import Amendment, Assessment, Batch, CascadeVersion, Item, Subsample, Tally
from scoring.services.assessments.batch_names import find_batches
from scoring.services.assessments.spellings import spellings_of
from scoring.services.exports.request import ExportRequest, ExportResult
from scoring.services.figures.amendments import by_response
from scoring.services.imports.catalogue import spec_of
from scoring.services.verdicts.pools import BatchVerdict, verdicts_of
from scoring.tables.codes import CodeSpec
from scoring.tables.problems import excerpt, listing
from scoring.tables.writing.formats import plain

_CHUNK = 5_000
_ALWAYS = ("id", "subsample_id", "imported", "code", "source", "version_id")


@dataclass(frozen=True, slots=True)
class ExportedSubsample:
    """What a response's subsample stands for."""

    item: str
    language: str
    domain: str
    codes: dict[str, CodeSpec]

    def score(self, code: str) -> int | float | None:
        score = self.codes[code].score if code in self.codes else None
        return None if score is None else plain(score)


class ExportScope:
    """It counts waiting and provisional responses into `result` as they are read."""

    def __init__(
        self, assessment: Assessment, request: ExportRequest, result: ExportResult, progress: Progress
    ) -> None:
        self.request, self.result, self.progress = request, result, progress
        self.lists_history = request.history is not False
        self.batches = _batches(assessment, request.batches)
        self.items = _items(assessment, request.domains)
        self.places = _places(assessment, self.items, request.languages)
        self.spellings = spellings_of(assessment)
        versions = CascadeVersion.objects.filter(subsample__item__assessment=assessment)
        self.version_numbers = dict(versions.values_list("id", "number"))
        self._verdicts: dict[int, list[BatchVerdict]] = {}
        self._states: dict[tuple[int, int], str] = {}
        self.amendments: dict[int, list[Amendment]] = {}
        """Those of the last chunk, by response."""

    def size(self) -> int:
        """Of its batches, before any other filter."""
        return Tally.objects.filter(batch__in=self.batches).aggregate(size=Sum("count"))["size"] or 0

    def verdicts(self, batch: Batch) -> list[BatchVerdict]:
        if batch.pk not in self._verdicts:
            self._verdicts[batch.pk] = verdicts_of(batch)
            self._states |= {(batch.pk, pk): v.state for v in self._verdicts[batch.pk] for pk in v.machine_codes}
        return self._verdicts[batch.pk]

    def verdict_on(self, batch: Batch, row: Any) -> str:
        """Empty unless it has a machine code. One that another site gave has had no audit here."""
        if row.source not in COMPONENTS:
            return ""
        self.verdicts(batch)
        return self._states[batch.pk, row.subsample_id] if row.version_id else VerdictState.UNCONFIRMED.value

    def closed_unconfirmed(self, batch: Batch, row: Any) -> bool:
        return batch.state == Batch.State.CLOSED and self.verdict_on(batch, row) not in ("", "confirmed")

    def chunks(self, *fields: str, history: bool) -> Iterator[tuple[Batch, list[Any]]]:
        """Responses as named tuples of `fields` and of what every layout needs, in the order of their import."""
        done, total = 0, self.size() or 1
        for batch in self.batches:
            responses, last = batch.responses.order_by("id").values_list(*_ALWAYS, *fields, named=True), 0
            while chunk := list(responses.filter(id__gt=last)[:_CHUNK]):
                last, done = chunk[-1].id, done + len(chunk)
                rows = [row for row in chunk if row.subsample_id in self.places and (history or not row.imported)]
                rows = self._in_state(batch, rows) if rows and batch.state == Batch.State.CLOSED else rows
                self.result.waiting += sum(not row.source for row in rows)
                self.result.provisional += sum(bool(row.source) and not is_final(batch, row) for row in rows)
                if batch.state == Batch.State.CLOSED:
                    self.result.unconfirmed += sum(self.closed_unconfirmed(batch, row) for row in rows)
                self.progress(min(done / total, 1), f"Read {done:,} responses")
                if rows:
                    yield batch, rows

    def _in_state(self, batch: Batch, rows: list[Any]) -> list[Any]:
        made = batch.amendments.filter(response__gte=rows[0].id, response__lte=rows[-1].id).select_related("user")
        self.amendments = {own[0].response_id: own for own in by_response(made)}
        self.result.amended += sum(row.id in self.amendments for row in rows)
        return [self.at_closing(row) for row in rows] if self.request.state == "closing" else rows

    def at_closing(self, row: Any) -> Any:
        if row.id not in self.amendments:
            return row
        before = self.amendments[row.id][0].before
        return row._replace(**{name: value for name, value in before.items() if name in row._fields})

    def amendments_to(self, row: Any) -> list[Amendment]:
        """Those that the export's state includes."""
        return [] if self.request.state == "closing" else self.amendments.get(row.id, [])


def subgroups_of(batches: list[Batch]) -> list[str]:
    names: dict[str, None] = {}
    for batch in batches:
        kept = batch.mapping.get("subgroups")
        if kept is None:  # a batch that no import made
            sample = batch.responses.values_list("subgroups", flat=True)[:_CHUNK]
            kept = [name for subgroups in sample for name in subgroups or ()]
        names |= dict.fromkeys(kept)
    return list(names)


def keepable(batches: list[Batch]) -> list[str]:
    """The columns that a matrix can have beside its items."""
    return ["language", *subgroups_of(batches), *(["sampling_weight"] if any(one.weighted for one in batches) else [])]


def is_final(batch: Batch, row: Any) -> bool:
    """Until its batch is closed, a human code can be corrected as a machine code can be decided again."""
    return bool(row.source) and batch.state == Batch.State.CLOSED


def _batches(assessment: Assessment, names: tuple[str, ...]) -> list[Batch]:
    if not names:
        return list(assessment.batches.visible())
    return sorted({batch for name in names for batch in find_batches(assessment, name)}, key=lambda batch: batch.pk)


def _items(assessment: Assessment, domains: tuple[str, ...]) -> list[Item]:
    items = list(assessment.items.order_by("id").prefetch_related("codes"))
    known = sorted({item.domain for item in items} - {""})
    for domain in domains:
        if domain not in known:
            raise OmethiError(
                _("There is no domain %(domain)s. The domains are: %(known)s.")
                % {"domain": excerpt(domain), "known": listing(known) or "none"}
            )
    return [item for item in items if not domains or item.domain in domains]


def _places(assessment: Assessment, items: list[Item], languages: tuple[str, ...]) -> dict[int, ExportedSubsample]:
    rows = list(Subsample.objects.filter(item__assessment=assessment).values_list("id", "item_id", "language"))
    known = sorted({language for _, _, language in rows})
    wanted = set() if languages else set(known)
    for tag in map(canonical_language, languages):
        if not (covered := {language for language in known if speaks([tag], language)}):
            raise OmethiError(
                _("No response is in %(tag)s. The languages are: %(known)s.")
                % {"tag": tag, "known": listing(known) or "none"}
            )
        wanted |= covered
    about = {item.pk: (item, {code.value: spec_of(code) for code in item.codes.all()}) for item in items}
    return {
        pk: ExportedSubsample(about[item_id][0].key, language, about[item_id][0].domain, about[item_id][1])
        for pk, item_id, language in rows
        if item_id in about and language in wanted
    }
