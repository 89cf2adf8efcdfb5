"""Divides a study's rows into subsamples and into training and test rows."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import TypeAlias, TypeVar

from scoring.cascade.records import Example
from scoring.errors import OmethiError
from scoring.studies.outcomes import is_blank
from scoring.tables.reading.coded import CodedRow, CodedTable

TRAIN = "train"
TEST_SHARE = 0.2

Key: TypeAlias = tuple[str, str]
"""A subsample's item and language."""
Member = TypeVar("Member")
Name = TypeVar("Name")


def grouped(members: Iterable[Member], name: Callable[[Member], Name]) -> dict[Name, list[Member]]:
    """The groups and their members keep the order given."""
    groups: dict[Name, list[Member]] = {}
    for member in members:
        groups.setdefault(name(member), []).append(member)
    return groups


def by_subsample(rows: Iterable[CodedRow]) -> dict[Key, list[CodedRow]]:
    return grouped(rows, lambda row: (row.item, row.language))


def pools_of(table: CodedTable, keys: Iterable[Key]) -> list[list[Key]]:
    """The subsamples of each language and domain."""
    return list(grouped(keys, lambda key: (key[1], table.domains.get(key[0]) or "")).values())


def examples_of(rows: Sequence[CodedRow]) -> list[Example]:
    return [Example(row.answer, row.code, id=number) for number, row in enumerate(rows) if not is_blank(row)]


def split_rows(table: CodedTable, seed: int) -> tuple[list[CodedRow], list[CodedRow]]:
    """The training rows and the test rows, each with its `split` set.

    A table with no `split` gives up a fifth of each subsample, drawn by the seed and the ids, whatever the codes.
    """
    if any(row.split for row in table.rows):
        rows = [replace(row, split=(row.split or "").strip() or "(no split)") for row in table.rows]
    else:
        tested: set[int] = set()
        for group in by_subsample(table.rows).values():
            ranked = sorted(group, key=lambda row: _draw(row, seed))
            tested.update(map(id, ranked[: round(len(group) * TEST_SHARE)]))
        rows = [replace(row, split="test" if id(row) in tested else TRAIN) for row in table.rows]
    train, test = [row for row in rows if row.split == TRAIN], [row for row in rows if row.split != TRAIN]
    if not train:
        raise OmethiError(
            "No row has 'train' in the column split, so there is nothing to learn from. "
            "Mark the training rows, or remove the column to get a random 80/20 split."
        )
    if not test:
        raise OmethiError(
            "No rows are left to test on. Give some rows a split other than 'train', "
            "or bring at least three coded responses to an item and no column split."
        )
    return train, test


def _draw(row: CodedRow, seed: int) -> bytes:
    return hashlib.sha256(repr((seed, row.item, row.language, row.response_id)).encode()).digest()
