"""Gives the spellings of one answer one normal form, and different answers different ones."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from hashlib import blake2b
from typing import Self

from scoring.cascade.languages import base_language
from scoring.cascade.matching.characters import clean, fold_case
from scoring.cascade.matching.lexicon import lexicon
from scoring.cascade.matching.reading import Reading, read
from scoring.cascade.matching.tokens import FOLDED, PLAIN, STEMMED, Token, TokenKind
from scoring.cascade.records import Answer, Json
from scoring.errors import OmethiError

NORMALISER_VERSION = 2
"""Rises whenever the code, a lexicon or tailoring changes a normal form, since stored match keys are then stale."""

_IRREGULAR_SPACE = re.compile(r"^\s+|\s{2,}|[^\S ]|\s$")


class Step(StrEnum):
    """The paper's seven steps, in the order in which they are tried."""

    WHITE_SPACE = "white_space"
    PUNCTUATION = "punctuation"
    CASE = "case"
    DIACRITICS = "diacritics"
    STEM = "stem"
    STOP_WORDS = "stop_words"
    BAG_OF_WORDS = "bag_of_words"

    @property
    def label(self) -> str:
        return _LABELS[self]


_LABELS = {
    Step.WHITE_SPACE: "trim white space",
    Step.PUNCTUATION: "remove punctuation",
    Step.CASE: "fold case",
    Step.DIACRITICS: "remove diacritics",
    Step.STEM: "stem",
    Step.STOP_WORDS: "remove stop words",
    Step.BAG_OF_WORDS: "bag of words",
}


@dataclass(frozen=True)
class Normaliser:
    """The steps and stop words of one subsample."""

    language: str
    steps: tuple[Step, ...]
    stop_words: frozenset[str]
    """Words as the other steps leave them. An entry for a decisive word, a number or an option has no effect."""

    @classmethod
    def default(cls, language: str) -> Self:
        """Every step, with the language's stock stop words."""
        return cls(language, tuple(Step), lexicon(base_language(language)).stop_words)

    def normalise(self, text: str) -> str:
        """The normal form. A text of which the steps leave nothing keeps its own spelling, in quotation marks."""
        reading = self._read(text)
        form, stop_words = self._form, self._stop_words
        terms = [token.forms[form] for token in self._arrange(reading) if token.stop_word not in stop_words]
        normal = " ".join(terms) or f"“{' '.join(reading.spelling.split())}”"
        if not self._trims and (spaces := _IRREGULAR_SPACE.findall(reading.spelling)):
            return f"{normal} {spaces}"
        return normal

    def key(self, answer: Answer) -> str:
        """24 characters that two answers share if their normal forms and their contexts are the same."""
        joined = f"{normalise_context(answer.context)}\n{self.normalise(answer.text)}"
        return blake2b(joined.encode("utf-8", "surrogatepass"), digest_size=12).hexdigest()

    def terms(self, text: str) -> list[tuple[str, str | None]]:
        """The terms of the normal form before stop words go, each with the stop word that would remove it."""
        return [(token.forms[self._form], token.stop_word) for token in self._arrange(self._read(text))]

    def to_json(self) -> Json:
        return {
            "version": NORMALISER_VERSION,
            "language": self.language,
            "steps": [str(step) for step in self.steps],
            "stop_words": sorted(self.stop_words),
        }

    @classmethod
    def from_json(cls, saved: Json) -> Self:
        try:
            return cls(saved["language"], tuple(map(Step, saved["steps"])), frozenset(saved["stop_words"]))
        except (KeyError, TypeError, ValueError) as error:
            raise OmethiError(f"A saved normaliser cannot be read ({error}). Train the subsample again.") from error

    def _read(self, text: str) -> Reading:
        return read(text, self._base_language)

    def _arrange(self, reading: Reading) -> Sequence[Token]:
        if not self._bags or reading.expression is None:
            return reading.content if self._drops_punctuation else reading.tokens
        bag, form = reading.words, self._form
        if not self._drops_punctuation:
            bag += tuple(token for token in reading.tokens if token.kind is TokenKind.PUNCTUATION)
        return [*reading.expression, *sorted(bag, key=lambda token: token.forms[form])]

    @cached_property
    def _base_language(self) -> str:
        return base_language(self.language)

    @cached_property
    def _form(self) -> int:
        bits = {Step.CASE: FOLDED, Step.DIACRITICS: PLAIN, Step.STEM: STEMMED}
        return sum(bit for step, bit in bits.items() if step in self.steps)

    @cached_property
    def _stop_words(self) -> frozenset[str]:
        return self.stop_words if Step.STOP_WORDS in self.steps else frozenset()

    @cached_property
    def _trims(self) -> bool:
        return Step.WHITE_SPACE in self.steps

    @cached_property
    def _drops_punctuation(self) -> bool:
        return Step.PUNCTUATION in self.steps

    @cached_property
    def _bags(self) -> bool:
        return Step.BAG_OF_WORDS in self.steps


def normalise_context(context: str) -> str:
    """A selection is one of a few fixed strings, so it only loses case and spare white space."""
    return context and " ".join(fold_case(clean(context)).split())


def words(text: str, language: str) -> list[str]:
    """A text's words, numbers and symbols, in order and in lower case, also where it is written without spaces."""
    return [token.forms[FOLDED] for token in read(text, base_language(language)).content]
