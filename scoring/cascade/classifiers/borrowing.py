"""Which of an item's codes in other languages train a language's SVM. Their number is bounded, so cost stays linear."""

from collections.abc import Sequence

import numpy as np

from scoring.cascade.records import Example, Policy, Source

MAX_OWN_EXAMPLES = 500
"""A language with more codes of its own gains nothing from the others."""
MAX_BORROWED = 1500
MIN_OF_A_LANGUAGE = 20
"""Fewer do not show what is usual in their language."""


def borrows(policy: Policy, own_examples: int) -> bool:
    return policy.name == "assured" and Source.SVM in policy.components and own_examples <= MAX_OWN_EXAMPLES


def quotas(sizes: Sequence[int]) -> list[int]:
    """How many examples each of the other languages lends."""
    lenders = min(sum(size >= MIN_OF_A_LANGUAGE for size in sizes), MAX_BORROWED // MIN_OF_A_LANGUAGE)
    return [min(size, MAX_BORROWED // lenders) if size >= MIN_OF_A_LANGUAGE else 0 for size in sizes]


def borrowed(languages: Sequence[Sequence[Example]], seed: int) -> list[list[Example]]:
    shuffler = np.random.default_rng(seed)
    return [
        [examples[at] for at in sorted(shuffler.permutation(len(examples))[:quota])]
        for examples, quota in zip(languages, quotas([len(examples) for examples in languages]), strict=True)
        if quota
    ]
