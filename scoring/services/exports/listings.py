"""The layouts with one row a response or a rating."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from functools import cache
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import Any

from django.utils import timezone

from scoring.cascade.records import COMPONENTS, HUMAN_SOURCES
from scoring.cascade.routing.calibration import representative
from scoring.models import Amendment, Audit, Batch, Decision, Purpose, Rating, Subsample
from scoring.services.coding.ledger import codes_owed, read_states
from scoring.services.exports.selection import ExportScope, is_final, subgroups_of
from scoring.services.figures.humans import in_reliability_sample
from scoring.services.learning.cascades import blind_codes
from scoring.tables.codes import CodeSpec
from scoring.tables.writing.formats import Cell, write_table

LONG = (
    "response_id", "person_id", "item", "language", "text", "code", "score", "source", "confidence",
    "missing_kind", "reason", "sampled", "context", "domain", "batch", "cascade_version",
    "verdict", "audit", "audit_draw", "calibrated", "codes_owed", "disputed", "flagged", "arrived_coded",
    "amended", "sampling_weight", "final",
)  # fmt: skip
"""An import takes whatever follows `final` for subgroups."""
RATINGS = (
    "response_id", "person_id", "item", "language", "rater", "machine", "code", "score", "purpose", "time",
    "seconds", "confidence", "cascade_version", "batch", "withdrawn", "first_blind", "reliability_sample", "audit",
    "blind_code", "merged_from", "guide_version",
)  # fmt: skip
_NO_CODE = CodeSpec("", None)
_NO_RATING: dict[str, Any] = dict.fromkeys(RATINGS) | {"withdrawn": False, "first_blind": False}
_NO_RATING |= dict.fromkeys(["audit", "blind_code", "merged_from"], "")
_HUMANS = frozenset(map(str, HUMAN_SOURCES))


def write_long(path: Path, selection: ExportScope) -> None:
    subgroups = subgroups_of(selection.batches)
    fields = (
        "external_id", "person_id", "text", "context", "confidence", "reason", "in_sample", "excluded",
        "still_evidence", "audit_draw", "raters_needed", "codings", "disputed", "flagged", "sampling_weight",
        *(["subgroups"] if subgroups else []),
    )  # fmt: skip

    evidence = cache(_evidence)

    def sampled(row: Any) -> bool | None:
        if row.imported and row.source in _HUMANS:
            return row.in_sample and (row.still_evidence or not row.excluded)
        if row.in_sample and row.id in evidence(row.subsample_id):
            return True
        return False if row.source in _HUMANS else None

    def rows() -> Iterator[list[Cell]]:
        for batch, chunk in selection.chunks(*fields, history=selection.lists_history):
            audits, is_open = _audits(chunk), batch.state == Batch.State.OPEN
            calibrated = {subsample for verdict in selection.verdicts(batch) for subsample in verdict.calibrated}
            for row in chunk:
                place = selection.places[row.subsample_id]
                code = place.codes.get(row.code, _NO_CODE)
                audit, state = audits.get(row.id, (None, ""))
                about = selection.spellings.apply(row.subgroups) if subgroups else {}
                yield [
                    row.external_id, row.person_id, place.item, place.language, row.text, row.code,
                    place.score(row.code),
                    row.source, row.confidence, code.missing or "", "" if row.source else row.reason,
                    sampled(row), row.context, place.domain, batch.name,
                    selection.version_numbers.get(row.version_id),
                    selection.verdict_on(batch, row), state, audit.draw if audit else row.audit_draw,
                    row.subsample_id in calibrated,
                    codes_owed(row.reason, row.raters_needed, row.codings) if is_open else 0,
                    row.disputed, row.flagged, row.imported, bool(selection.amendments_to(row)),
                    row.sampling_weight, is_final(batch, row), *[about.get(name, "") for name in subgroups],
                ]  # fmt: skip

    write_counted(path, selection, [*LONG, *(f"{name}_" if name in LONG else name for name in subgroups)], rows())


def _evidence(subsample_id: int) -> set[int]:
    """The ids of the subsample's random sample, as far as it is coded."""
    subsample = Subsample.objects.select_related("item").get(pk=subsample_id)
    states, blind = read_states(subsample, subsample.responses.filter(in_sample=True)), blind_codes(subsample)
    return representative([state.case(timezone.now(), blind.get(state.id)) for state in states])


def write_ratings(path: Path, selection: ExportScope) -> None:
    """For each response, the machine's code as it stands or as an audit froze it, then ratings and amendments."""
    fields = ("external_id", "person_id", "confidence", "raters_needed")

    def rows() -> Iterator[list[Cell]]:
        for batch, chunk in selection.chunks(*fields, history=selection.lists_history):
            audits, ratings = _audits(chunk), _ratings(chunk)
            decisions = Decision.objects.filter(**_span(chunk), source__in=COMPONENTS).order_by("response_id", "id")
            decided = dict(decisions.values_list("response_id", "created_at"))
            for row in chunk:
                place, given = selection.places[row.subsample_id], ratings.get(row.id, ())
                sampled = in_reliability_sample(row.raters_needed, [one.purpose for one in given if one.first_blind])
                found = [_of_rating(rating) for rating in given]
                found += map(_of_amendment, selection.amendments_to(row))
                if (closed := selection.at_closing(row)).source in COMPONENTS:
                    found.insert(0, _of_machine(closed, "coding", decided.get(row.id), selection))
                elif row.id in audits:
                    audit, state = audits[row.id]
                    drawn = _of_machine(audit, "audit", audit.drawn_at, selection)
                    found.insert(0, drawn | {"audit": state, "blind_code": audit.human_code})
                common = {"response_id": row.external_id, "person_id": row.person_id, "item": place.item}
                common |= {"language": place.language, "batch": batch.name, "reliability_sample": sampled}
                for one in found:
                    cells = _NO_RATING | common | one | {"score": place.score(one["code"])}
                    yield list(cells.values())

    write_counted(path, selection, RATINGS, rows())


def _of_machine(coded: Any, purpose: str, time: datetime | None, selection: ExportScope) -> dict[str, Any]:
    own = {"rater": coded.source, "machine": True, "code": coded.code, "purpose": purpose, "time": in_utc(time)}
    return own | {"confidence": coded.confidence, "cascade_version": selection.version_numbers.get(coded.version_id)}


def _of_rating(rating: Any) -> dict[str, Any]:
    history = "history" if rating.purpose == Purpose.IMPORTED else f"history-{rating.purpose}"
    return {
        "rater": rating.user__username or rating.rater_name or history,
        "machine": False,
        "code": rating.code,
        "purpose": rating.purpose,
        "time": in_utc(rating.created_at),
        "seconds": rating.seconds,
        "withdrawn": rating.withdrawn_at is not None,
        "first_blind": rating.first_blind and rating.purpose != Purpose.ADJUDICATION,
        "merged_from": rating.merged_from,
        "guide_version": rating.guide_version,
    }


def _of_amendment(amendment: Amendment) -> dict[str, Any]:
    own = {"rater": amendment.user.username, "machine": False, "code": amendment.code}
    return own | {"purpose": "amendment", "time": in_utc(amendment.created_at)}


def _span(chunk: list[Any]) -> dict[str, int]:
    return {"response_id__gte": chunk[0].id, "response_id__lte": chunk[-1].id}


def _ratings(chunk: list[Any]) -> dict[int, list[Any]]:
    fields = ("user__username", "rater_name", "code", "purpose", "created_at", "seconds", "withdrawn_at")
    ratings = Rating.objects.filter(**_span(chunk)).order_by("response_id", "id")
    rows = ratings.values_list("response_id", *fields, "first_blind", "merged_from", "guide_version", named=True)
    return {response: list(group) for response, group in groupby(rows, attrgetter("response_id"))}


def _audits(chunk: list[Any]) -> dict[int, tuple[Audit, str]]:
    """By response, each with its part in the figures."""
    audits = Audit.objects.filter(**_span(chunk))
    sampled = set(audits.sampled().values_list("pk", flat=True))

    def state(audit: Audit) -> str:
        if audit.discarded or not audit.human_code:
            return "discarded" if audit.discarded else "waiting"
        return "counted" if audit.pk in sampled else "surplus"

    return {audit.response_id: (audit, state(audit)) for audit in audits}


def write_counted(path: Path, selection: ExportScope, header: Sequence[str], rows: Iterable[list[Cell]]) -> None:
    def counted() -> Iterator[list[Cell]]:
        for row in rows:
            selection.result.rows += 1
            yield row

    write_table(path, header, counted())


def in_utc(moment: datetime | None) -> str:
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ") if moment else ""
