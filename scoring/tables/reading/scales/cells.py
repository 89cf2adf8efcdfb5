"""Reads each row's code, and notes how the file uses it."""

from array import array
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

from scoring.cascade.records import Missing
from scoring.errors import OmethiError, flag
from scoring.tables import limits
from scoring.tables.codes import Meaning, Scheme, Uncoded, as_number, canonical_code, is_no_code, missing_kind
from scoring.tables.problems import excerpt, listing
from scoring.tables.reading.files.grid import DateCell
from scoring.tables.reading.mapping import ColumnMap, RawResponse
from scoring.tables.reading.scales.proposals import missing_meaning

Declared = Callable[[str, str], tuple[Meaning | None, str]]
"""The meaning and the label that a file or its system gives to a code of an item."""


@dataclass
class Use:
    """How a file uses one code of one item."""

    rows: "array[int]" = field(default_factory=lambda: array("I"))
    """Those in which it stands on a written answer."""
    sample: str = ""
    on_blank: bool = False
    given: Meaning | None = None
    """By an option, a column of kinds of missing, or a declaration."""
    scores: set[float] = field(default_factory=set)
    """From a column of scores beside the codes."""
    label: str = ""


class CodeCells:
    """The codes of one file."""

    def __init__(self, schemes: dict[str, Scheme], mapping: ColumnMap, declared: Declared, *, score_is_code: bool):
        self.schemes = schemes
        self.uses: dict[str, dict[str, Use]] = defaultdict(dict)
        """By item and code."""
        self.uncoded: set[tuple[str, str]] = set()
        """The items and codes that turned out to stand for no code. A second pass leaves them out."""
        self.options: dict[str, Meaning] = {}
        """What the user said of single codes, by their lower case."""
        for cell, kind in mapping.missing.items():
            code = canonical_code(cell)
            if (meaning := kind or as_number(code)) is not None:
                self.options[code if as_number(code) is not None else code.casefold()] = meaning
        self.options |= {canonical_code(code).casefold(): score for code, score in mapping.scores.items()}
        self.recalled = {canonical_code(code) for code in mapping.recalled}
        self._declared, self._score_is_code = declared, score_is_code
        self._seen: dict[tuple[str, str, str, str, bool], tuple[str, array[int] | None]] = {}

    def start_again(self) -> None:
        self.uses.clear()
        self._seen.clear()

    def read(self, item: str, entry: RawResponse) -> str:
        """The item's code that the row gives, or ""."""
        blank = not entry.text.strip()
        key = item, entry.code, entry.score, entry.missing_kind, blank
        code, rows = self._seen.get(key) or self._seen.setdefault(key, self._first(item, entry, blank))
        if rows is not None:
            rows.append(entry.row)
        return code

    def second(self, item: str, cell: str) -> str:
        """A code that only measures agreement. Raises if the item cannot have it."""
        key = item, "", "", cell, False
        if key not in self._seen:
            code = "" if is_no_code(cell) else self._spelt(item, canonical_code(cell))
            if code and code not in self.schemes[item].codes and code not in self.uses[item]:
                if as_number(code) is None:
                    raise OmethiError(f"{excerpt(code)} is no code of item {item}.")
                code = self._first(item, RawResponse(0, item, "", code=code), blank=False)[0]
            self._seen[key] = "" if (item, code) in self.uncoded else code, None
        return self._seen[key][0]

    def _spelt(self, item: str, code: str) -> str:
        scheme, uses = self.schemes[item], self.uses[item]
        return code if code in scheme.codes or code in uses else scheme.respelt(code, uses) or code

    def _first(self, item: str, entry: RawResponse, blank: bool) -> tuple[str, "array[int] | None"]:
        if isinstance(entry.code, DateCell):
            raise OmethiError(f"the code is the date {entry.code}. Format the column as text and type it again.")
        scheme = self.schemes[item]
        code = self._spelt(item, canonical_code(entry.code.strip() or (entry.score if self._score_is_code else "")))
        declared, label = self._declared(item, code)
        kind = None if is_no_code(entry.missing_kind) else missing_kind(entry.missing_kind)
        given = self.options.get(code.casefold(), kind or declared)
        # Beside `partial` and `full`, `none` is a code. That is settled once the item's other codes are known.
        may_be_word = code.casefold() == "none" and not scheme.declared
        is_empty = is_no_code(code) and code not in scheme.codes and given is None and not may_be_word
        if not code or is_empty or given is Uncoded.UNCODED or (item, code) in self.uncoded:
            return "", None
        if code not in scheme.codes:
            self._admit(scheme, code, given, blank)
        elif isinstance(declared, Missing) and given is declared and scheme.codes[code].score:
            raise OmethiError(
                f"the file declares code {excerpt(code)} missing, but item {item} gives it a score. Edit the item's "
                f"codes, or say that it is a score{flag(f'--missing {code}=score')}."
            )
        use = self.uses[item].setdefault(code, Use(label=label))
        use.given = use.given if given is None else given
        use.on_blank |= blank
        if not blank and entry.text:
            use.sample = use.sample or f"row {entry.row}: {entry.text[:80]}"
        if (score := as_number(canonical_code(entry.score))) is not None:
            use.scores.add(score)
        return code, None if blank else use.rows

    def _admit(self, scheme: Scheme, code: str, given: Meaning | None, blank: bool) -> None:
        number, usual = as_number(code), missing_meaning(code)
        within = scheme.bounds and number is not None and scheme.bounds[0] <= number <= scheme.bounds[1]
        is_explained = given is not None and given != number
        if scheme.declared and not (within or is_explained or (blank and usual is not None)):
            hint = f" If it is a missing code, say so{flag(f'--missing {code}={usual}')}." * isinstance(usual, Missing)
            if number is not None and not number.is_integer() and not scheme.bounds:
                hint = f" For part scores, import with an items file that has min_score and max_score{flag('--items')}."
            codes = listing(list(scheme.codes))
            raise OmethiError(f"code {excerpt(code)} is not one of item {scheme.item}'s codes ({codes}).{hint}")
        if len(code) > limits.CODE_LENGTH or not code.isprintable():
            raise OmethiError(
                f"{excerpt(code)} is no code: a code is one line of up to {limits.CODE_LENGTH} characters."
            )
        if len({*scheme.codes, *self.uses[scheme.item], code}) > limits.CODES_PER_ITEM:
            raise OmethiError(
                f"item {scheme.item} has over {limits.CODES_PER_ITEM} different codes. Is this the column of codes?"
            )
