"""Reads a text into the few things that the guard counts. Words become hashes, so a saved guard holds no text."""

import unicodedata
from collections import Counter
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import pairwise

import regex
import stopwordsiso

from scoring.cascade.classifiers.kernels.ngrams import MAX_CHARACTERS, SYLLABIC_LANGUAGES
from scoring.cascade.languages import base_language
from scoring.cascade.matching.normaliser import words
from scoring.cascade.storage.fingerprints import checksum

LETTERS = regex.compile(r"[\p{L}\p{M}]+")
SCRIPT_FAMILIES = {"HIRAGANA": "CJK", "KATAKANA": "CJK", "KATAKANA-HIRAGANA": "CJK", "IDEOGRAPHIC": "CJK"}
KEYBOARD_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm", "qsdfghjklm", "йцукенгшщз", "фывапролдж")
MASHED = regex.compile(
    "|".join(
        [r"^[b-df-hj-np-tv-xz]{5,}$", r"[b-df-gj-kmp-qv-xz]{4}", r"(.{1,3}?)\1{3}"]
        + [row[start : start + 4] for row in KEYBOARD_ROWS for start in range(len(row) - 3) if start != 2]
    )
)
"""No vowel, four consonants in a row, repeated letters, or a run along the keyboard (but not "erty")."""


@dataclass(frozen=True, slots=True)
class Wording:
    """One text, in order where order matters."""

    words: tuple[int, ...]
    pairs: tuple[int, ...]
    """Each word with the next."""
    is_content: tuple[bool, ...]
    """For each word: it is made of letters, and is no short function word."""
    mashed_letters: tuple[int, ...]
    """For each word: its length if no language spells so, else 0."""
    spellings: tuple[int, ...]
    """Its distinct runs of three letters, or its characters where one is a syllable."""
    scripts: Counter[str]
    """How many letters it has of each script."""

    @property
    def hashes(self) -> set[int]:
        """All that the guard remembers of a coded response."""
        return {*self.words, *self.pairs, *self.spellings}


@lru_cache(maxsize=8192)
def read(text: str, language: str) -> Wording:
    """Cached, since the guard is fitted once for each fold and each version."""
    text = unicodedata.normalize("NFKC", text[:MAX_CHARACTERS]).casefold()
    single = words(text, language)
    function_words = _function_words(base_language(language))
    scripts: Counter[str] = Counter()
    for letter, count in Counter(filter(str.isalpha, text)).items():
        scripts[script_of(letter)] += count
    is_word = [bool(LETTERS.fullmatch(word)) for word in single]
    return Wording(
        words=tuple(checksum(word) for word in single),
        pairs=tuple(checksum(f"{first} {second}") for first, second in pairwise(single)),
        is_content=tuple(is_word[i] and word not in function_words for i, word in enumerate(single)),
        mashed_letters=tuple(len(word) if is_word[i] and _is_mashed(word) else 0 for i, word in enumerate(single)),
        spellings=_spellings(text, language),
        scripts=scripts,
    )


@cache
def common_spellings(language: str) -> tuple[int, ...]:
    """Those of the language's commonest words, which are usual before any response is coded."""
    # The English list's shortest entries are mostly country codes, which would make any letters look usual.
    common = [word for word in stopwordsiso.stopwords(base_language(language)) if len(word.encode()) > 3]
    return _spellings(" ".join(common), language)


@cache
def script_of(letter: str) -> str:
    """The first word of the letter's Unicode name, such as LATIN or ARABIC."""
    first_word = unicodedata.name(letter, "UNKNOWN").partition(" ")[0]
    return SCRIPT_FAMILIES.get(first_word, first_word)


def _spellings(text: str, language: str) -> tuple[int, ...]:
    runs = LETTERS.findall(text)
    if base_language(language) in SYLLABIC_LANGUAGES:
        spellings = {letter for run in runs for letter in run}
    else:
        spellings = {f"<{run}>"[start : start + 3] for run in runs for start in range(len(run))}
    # Spellings and words share one table of counts. No word holds a newline, so the prefix keeps them apart.
    return tuple(checksum(f"\n{spelling}") for spelling in spellings)


@lru_cache(maxsize=65_536)
def _is_mashed(word: str) -> bool:
    return bool(MASHED.search(word))


@cache
def _function_words(language: str) -> frozenset[str]:
    """Only the short ones: stock stop lists also hold words such as "fire" and "system"."""
    return frozenset(word for word in stopwordsiso.stopwords(language) if len(word) <= 4)
