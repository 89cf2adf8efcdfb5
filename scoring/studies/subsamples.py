"""Divides a study's rows into subsamples and into training and test rows."""

import hashlib
from collections.abc import Iterable
from dataclasses import replace
from typing import TypeAlias

from scoring.errors import OmethiError
from scoring.tables.reading.coded import CodedRow, CodedTable

TRAIN = "train"
TEST_SHARE = 0.2

Key: TypeAlias = tuple[str, str]
"""A subsample's item and language."""


def by_subsample(rows: Iterable[CodedRow]) -> dict[Key, list[CodedRow]]:
    """The rows of each item and language, in the table's order."""
    groups: dict[Key, list[CodedRow]] = {}
    for row in rows:
        groups.setdefault((row.item, row.language), []).append(row)
    return groups


def pools_of(table: CodedTable, keys: Iterable[Key]) -> list[list[Key]]:
    """The subsamples of each language and domain."""
    pools: dict[tuple[str, str], list[Key]] = {}
    for item, language in keys:
        pools.setdefault((language, table.domains.get(item) or ""), []).append((item, language))
    return list(pools.values())


def split_rows(table: CodedTable, seed: int) -> tuple[list[CodedRow], list[CodedRow]]:
    """The training rows and the test rows, each with its `split` set.

    A table with no `split` gives up a fifth of each subsample, drawn by the seed and the ids, whatever the codes.
    """
    if any(row.split for row in table.rows):
        rows = [replace(row, split=_split_name(row.split)) for row in table.rows]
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


def _split_name(split: str | None) -> str:
    name = (split or "").strip()
    return TRAIN if name.casefold() == TRAIN else name or "(no split)"


def _draw(row: CodedRow, seed: int) -> bytes:
    return hashlib.sha256(repr((seed, row.item, row.language, row.response_id)).encode()).digest()
