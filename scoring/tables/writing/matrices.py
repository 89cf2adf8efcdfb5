"""Writes person by item matrices of scores or codes."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from scoring.cascade.records import Missing
from scoring.tables.codes import CodeSpec, as_number, kind_label
from scoring.tables.problems import listing
from scoring.tables.writing.formats import Cell, format_of, plain, replacing, write_table
from scoring.tables.writing.spss import Variable, write_sav

WAITING = "waiting"
"""Stands in a matrix of codes for a response that has none yet."""

_SPSS_MISSING = {
    Missing.OMITTED: -99,
    Missing.INVALID: -98,
    Missing.NOT_REACHED: -96,
    Missing.NOT_ADMINISTERED: -94,
    WAITING: -90,
}


@dataclass(frozen=True)
class MatrixItem:
    """A column of a matrix."""

    key: str
    label: str
    codes: Sequence[CodeSpec]
    highest: float = 0
    """The full marks, among the codes that can still be given."""


@dataclass(frozen=True, slots=True)
class Person:
    """A row of a matrix."""

    id: str
    about: Sequence[Cell]
    codes: Mapping[str, CodeSpec | None]
    """By item. None is a response that waits, and an item that was not administered is absent."""
    highest: Mapping[str, float] = field(default_factory=dict)
    """By item, the highest score that their batch has kept from before a merge."""


@dataclass(frozen=True)
class Matrix:
    """The people can be read once."""

    items: Sequence[MatrixItem]
    people: Iterable[Person]
    about: Sequence[str] = ()
    """The names of the columns between the person's id and the items."""
    zero: Collection[Missing] = ()
    """The kinds of missing that score 0."""
    notes: list[str] = field(default_factory=list)
    """What its writer has to tell the user."""

    def header(self) -> list[str]:
        taken = {item.key for item in self.items}
        return [*(f"{name}_" if name in taken else name for name in ("person_id", *self.about)), *self.keys()]

    def keys(self) -> list[str]:
        return [item.key for item in self.items]

    def scores(self, person: Person) -> list[int | float | str]:
        """For each item a score, or else the kind of missing or `WAITING`."""
        absent = CodeSpec("", None, missing=Missing.NOT_ADMINISTERED)
        return [self._score(person.codes.get(item.key, absent)) for item in self.items]

    def note_scales(self) -> None:
        """TAM and ConQuest take an item's categories to be the whole numbers from 0."""
        scales = {item.key: [code.score for code in item.codes if code.score is not None] for item in self.items}
        notes = {
            "These items have part scores, but TAM takes whole numbers from 0. Multiply their scores first, by 2 for "
            "half points": [key for key, scale in scales.items() if any(score % 1 for score in scale)],
            "These items' scores do not start at 0, but TAM and ConQuest count categories from 0. Subtract each one's "
            "lowest score first": [key for key, scale in scales.items() if min(scale, default=0) != 0],
        }
        self.notes.extend(f"{note}: {listing(keys)}." for note, keys in notes.items() if keys)

    def _score(self, code: CodeSpec | None) -> int | float | str:
        if code is None:
            return WAITING
        if code.score is not None:
            return plain(code.score)
        return 0 if code.missing in self.zero else code.missing or Missing.INVALID


def write_scores(path: Path, matrix: Matrix) -> None:
    """Whatever has no score is NA, or in SPSS a declared missing value that tells why."""
    matrix.note_scales()
    in_spss = format_of(path) == "sav"
    missing = _SPSS_MISSING if in_spss else {}
    rows = (
        [person.id, *person.about, *(missing.get(s) if isinstance(s, str) else s for s in matrix.scores(person))]
        for person in matrix.people
    )
    if in_spss:
        _write_spss(path, matrix, [_score_labels(item) for item in matrix.items], rows)
    else:
        write_table(path, matrix.header(), rows, empty="NA")


def write_codes(path: Path, matrix: Matrix) -> None:
    """Codes as they were given. An item that was not administered is empty."""
    if format_of(path) == "sav":
        _write_spss_codes(path, matrix)
        return

    def cells(person: Person) -> dict[str, str]:
        return {item: code.value if code else WAITING for item, code in person.codes.items()}

    keys = matrix.keys()
    write_table(path, matrix.header(), ([p.id, *p.about, *map(cells(p).get, keys)] for p in matrix.people))


def _write_spss_codes(path: Path, matrix: Matrix) -> None:
    numbers = {item.key: _code_numbers(item) for item in matrix.items}

    def number(person: Person, item: str) -> float:
        if item not in person.codes:
            return _SPSS_MISSING[Missing.NOT_ADMINISTERED]
        if (code := person.codes[item]) is None:
            return _SPSS_MISSING[WAITING]
        return _SPSS_MISSING[code.missing or Missing.INVALID] if code.score is None else numbers[item][code.value]

    def rows() -> Iterator[list[Cell]]:
        for person in matrix.people:
            yield [person.id, *person.about, *(number(person, item) for item in numbers)]

    labels = [
        {numbers[item.key][c.value]: f"{c.value} {c.label}".strip() for c in item.codes if c.score is not None}
        for item in matrix.items
    ]
    _write_spss(path, matrix, labels, rows())


def _code_numbers(item: MatrixItem) -> dict[str, float]:
    """A code's own number. Where that would merge `00` with `0`, or a code is a word, its place in the list."""
    values = [code.value for code in item.codes if code.score is not None]
    numbers = {value: number for value in values if (number := as_number(value)) is not None and number > -90}
    if len(set(numbers.values())) == len(values):
        return numbers
    return {value: place for place, value in enumerate(values, 1)}


def _score_labels(item: MatrixItem) -> dict[float, str]:
    labels: dict[float, list[str]] = {}
    for code in item.codes:
        if code.score is not None:
            labels.setdefault(code.score, []).append(code.label)
    return {
        score: "; ".join(filter(None, dict.fromkeys(names))) or f"Score {score:g}" for score, names in labels.items()
    }


def _write_spss(path: Path, matrix: Matrix, labels: list[dict[float, str]], rows: Iterable[Sequence[Cell]]) -> None:
    missing = {float(number): kind_label(kind) for kind, number in _SPSS_MISSING.items()}
    variables = [Variable(name) for name in matrix.header()[: 1 + len(matrix.about)]]
    for item, values in zip(matrix.items, labels, strict=True):
        variables.append(Variable(item.key, item.label, values | missing, (min(missing), max(missing))))
    with replacing(path) as draft:
        write_sav(draft, variables, rows)
