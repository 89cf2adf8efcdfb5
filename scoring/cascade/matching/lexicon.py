"""What is known of one language's words, read from `lexicons/<language>.toml`."""

import re
import tomllib
from collections.abc import Callable, Iterable
from functools import cache, lru_cache, partial
from importlib.resources import files
from typing import Any

import Stemmer

from scoring.cascade.matching.characters import clean, fold_case, strip_accents, strip_points

_DECISIVE = ("negation", "yes_no", "numbers", "comparison", "direction")
_ROMAN_NUMERALS = ("ii", "iii", "iv", "vi", "vii", "viii", "ix", "xi", "xii")
_SHARED = {"nb": "no", "nn": "no", "bs": "hr", "cnr": "sr", "sh": "sr", "yue": "zh", "prs": "fa"}
_LONGEST_STEMMED = 60
# Options in order, such as BADCE, and strands of DNA: their last letter is no ending.
_SEQUENCE = re.compile(r"(?!.*(.).*\1)[a-f]+|[acgt]{4,}")


class WordList:
    """Words and patterns, in which `*` is any letters and `[ab]` is one of some."""

    def __init__(self, entries: Iterable[str]) -> None:
        entries = set(entries)
        patterns = {entry for entry in entries if "*" in entry or "[" in entry}
        self._words = entries - patterns
        self._pattern = re.compile("|".join(entry.replace("*", ".*") for entry in sorted(patterns)) or "(?!)")

    def __contains__(self, word: str) -> bool:
        return word in self._words or self._pattern.fullmatch(word) is not None


class Lexicon:
    """A language's spelling rules and word lists. One without a file keeps every mark, ending and word."""

    def __init__(self, data: dict[str, Any]) -> None:
        self._dotless_i: bool = data.get("dotless_i", False)
        self._strips_accents: bool = data.get("strip_accents", False)
        self._own_letters: str = data.get("own_letters", "")
        self._variants = str.maketrans(data.get("variant_letters", {}))
        self._stemmer = _stemmer(data.get("stemmer"))
        self._only_cuts: bool = data.get("stem_by_cutting", False)
        self._shortest_stem: int = data.get("shortest_stem", 3)
        self._stem_rules = [(re.compile(found), put) for found, put in data.get("stem_rules", {}).items()]
        self._contractions = [(re.compile(short, re.IGNORECASE), full) for short, full in data.get("contractions", [])]
        self._may_be_contracted = re.compile(data.get("contraction_sign", "'"), re.IGNORECASE).search
        self._distinct = WordList(map(self.fold, data.get("distinct", "").split()))
        self.keeps_apostrophes: bool = data.get("keep_apostrophes", False)

        def listed(*names: str) -> list[str]:
            return [self.plain(self.fold(word)) for name in names for word in clean(data.get(name, "")).split()]

        self.stop_words = frozenset(listed("stop_words"))
        self.decisive = WordList([*listed(*_DECISIVE), *_ROMAN_NUMERALS])
        """Words that are never dropped or stemmed, and whose place in a text matters."""
        self.changes = WordList(listed("change"))
        """Verbs such as "increase": decisive too, but safe to stem."""
        self.letter_words = frozenset(listed("letter_words"))
        """Words of one letter, which may also name an option."""
        self.labels = WordList(listed("before_option"))
        self.predicates = WordList(listed("after_option"))

    def expand(self, text: str) -> str:
        """Spells out contractions, so that a negation is a word of its own."""
        if self._contractions and self._may_be_contracted(text):
            for short, full in self._contractions:
                text = short.sub(full, text)
        return text

    def fold(self, word: str) -> str:
        return fold_case(word, dotless_i=self._dotless_i)

    def plain(self, word: str) -> str:
        """The word without the marks that writers of this language may leave out."""
        if word.isascii() or self.fold(word) in self._distinct:
            return word
        word = strip_points(word).translate(self._variants)
        return strip_accents(word, self._own_letters) if self._strips_accents else word

    def stem(self, word: str) -> str:
        """The stem, or the word itself where stemming would lose or invent a meaning."""
        if len(word) > _LONGEST_STEMMED or self._is_fixed(word) or _SEQUENCE.fullmatch(word.lower()):
            return word
        # The rules cut affixes, or put back the accents by which a stemmer knows an ending.
        prepared = word
        for found, put in self._stem_rules:
            prepared = found.sub(put, prepared)
        stem = self._stemmer(prepared) if self._stemmer else prepared
        if self._only_cuts or len(stem) < self._shortest_stem:
            stem = word[: max(len(stem), self._shortest_stem)]
        elif prepared != word:
            stem = self.plain(stem)
        return word if self._is_fixed(stem) else stem

    def _is_fixed(self, word: str) -> bool:
        folded = self.fold(word)
        plain = self.plain(folded)
        return plain in self.stop_words or plain in self.decisive or folded in self._distinct


@lru_cache(maxsize=256)
def lexicon(language: str) -> Lexicon:
    """The lexicon of a base language."""
    name = _SHARED.get(language, language)
    if name not in known_languages():
        return Lexicon({})
    return Lexicon(tomllib.loads((files(__package__) / "lexicons" / f"{name}.toml").read_text(encoding="utf-8")))


@cache
def known_languages() -> frozenset[str]:
    return frozenset(file.name.removesuffix(".toml") for file in (files(__package__) / "lexicons").iterdir())


def _stemmer(name: str | None) -> Callable[[str], str] | None:
    """A Snowball algorithm by its name, or `simplemma:<language>` for a dictionary of lemmas."""
    if name is None:
        return None
    if name.startswith("simplemma:"):
        from simplemma import lemmatize

        return partial(lemmatize, lang=name.removeprefix("simplemma:"))
    return Stemmer.Stemmer(name, 0).stemWord
