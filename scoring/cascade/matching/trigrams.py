"""A text's runs of three characters: a likeness that needs no knowledge of its language."""

from functools import lru_cache


@lru_cache(maxsize=4096)
def trigrams(text: str) -> frozenset[str]:
    spaced = f" {' '.join(text.casefold().split())} "
    return frozenset(spaced[start : start + 3] for start in range(len(spaced) - 2))
