"""The one place where a response's state changes: under its subsample's lock, with its decision and its tally."""

import json
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from datetime import datetime
from typing import Any, NamedTuple

from django.db import connection, transaction
from django.db.models import QuerySet

from scoring.cascade.records import COMPONENTS, HUMAN_SOURCES, Case, Json, Reason
from scoring.models import Assessment, Batch, Decision, Response, Subsample, Tally
from scoring.services.bulk import add_to_row, insert_rows, update_rows
from scoring.services.prepared import only, prepared


class State(NamedTuple):
    """A response without its text. A tuple, since routing handles tens of thousands while it holds the lock."""

    id: int
    batch_id: int
    draw: float
    imported: bool
    match_key: str
    code: str
    source: str
    reason: str
    confidence: float | None
    version_id: int | None
    wanted: int
    rank: float
    leased_until: datetime | None
    raters_needed: int
    codings: int
    disputed: bool
    flagged: bool
    audited: bool
    audit_draw: float | None
    in_sample: bool
    excluded: bool
    still_evidence: bool
    closed: bool
    merged_into: str = ""
    """What its code teaches, where a closed batch keeps one that was merged away."""
    before_refutation: bool = False

    @property
    def vote(self) -> str | None:
        teaches = self.source in HUMAN_SOURCES and not (self.excluded or self.disputed)
        return (self.merged_into or self.code) if teaches else None

    @property
    def codes_owed(self) -> int:
        return codes_owed(self.reason, self.raters_needed, self.codings)

    @property
    def lacks_version(self) -> bool:
        """It has a machine code from an imported file, which no version here has decided yet."""
        return self.source in COMPONENTS and self.version_id is None

    def leased(self, now: datetime) -> bool:
        return self.leased_until is not None and self.leased_until > now

    def movable(self, now: datetime) -> bool:
        """Whether the cascade may code it, or take its code back."""
        return not (
            self.closed
            or self.source in HUMAN_SOURCES
            or self.codings
            or self.flagged
            or self.raters_needed > 1
            or self.reason == Reason.RETURNED
            or self.leased(now)
        )

    def case(self, now: datetime, blind_code: str | None = None) -> Case:
        return Case(
            id=self.id,
            batch=self.batch_id,
            draw=self.draw,
            key=self.match_key,
            vote=self.vote,
            imported=self.imported,
            in_sample=self.in_sample and (self.still_evidence or not self.excluded),
            audited=self.audited,
            reason=Reason(self.reason) if self.reason else None,
            movable=self.movable(now),
            # An excluded code will never be a vote, so no sample may wait for it.
            closed=self.closed or self.excluded or self.before_refutation,
            blind_code=blind_code,
        )


def codes_owed(reason: str, raters_needed: int, codings: int) -> int:
    """By raters or, for a disagreement, by a lead."""
    return max(raters_needed - codings, 1) if reason else 0


COLUMNS = State._fields[: State._fields.index("closed")]
_CODE = COLUMNS.index("code")
DECISION_COLUMNS = ("response_id", "code", "source", "reason", "confidence", "version_id", "rating_id", "evidence")

_SQLITE_WRITER = threading.Lock()


def read_states(subsample: Subsample, responses: QuerySet[Response] | None = None) -> list[State]:
    """The subsample's responses, or those among `responses`, less any that are still loading."""
    batches = dict(Batch.objects.filter(tallies__subsample=subsample).values_list("pk", "state").order_by())
    rows = (Response.objects.all() if responses is None else responses).filter(subsample=subsample)
    merges, first = subsample.item.merges(), subsample.first_sampled_batch
    return [
        State._make((*row, batches[row[1]] == Batch.State.CLOSED, merges.get(row[_CODE], ""), row[1] < first))
        for row in rows.order_by().values_list(*COLUMNS)
        if batches.get(row[1], Batch.State.LOADING) != Batch.State.LOADING
    ]


@prepared
def _state_rows(subsample_id: int, response_id: int) -> QuerySet[Response, Any]:
    return (
        Response.objects.visible().filter(subsample=subsample_id, pk=response_id).values_list(*COLUMNS, "batch__state")
    )


class Ledger:
    """Collects changes to one locked subsample, and writes them before the next read and at the end."""

    def __init__(self, subsample: Subsample) -> None:
        self.subsample = subsample
        self.assessment: Assessment = subsample.item.assessment
        self._changes: dict[int, tuple[State, State]] = {}
        self._decisions: list[tuple[Any, ...]] = []

    def states(self, responses: QuerySet[Response] | None = None) -> list[State]:
        self.flush()
        return read_states(self.subsample, responses)

    def state(self, response_id: int) -> State:
        self.flush()
        *columns, batch_state = only(_state_rows(self.subsample.pk, response_id))
        return State._make((*columns, batch_state == Batch.State.CLOSED, "", False))

    def change(
        self, before: State, after: State, *, evidence: Json | None = None, rating_id: int | None = None
    ) -> State:
        """Record a change, and a decision if it touches the code, its source or the reason to wait."""
        if after.audit_draw is not None and after.source not in COMPONENTS:
            after = after._replace(audit_draw=None)
        adopted = after.version_id != before.version_id and before.lacks_version
        if adopted or (before.code, before.source, before.reason) != (after.code, after.source, after.reason):
            if before.closed:
                raise ValueError(f"Response {before.id} is in a closed batch.")
            decided = (after.id, after.code, after.source, after.reason, after.confidence, after.version_id)
            self._decisions.append((*decided, rating_id, json.dumps(evidence) if evidence else None))
        if after != before:
            stored = self._changes[before.id][0] if before.id in self._changes else before
            self._changes[before.id] = (stored, after)
        return after

    def flush(self) -> None:
        changes, decisions = list(self._changes.values()), self._decisions
        self._changes, self._decisions = {}, []
        if changes:
            _update_responses(changes)
            self._update_tallies(changes)
        if decisions:
            insert_rows(Decision, DECISION_COLUMNS, decisions)

    def _update_tallies(self, changes: list[tuple[State, State]]) -> None:
        deltas: dict[tuple[int, bool, str, str], list[int]] = defaultdict(lambda: [0, 0, 0, 0])
        for before, after in changes:
            for state, sign in ((before, -1), (after, 1)):
                delta = deltas[state.batch_id, state.imported, state.source, state.reason]
                delta[0] += sign
                delta[1] += sign * state.audited
                delta[2] += sign * max(state.codings - 1, 0)
                delta[3] += sign * state.codes_owed
        for cell, delta in deltas.items():
            if any(delta):
                add_to_tally(Cell(self.subsample.pk, *cell), delta)


class Cell(NamedTuple):
    """What one tally counts."""

    subsample_id: int
    batch_id: int
    imported: bool
    source: str
    reason: str


TALLIED = ("count", "audited", "second_codings", "codes_owed")


def add_to_tally(cell: Cell, amounts: Iterable[int]) -> None:
    """The amounts are those of `TALLIED`. The caller holds the subsample's lock."""
    add_to_row(Tally, cell._asdict(), dict(zip(TALLIED, amounts, strict=True)))


def _update_responses(changes: list[tuple[State, State]]) -> None:
    """One statement for each set of changed columns, which spares the indexes on the others."""
    statements: dict[tuple[str, ...], list[list[Any]]] = defaultdict(list)
    for before, after in changes:
        changed = {name: new for name, old, new in zip(COLUMNS, before, after, strict=False) if old != new}
        if "leased_until" in changed:
            changed["leased_until"] = connection.ops.adapt_datetimefield_value(after.leased_until)
        if changed:
            statements[tuple(changed)].append([*changed.values(), after.id])
    for columns, rows in statements.items():
        update_rows(Response, columns, rows)


@contextmanager
def ledger_for(subsample_id: int) -> Iterator[Ledger]:
    """One transaction that holds the subsample's row lock; on SQLite, beginning it locks the whole database."""
    # SQLite's waiting writers sleep ever longer between tries, so this process's threads line up here instead.
    lines_up = connection.vendor == "sqlite" and not connection.in_atomic_block
    with _SQLITE_WRITER if lines_up else nullcontext(), transaction.atomic():
        if not (found := _lock(subsample_id)):
            raise Subsample.DoesNotExist
        ledger = Ledger(found[0])
        yield ledger
        ledger.flush()


@prepared
def _lock(subsample_id: int) -> QuerySet[Subsample]:
    locked = Subsample.objects.select_for_update(of=["self"], no_key=True).select_related("item__assessment")
    return locked.defer("transformer_part", "reference_part").filter(pk=subsample_id)


def lock_subsamples(subsamples: QuerySet[Subsample]) -> list[int]:
    """Lock many for the rest of the transaction, always in one order so that two callers cannot deadlock."""
    chosen = Subsample.objects.filter(pk__in=subsamples.values("pk")).order_by("pk")
    return list(chosen.select_for_update(no_key=True).values_list("pk", flat=True))
