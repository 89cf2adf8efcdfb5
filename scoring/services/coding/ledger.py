"""The one place where a response's state changes: under its subsample's lock, with its decision and its tally."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import datetime
from functools import cached_property
from itertools import compress
from operator import ne
from typing import Any, NamedTuple

from django.db import connection, transaction
from django.db.models import QuerySet
from django.http import Http404

from scoring.cascade.records import COMPONENTS, HUMAN_SOURCES, Case, Json, Reason
from scoring.models import Assessment, Batch, Code, Decision, Item, Response, Subsample, Tally
from scoring.services.bulk import add_to_rows, in_utc, insert_rows, select_objects, select_rows, update_rows
from scoring.services.turns import lined_up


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
    never_teaches: bool
    page: int | None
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

    @property
    def groupable(self) -> bool:
        """Whether it may be coded together with others: nobody has coded it, and no sample needs its blind code."""
        # One that was drawn for calibration while it lay on a page keeps its reason, and leaves that sample.
        calibrates = self.in_sample and self.reason in (Reason.CALIBRATION, Reason.RETURNED)
        sampled = calibrates or self.audited or self.raters_needed > 1
        return not (sampled or self.closed or self.flagged or self.codings or self.source not in ("", *COMPONENTS))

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
            in_sample=self.in_sample and not self.page and (self.still_evidence or not self.excluded),
            audited=self.audited,
            reason=Reason(self.reason) if self.reason else None,
            movable=self.movable(now),
            # An excluded code will never be a vote, so no sample may wait for it.
            closed=self.closed or self.excluded or self.before_refutation,
            blind_code=blind_code,
            page=self.page,
        )


def codes_owed(reason: str, raters_needed: int, codings: int) -> int:
    """By raters or, for a disagreement, by a lead."""
    return max(raters_needed - codings, 1) if reason else 0


COLUMNS = State._fields[: State._fields.index("closed")]
STATE_COLUMNS = ", ".join(f'r."{column}"' for column in COLUMNS) + ", b.state"
"""For plain SQL, from `RESPONSES`."""
RESPONSES = "scoring_response r JOIN scoring_batch b ON b.id = r.batch_id"
_CODE = COLUMNS.index("code")
DECISION_COLUMNS = ("response_id", "code", "source", "reason", "confidence", "version_id", "rating_id", "evidence")

_TALLY_KEY = ("subsample_id", "batch_id", "imported", "source", "reason")
_TALLIED = ("count", "audited", "second_codings", "codes_owed")

_OPEN: ContextVar["Ledger | None"] = ContextVar("ledger", default=None)


def read_states(subsample: Subsample, responses: QuerySet[Response] | None = None) -> list[State]:
    """The subsample's responses, or those among `responses`, less any that are still loading."""
    if responses is None:  # The ORM would take as long again to convert their values.
        return _select_states(subsample, subsample.item.merges(), "r.subsample_id = %(subsample)s")
    batches = dict(Batch.objects.filter(tallies__subsample=subsample).values_list("pk", "state").order_by())
    rows = responses.filter(subsample=subsample)
    merges, first = subsample.item.merges(), subsample.first_sampled_batch
    return [
        State._make((*row, batches[row[1]] == Batch.State.CLOSED, merges.get(row[_CODE], ""), row[1] < first))
        for row in rows.order_by().values_list(*COLUMNS)
        if batches.get(row[1], Batch.State.LOADING) != Batch.State.LOADING
    ]


def _select_states(subsample: Subsample, merges: dict[str, str], condition: str, **parameters: Any) -> list[State]:
    sql = f"SELECT {STATE_COLUMNS} FROM {RESPONSES} WHERE {condition} AND b.state != 'loading'"
    rows, first = select_rows(sql, subsample=subsample.pk, **parameters), subsample.first_sampled_batch
    return [state_from(row, merges.get(row[_CODE], ""), row[1] < first) for row in rows]


def last_decision() -> int:
    """Under a subsample's lock, every later decision on its responses has a higher id."""
    return select_rows("SELECT coalesce(max(id), 0) FROM scoring_decision")[0][0]


def codes_of(item: Item) -> list[Code]:
    order = "c.score IS NULL, c.score, c.value"
    rows = select_objects({"c": Code}, f"FROM scoring_code c WHERE c.item_id = %(item)s ORDER BY {order}", item=item.pk)
    return [code for (code,) in rows]


def state_from(row: Sequence[Any], merged_into: str = "", before_refutation: bool = False) -> State:
    """From `STATE_COLUMNS`."""
    state = tuple.__new__(State, (*row[:-1], row[-1] == "closed", merged_into, before_refutation))
    return state._replace(leased_until=in_utc(state.leased_until)) if state.leased_until else state


class Ledger:
    """Collects changes to one locked subsample, and writes them before the next read and at the end."""

    def __init__(self, subsample: Subsample, version_matches: bool, version_trained_on: int) -> None:
        """Every code needs these two facts on the live version."""
        self.subsample = subsample
        self.assessment: Assessment = subsample.item.assessment
        self.version_matches, self.version_trained_on = version_matches, version_trained_on
        self._changes: dict[int, tuple[State, State]] = {}
        self._decisions: list[tuple[Any, ...]] = []

    def states(self, responses: QuerySet[Response] | None = None) -> list[State]:
        self.flush()
        return read_states(self.subsample, responses)

    def state(self, response_id: int) -> State:
        self.flush()
        ours = "r.id = %(id)s AND r.subsample_id = %(subsample)s"
        if not (states := _select_states(self.subsample, {}, ours, id=response_id)):
            raise Http404
        return states[0]

    def states_of(self, ids: Sequence[int]) -> list[State]:
        """Those that are still there."""
        return self.states_where(f"r.id IN ({', '.join(map(str, ids))})") if ids else []

    def decided_since(self, decision_id: int) -> list[State]:
        return self.states_where("r.id IN (SELECT response_id FROM scoring_decision WHERE id > %(id)s)", id=decision_id)

    def states_where(self, condition: str, **parameters: Any) -> list[State]:
        """The SQL `condition` on `RESPONSES` must name ids. Adding 0 keeps the planner off the subsample's indexes."""
        self.flush()
        merges = {code.value: code.merged_into for code in self.codes if code.retired}
        ours = f"{condition} AND r.subsample_id + 0 = %(subsample)s"
        return _select_states(self.subsample, merges, ours, **parameters)

    def rename_code(self, old: str, new: str, first_id: int, last_id: int) -> None:
        """In the open responses with ids in this range. No tally counts by code."""
        self.flush()
        holders = """id BETWEEN %(first)s AND %(last)s AND subsample_id + 0 = %(subsample)s AND code = %(old)s
            AND batch_id + 0 IN (SELECT id FROM scoring_batch WHERE state = 'open')"""
        values: dict[str, Any] = {"first": first_id, "last": last_id, "subsample": self.subsample.pk}
        values |= {"old": old, "new": new, "evidence": json.dumps({"merged_from": old})}
        with connection.cursor() as cursor:
            cursor.execute(
                "INSERT INTO scoring_decision (response_id, code, source, reason, confidence, version_id, evidence)"
                " SELECT id, %(new)s, source, reason, confidence, version_id, %(evidence)s"
                f" FROM scoring_response WHERE {holders}",
                values,
            )
            cursor.execute(f"UPDATE scoring_response SET code = %(new)s WHERE {holders}", values)

    @cached_property
    def codes(self) -> list[Code]:
        """The item's. They change only under the locks of all its subsamples."""
        return codes_of(self.subsample.item)

    def change(
        self,
        before: State,
        after: State,
        *,
        evidence: Json | None = None,
        rating_id: int | None = None,
        amending: bool = False,
        rewritten: bool = False,
    ) -> State:
        """Record a change, and a decision if it touches the text, the code, its source or the reason to wait."""
        if after.audit_draw is not None and after.source not in COMPONENTS and not after.closed:
            after = after._replace(audit_draw=None)
        adopted = after.version_id != before.version_id and before.lacks_version
        recoded = (before.code, before.source, before.reason) != (after.code, after.source, after.reason)
        if adopted or rewritten or recoded:
            if before.closed and not amending:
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
        if rows := [(self.subsample.pk, *cell, *delta) for cell, delta in deltas.items() if any(delta)]:
            add_to_rows(Tally, _TALLY_KEY, _TALLIED, rows)


def add_tallies(tallies: Iterable[Tally], batch: Batch) -> None:
    """Add another batch's counts to this one's. The caller holds their subsamples' locks."""
    rows = [
        [batch.pk if name == "batch_id" else getattr(tally, name) for name in (*_TALLY_KEY, *_TALLIED)]
        for tally in tallies
    ]
    add_to_rows(Tally, _TALLY_KEY, _TALLIED, rows)


def leave_queue(batch: Batch) -> None:
    """Nobody will code its responses any more. The caller holds its subsamples' locks."""
    batch.responses.filter(wanted__gt=0).update(wanted=0, leased_until=None)


def _update_responses(changes: list[tuple[State, State]]) -> None:
    """One statement for each set of changed columns, which spares the indexes on the others."""
    statements: dict[tuple[bool, ...], list[list[Any]]] = defaultdict(list)
    for before, after in changes:
        changed = tuple(map(ne, before[: len(COLUMNS)], after))
        values = [*compress(after, changed), after.id]
        if after.leased_until:
            values = list(map(connection.ops.adapt_unknown_value, values))
        statements[changed].append(values)
    for changed, rows in statements.items():
        if any(changed):
            update_rows(Response, list(compress(COLUMNS, changed)), rows)


@contextmanager
def ledger_for(subsample_id: int) -> Iterator[Ledger]:
    """One transaction that holds the subsample's row lock; on SQLite, beginning it locks the whole database.

    Inside another for the same subsample it is that one, and so an error must end them both.
    """
    if (outer := _OPEN.get()) and outer.subsample.pk == subsample_id:
        outer.flush()
        yield outer
        outer.flush()
        return
    with lined_up(), transaction.atomic():
        ledger = _lock(subsample_id)
        opened = _OPEN.set(ledger)
        try:
            yield ledger
        finally:
            _OPEN.reset(opened)
        ledger.flush()


def _lock(subsample_id: int) -> Ledger:
    lock = " FOR NO KEY UPDATE OF s" if connection.vendor == "postgresql" else ""
    rows = select_objects(
        {"s": Subsample, "i": Item, "a": Assessment},
        """, v.matches, v.trained_on FROM scoring_subsample s
        JOIN scoring_item i ON i.id = s.item_id JOIN scoring_assessment a ON a.id = i.assessment_id
        LEFT JOIN scoring_cascadeversion v ON v.id = s.live_version_id WHERE s.id = %(id)s"""
        + lock,
        id=subsample_id,
    )
    if not rows:
        raise Subsample.DoesNotExist
    subsample, item, assessment, matches, trained_on = rows[0]
    subsample.item, item.assessment = item, assessment
    return Ledger(subsample, bool(matches), trained_on or 0)


def lock_subsamples(subsamples: QuerySet[Subsample]) -> list[int]:
    """Lock many for the rest of the transaction, always in one order so that two callers cannot deadlock."""
    chosen = Subsample.objects.filter(pk__in=subsamples.values("pk")).order_by("pk")
    return list(chosen.select_for_update(no_key=True).values_list("pk", flat=True))
