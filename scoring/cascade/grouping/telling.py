"""The words that tell one theme's answers from the others'."""

from collections import Counter
from collections.abc import Mapping, Sequence

import stopwordsiso

from scoring.cascade.languages import base_language
from scoring.cascade.matching.lexicon import lexicon
from scoring.cascade.matching.normaliser import words

MOST_WORDS = 6
MAX_CHARACTERS = 1000
LEAST_LEAD = 0.1
"""By how much the share of answers that hold a word must be higher in the theme than outside it."""


def telling_words(texts: Mapping[int, Sequence[str]], language: str) -> dict[int, list[str]]:
    """By theme, from a sample of each one's texts. A word needs two answers."""
    # The stock list also holds words such as "not" and "fire", which may be just what a theme is about.
    known, stock = lexicon(base_language(language)), stopwordsiso.stopwords(base_language(language))
    stop_words = known.stop_words | {word for word in stock if len(word) <= 3 and word not in known.decisive}
    holding = {
        theme: Counter(word for text in own for word in dict.fromkeys(words(text[:MAX_CHARACTERS], language)))
        for theme, own in texts.items()
    }
    everywhere, total, found = sum(holding.values(), Counter()), sum(map(len, texts.values())), {}
    for theme, own in holding.items():
        size = len(texts[theme])
        leads = {
            word: count / size - (everywhere[word] - count) / max(total - size, 1)
            for word, count in own.items()
            if count > 1 and word not in stop_words and any(map(str.isalnum, word))
        }
        best = sorted(leads, key=leads.__getitem__, reverse=True)[:MOST_WORDS]
        found[theme] = [word for word in best if leads[word] >= LEAST_LEAD]
    return found
