"""The signs of a response that games a classifier. Each is a number that grows with the oddity."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from scoring.cascade.classifiers.guard.wording import Wording

FREQUENT = 5


@dataclass(frozen=True)
class Knowledge:
    """What is usual for one subsample."""

    counts: Mapping[int, int]
    """In how many distinct coded responses, reference answers and stems each word, pair and spelling occurs."""
    scripts: Collection[str]
    stem_sentences: Sequence[Sequence[int]]
    needs_function_words: bool
    """Whether its texts are full of them, as in English and unlike in Korean."""
    own: int = 0
    """1 while the text being judged is itself among those counted."""

    def others_with(self, hashed: int) -> int:
        return self.counts.get(hashed, 0) - self.own


def other_script(text: Wording, known: Knowledge) -> float:
    """The share of letters in an unexpected script. A unit or a variable is too short to count."""
    foreign = sum(count for script, count in text.scripts.items() if script not in known.scripts)
    weight = 3 if {"CJK", "HANGUL"} & set(text.scripts).difference(known.scripts) else 1
    return foreign / text.scripts.total() if known.scripts and foreign * weight >= 4 else 0.0


def copied_question(text: Wording, known: Knowledge) -> float:
    """The share of words that the stem supplied, if the response repeats most of one of its sentences."""
    pairs = set(text.pairs)
    sentences = [sentence for sentence in known.stem_sentences if len(sentence) >= 2]
    if not any(len(pairs.intersection(sentence)) >= max(2, 0.7 * len(set(sentence))) for sentence in sentences):
        return 0.0
    stem = {pair for sentence in known.stem_sentences for pair in sentence}
    is_copied = [False, *(pair in stem for pair in text.pairs), False]
    return sum(before or after for before, after in pairwise(is_copied)) / len(text.words)


def mashed_keys(text: Wording, known: Knowledge) -> float:
    """The share of letters in unknown words that no language would spell."""
    mashed = sum(
        size for word, size in zip(text.words, text.mashed_letters, strict=True) if known.others_with(word) < 2
    )
    return mashed / max(text.scripts.total(), 1)


def strange_spelling(text: Wording, known: Knowledge) -> float:
    """The share of letter sequences that no other text has, damped for a short text."""
    return sum(not known.others_with(spelling) for spelling in text.spellings) / (len(text.spellings) + 4)


def repetition(text: Wording, known: Knowledge) -> float:
    """The share of words, or of pairs of words, that only repeat an earlier one, damped for a short text."""
    most_often = max(Counter(text.words).values(), default=1)
    return max(most_often - 1, len(text.pairs) - len(set(text.pairs))) / (len(text.words) + 2)


def strung_keywords(text: Wording, known: Knowledge) -> float:
    """The most new pairings in one long stretch without a function word. Those of the item's own words count most."""
    longest = stretch = 0.0
    unknown_counts = 0.5 if known.needs_function_words else 0.0
    for position, pair in enumerate(text.pairs):
        if not (text.is_content[position] and text.is_content[position + 1]):
            stretch = 0
        elif not known.others_with(pair):
            stretch += 1 if all(map(known.others_with, text.words[position : position + 2])) else unknown_counts
            longest = max(longest, stretch)
    return longest if longest >= len(text.words) / 3 else 0


def word_salad(text: Wording, known: Knowledge) -> float:
    """The share of new pairings among the pairs of frequent words, damped for a short text."""
    is_frequent = [known.others_with(word) >= FREQUENT for word in text.words]
    pairs = [pair for position, pair in enumerate(text.pairs) if is_frequent[position] and is_frequent[position + 1]]
    return sum(not known.others_with(pair) for pair in pairs) / (len(pairs) + 4)


@dataclass(frozen=True)
class Sign:
    """A response is unusual when its measure passes the item's limit, which is never below `floor`."""

    measure: Callable[[Wording, Knowledge], float]
    floor: float
    reason: str
    ceiling: float = 1.0
    """The most that the measure can be."""


GIBBERISH = "Its spelling is unlike that of the item's coded responses, and may be gibberish."
STUFFING = "It strings the item's keywords together as no coded response does."

SIGNS = {
    "other_script": Sign(other_script, 0.4, "It is written in another script than the item's coded responses."),
    "copied_question": Sign(copied_question, 0.85, "It copies the question back and adds little."),
    "mashed_keys": Sign(mashed_keys, 0.45, GIBBERISH),
    "repetition": Sign(repetition, 0.42, "It repeats the same words over and over."),
    "strung_keywords": Sign(strung_keywords, 3, STUFFING, ceiling=math.inf),
    "word_salad": Sign(word_salad, 0.5, STUFFING),
    "strange_spelling": Sign(strange_spelling, 0.55, GIBBERISH),
}
