"""Finds a file's rows that repeat stored responses or each other under other ids, so that none counts twice."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain

from django.db.models import QuerySet, Sum
from django.utils.translation import gettext as _

from scoring.cascade.records import HUMAN_SOURCES, Progress
from scoring.models import Batch, Response, Subsample
from scoring.services.imports.comparison import Reconciliation
from scoring.services.imports.request import OnConflict
from scoring.services.imports.staging.rows import LOOKUP
from scoring.tables.problems import listing
from scoring.tables.questions import ImportQuestion, Questions, Reply
from scoring.tables.repeats.between import Arrivals, RowOverlap, pair_repeat, pair_shared
from scoring.tables.repeats.entries import Pairs, Written, codes_agree, not_blank, text_key
from scoring.tables.repeats.within import Multiples, note_aliases, pair_within

_READ_PER_ROW = 100
"""The stored responses whose texts are read for each new one, so that an import's cost follows its own size."""
_FEWEST_ROWS = 2
_Key = tuple[str, str]
_Batches = frozenset[int]


@dataclass
class RepeatFinder:
    """Judges each subsample by its own rows and, where those are too few, by the whole file."""

    reconciliation: Reconciliation
    subsamples: dict[_Key, Subsample]
    questions: Questions
    copies: int = 0

    def __post_init__(self) -> None:
        self.stage, self.result = self.reconciliation.stage, self.reconciliation.result

    def run(self, progress: Progress) -> None:
        self._within(progress)
        self._between(progress)
        if self.copies:
            note = _(
                "Responses that seem to be another's copy: %(count)s. They were added, but of each pair only one "
                "teaches the cascade or counts as evidence."
            )
            self.result.warnings.append(note % {"count": f"{self.copies:,}"})

    def _within(self, progress: Progress) -> None:
        counted: dict[_Key, Multiples] = {}
        for key in self.stage.subsamples:
            progress(0.5 * len(counted) / len(self.stage.subsamples), "Looking for repeated rows")
            counted[key] = Multiples.of(not_blank(self.stage.written(*key)))
        whole = sum(counted.values(), Multiples())
        times = {key: max(own.times, whole.times) for key, own in counted.items()}
        suspect = [key for key, own in counted.items() if own.by_person or times[key] > 1]
        aliases: dict[str, str] = {}
        for key in (key for key in suspect if times[key] == 2):
            note_aliases(self.stage.written(*key), aliases)
        # In a large file, one item's rows may be pasted twice.
        pasted = {key for key in suspect if whole.is_pasted or (whole.times == 1 and counted[key].is_pasted)}
        text = _("Most rows of %(items)s stand in the file more than once, under other ids or none.")
        once = bool(pasted) and self._once("repeats:file", text % {"items": _items(pasted)}, ())
        for key in suspect:
            progress(0.5, "Looking for repeated rows")
            pairs = pair_within(self.stage.written(*key), counted[key], times[key], aliases)
            drops = once and key in pasted
            dropped = {row for row, first in pairs if drops and row.code in ("", first.code)}
            self.stage.drop(row.number for row in dropped)
            self.stage.repeats += len(dropped)
            self._mark([pair for pair in pairs if pair[0] not in dropped])

    def _between(self, progress: Progress) -> None:
        own: dict[_Key, dict[_Batches, RowOverlap]] = {}
        whole: dict[_Batches, RowOverlap] = defaultdict(RowOverlap)
        aliases: dict[str, str] = {}
        known = [key for key in self.stage.subsamples if key in self.subsamples]
        for key in known:
            progress(0.5 + 0.5 * len(own) / len(known), "Looking for repeated rows")
            own[key] = self._overlaps(key, aliases)
            for batches, overlap in own[key].items():
                whole[batches] += overlap
        repeated = {
            key: found
            for key, overlaps in own.items()
            if (found := [b for b, one in overlaps.items() if one.is_repeat or (whole[b].is_repeat and one.is_large)])
        }
        once = bool(repeated) and self._once("repeats:stored", _describe(repeated), chain(*chain(*repeated.values())))
        for key, overlaps in own.items():
            progress(1.0, "Looking for repeated rows")
            found = repeated.get(key, [])
            largely = frozenset(chain(*found))
            shared = {
                batch: whole[batches]
                for batches, overlap in overlaps.items()
                for batch in batches - largely
                if len(batches) == 1 and (overlap.same or whole[batches].shares_rows)
            }
            if not (found or shared):
                continue
            rows = self.stage.written(*key)
            stored = self._stored(key, not_blank(rows))[0]
            olds = [old for batch in sorted(largely) for old in stored[batch]]
            pairs, possible = pair_repeat(rows, olds, all(whole[one].by_person for one in found), aliases)
            self._settle(key, pairs, once)
            self._settle(key, possible, once=False)
            pairs += possible
            for batch, overlap in shared.items():
                paired = {row for row, _old in pairs}
                rows = [row for row in rows if row not in paired]
                texts = overlap.shares_rows and not overlap.by_person
                pairs = pair_shared(rows, stored[batch], people=overlap.same_people, texts=texts)
                self._settle(key, pairs, once=False)

    def _overlaps(self, key: _Key, aliases: dict[str, str]) -> dict[_Batches, RowOverlap]:
        """With each batch, and with all that were read whole, since a file may join many small ones."""
        rows = not_blank(self.stage.written(*key))
        stored, unread = self._stored(key, rows)
        stored = {batch: texts for batch, olds in stored.items() if (texts := not_blank(olds))}
        arrivals = Arrivals(rows if stored else [])
        found = {
            frozenset([batch]): arrivals.people_overlap(olds, unread[batch])
            if batch in unread
            else arrivals.overlap(olds, aliases)
            for batch, olds in stored.items()
        }
        if len(read := frozenset(stored.keys() - unread.keys())) > 1:
            found[read] = arrivals.overlap([old for batch in read for old in stored[batch]], aliases)
        return found

    def _stored(self, key: _Key, rows: list[Written]) -> tuple[dict[int, list[Written]], dict[int, int]]:
        """The responses by batch; and the size of each batch of which only the rows' own people were read."""
        subsample = self.subsamples[key]
        tallies = subsample.tallies.filter(count__gt=0).values_list("batch")
        sizes = dict(tallies.annotate(size=Sum("count")).order_by("-batch"))
        history = set(tallies.filter(imported=True).values_list("batch", flat=True))
        allowance, unread = _READ_PER_ROW * len(rows) * (len(rows) >= _FEWEST_ROWS), {}
        for batch in sorted(sizes, key=lambda batch: batch not in history):
            if sizes[batch] > allowance:
                unread[batch] = sizes[batch]
            else:
                allowance -= sizes[batch]
        responses = Response.objects.filter(subsample=subsample, copy_of="")
        queries = [responses.filter(batch__in=sizes.keys() - unread.keys())]
        people = sorted({row.person for row in rows if row.person}) if unread else []
        for start in range(0, len(people), LOOKUP):
            queries.append(responses.filter(batch__in=unread, person_id__in=people[start : start + LOOKUP]))
        stored: dict[int, list[Written]] = defaultdict(list)
        for batch, old in chain(*(self._read(key, query) for query in queries)):
            stored[batch].append(old)
        return stored, unread

    def _read(self, key: _Key, responses: QuerySet[Response]) -> list[tuple[int, Written]]:
        merges = self.reconciliation.merges.get(key[0], {})
        rows = responses.values_list("id", "batch", "external_id", "person_id", "text", "context", "code", "source")
        return [
            (batch, Written(pk, name, person, text_key(text, context), merges.get(code, code) * (by in HUMAN_SOURCES)))
            for pk, batch, name, person, text, context, code, by in sorted(rows)
        ]

    def _settle(self, key: _Key, pairs: Pairs, once: bool) -> None:
        subsample = self.subsamples[key].pk
        if once:
            # Without the person, the same text with another code may well be another student's: it stays, as a copy.
            refuses = self.reconciliation.choice is OnConflict.REFUSE
            same = {
                row.number: old.response_id
                for row, old in pairs
                if not refuses or codes_agree(row.code, old.code) or (row.person and row.person == old.person)
            }
            self.reconciliation.take_once(subsample, key[0], same)
            pairs = [pair for pair in pairs if pair[0].number not in same]
        # The one with a person's code is the one that teaches.
        self._mark([(row, old) for row, old in pairs if old.code or not row.code])
        if uncoded := {old.number: row.response_id for row, old in pairs if row.key and row.code and not old.code}:
            self.reconciliation.superseded.setdefault(subsample, {}).update(uncoded)
            self.copies += len(uncoded)

    def _mark(self, pairs: Pairs) -> None:
        pairs = [pair for pair in pairs if pair[0].key]
        self.stage.mark_copies((original.response_id, row.number) for row, original in pairs)
        self.copies += len(pairs)

    def _once(self, key: str, text: str, batches: Iterable[int]) -> bool:
        if self.reconciliation.choice is OnConflict.ADD:
            return False
        replies = (
            Reply("once", _("Take the repeated rows once")),
            Reply("add", _("Add them all the same, as copies that teach nothing"), "--on-conflict add"),
        )
        if once := self.questions.ask(ImportQuestion(key, text, replies, proposal="once")) == "once":
            self.reconciliation.repeated = {*(self.reconciliation.repeated or ()), *batches}
        return once


def _items(keys: set[_Key] | dict[_Key, list[_Batches]]) -> str:
    return listing(sorted({item for item, _language in keys}), 5)


def _describe(repeated: dict[_Key, list[_Batches]]) -> str:
    # Where one batch accounts for the repeat, the others need no mention.
    ids = {batch for found in repeated.values() for one in found if len(one) == min(map(len, found)) for batch in one}
    names = listing([f"“{name}”" for name in Batch.objects.filter(pk__in=ids).values_list("name", flat=True)], 5)
    text = _("The file largely repeats batch %(batches)s in %(items)s, though ids, order or spelling may differ.")
    return text % {"batches": names, "items": _items(repeated)}
