"""An answer beside its item, and the scale on which items with different codes are pooled."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cache, cached_property

import numpy as np

from scoring.cascade.matching.normaliser import Normaliser, Step
from scoring.cascade.matching.trigrams import trigrams
from scoring.cascade.records import Answer, Question
from scoring.cascade.storage.resources import MAX_GRADED_CHARACTERS, with_context


class Task(StrEnum):
    CLASSIFICATION = "classification"
    REGRESSION = "regression"


@dataclass(frozen=True)
class Pair:
    """An answer to an item that has at least one reference answer."""

    question: Question
    answer: Answer

    @property
    def text(self) -> str:
        return with_context(self.answer)[:MAX_GRADED_CHARACTERS]

    @cached_property
    def reference(self) -> str:
        """Of several reference answers, the one whose wording the answer comes closest to."""
        references = self.question.references
        if len(references) == 1:
            return references[0]
        own = trigrams(self.text)
        return max(references, key=lambda one: len(own & trigrams(one)) / (len(own | trigrams(one)) or 1))


def content_words(text: str, language: str) -> list[str]:
    """The stems of a text, in order and without stop words. There is always at least one."""
    return _normaliser(language).normalise(text).split()


@cache
def _normaliser(language: str) -> Normaliser:
    steps = tuple(step for step in Step if step != Step.BAG_OF_WORDS)
    return Normaliser(language, steps, Normaliser.default(language).stop_words)


def evenly_over_items(pairs: Sequence[Pair], most: int, seed: int) -> list[int]:
    """The positions of at most `most` random pairs. The largest items lose pairs first."""
    taken: Counter[tuple[str, str]] = Counter()
    turns = {}
    for row in np.random.default_rng(seed).permutation(len(pairs)).tolist():
        item = pairs[row].question.item, pairs[row].question.language
        turns[row] = taken[item] = taken[item] + 1
    return sorted(sorted(turns, key=turns.__getitem__)[:most])


def score_range(question: Question) -> tuple[float, float]:
    """The score for no credit, and the distance from there to full credit."""
    scores = [0.0, *(score for score in question.scores.values() if score is not None)]
    return min(scores), max(scores) - min(scores) or 1.0


def class_of(question: Question, code: str) -> str:
    """The class that a code shares with other items' codes: its share of full credit, so that 1 of 1 is 2 of 2.

    A code in words, a missing code, and one that shares its score with another (`11`, `12`) keep their own name.
    """
    score = question.scores.get(code)
    if score is None or not any(character.isdigit() for character in code):
        return f"code {code}"
    low, span = score_range(question)
    credit = f"credit {(score - low) / span:.4f}"
    return credit if list(question.scores.values()).count(score) == 1 else f"{credit} code {code}"
