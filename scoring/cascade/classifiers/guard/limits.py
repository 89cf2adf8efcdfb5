"""Learns from an item's coded responses how far each sign of gaming may go."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import regex

from scoring.cascade.classifiers.guard.signs import SIGNS, Knowledge
from scoring.cascade.classifiers.guard.wording import Wording, common_spellings, read, script_of
from scoring.cascade.classifiers.interface import check_format
from scoring.cascade.classifiers.kernels.ngrams import SYLLABIC_LANGUAGES
from scoring.cascade.languages import base_language, likely_script
from scoring.cascade.matching.non_attempts import earns_credit
from scoring.cascade.records import Answer, Example, Json, Question
from scoring.cascade.storage.fingerprints import checksum
from scoring.cascade.storage.resources import Resources

FORMAT = 1
MAX_COUNTED_TEXTS = 3000
MAX_CREDITED = 300
MIN_CREDITED = 10
MIN_COMMON_SPELLINGS = 500
SENTENCE_END = regex.compile(r"(?<=[.!?؟:])\s+|[。！？\n]")
LETTER_OF_SCRIPT = {
    **dict.fromkeys(("Hans", "Hant", "Jpan"), "水"),
    **{"Latn": "a", "Cyrl": "д", "Grek": "λ", "Arab": "ب", "Hebr": "ש", "Kore": "한", "Thai": "ก", "Deva": "क"},
}


@dataclass(frozen=True)
class Guard:
    """Needs no model, and works from no coded responses upward."""

    language: str
    knowledge: Knowledge
    limits: Mapping[str, float]
    coded: frozenset[int]
    """The coded responses themselves, which are never unusual."""

    @classmethod
    def fit(cls, question: Question, examples: Sequence[Example]) -> Self:
        language = question.language
        texts = {example.answer.text: example.code for example in examples}
        responses = {text: read(text, language) for text in list(texts)[:MAX_COUNTED_TEXTS]}
        given = [read(text, language) for text in (question.stem, *question.references) if text.strip()]
        counts = Counter(common_spellings(language))
        for wording in (*responses.values(), *given):
            counts.update(wording.hashes)
        sentences = [read(sentence, language).pairs for sentence in SENTENCE_END.split(question.stem) if sentence]
        is_content = [each for wording in (*responses.values(), *given) for each in wording.is_content]
        needs_function_words = sum(is_content) < 0.65 * len(is_content)
        scripts = _scripts(language, list(responses.values()), given)
        knowledge = Knowledge(counts, scripts, sentences, needs_function_words)

        # Nonsense that raters gave no credit must not make nonsense usual, so credited responses set the limits.
        credited = {code for code in question.scores if earns_credit(code, question.scores)}
        honest = [wording for text, wording in responses.items() if texts[text] in credited or not credited]
        if len(honest) < MIN_CREDITED:
            limits = _first_limits(language)
        else:
            limits = _limits(honest[:MAX_CREDITED], replace(knowledge, own=1))
        return cls(language, knowledge, limits, frozenset(map(_whole, texts)))

    def unusual(self, answers: Sequence[Answer]) -> list[str | None]:
        """For each answer, a sentence on why no classifier should code it, or None."""
        return [None if _whole(answer.text) in self.coded else self._reason(answer.text) for answer in answers]

    def save(self, resources: Resources) -> Json:
        counts = self.knowledge.counts
        hashes = sorted(counts)
        arrays: dict[str, np.ndarray] = {
            "marks": np.array(hashes, np.uint32),
            "counts": np.array([counts[each] for each in hashes], np.uint16),
            "coded": np.array(sorted(self.coded), np.uint32),
            "stem": np.array([pair for pairs in self.knowledge.stem_sentences for pair in pairs], np.uint32),
            "stem_ends": np.cumsum([0, *map(len, self.knowledge.stem_sentences)]),
        }
        return {
            "format": FORMAT,
            "file": resources.store.put(arrays),
            "language": self.language,
            "scripts": sorted(self.knowledge.scripts),
            "needs_function_words": self.knowledge.needs_function_words,
            "limits": dict(self.limits),
        }

    @classmethod
    def load(cls, part: Json, resources: Resources) -> Self:
        check_format(part, FORMAT)
        arrays = resources.store.get(part["file"])
        counts = dict(zip(arrays["marks"].tolist(), arrays["counts"].tolist(), strict=True))
        sentences = [pairs.tolist() for pairs in np.split(arrays["stem"], arrays["stem_ends"])]
        knowledge = Knowledge(counts, part["scripts"], sentences, part["needs_function_words"])
        return cls(part["language"], knowledge, part["limits"], frozenset(arrays["coded"].tolist()))

    def _reason(self, text: str) -> str | None:
        wording = read(text, self.language)
        for name, sign in SIGNS.items():
            if sign.measure(wording, self.knowledge) > self.limits[name]:
                return sign.reason
        return None


def _whole(text: str) -> int:
    return checksum(" ".join(text.casefold().split()))


def _scripts(language: str, responses: Sequence[Wording], given: Sequence[Wording]) -> set[str]:
    """The language's script, the reference answers' and stem's, and any that more than a stray response uses."""

    def main_scripts(wording: Wording) -> list[str]:
        return [script for script, count in wording.scripts.items() if count >= 0.3 * wording.scripts.total()]

    used = Counter(script for wording in responses for script in main_scripts(wording))
    scripts = {script for script, count in used.items() if count >= max(2, 0.01 * len(responses))}
    scripts.update(script for wording in given for script in main_scripts(wording))
    return scripts | {script_of(letter) for letter in LETTER_OF_SCRIPT.get(likely_script(language), "")}


def _limits(honest: Sequence[Wording], knowledge: Knowledge) -> dict[str, float]:
    """Each limit lies a little beyond all but the oddest hundredth of these responses, each judged as if new."""
    margin = 1.2 + 3 / len(honest)
    limits = {}
    for name, sign in SIGNS.items():
        measures = sorted(sign.measure(wording, knowledge) for wording in honest)
        usual = measures[-1 - max(1, len(measures) // 100)]
        limits[name] = max(sign.floor, min(margin * usual, (usual + sign.ceiling) / 2))
    return limits


def _first_limits(language: str) -> dict[str, float]:
    """The limits before there are enough coded responses. Spelling is judged only where many words are known."""
    can_judge = (
        base_language(language) not in SYLLABIC_LANGUAGES and len(common_spellings(language)) >= MIN_COMMON_SPELLINGS
    )
    return {name: sign.floor for name, sign in SIGNS.items()} | {"strange_spelling": 0.65 if can_judge else 1.0}
