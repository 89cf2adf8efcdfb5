"""Writes answers as students do, from a bank of phrases."""

import random
import re

from scoring.cascade.records import Json

CHOICE = re.compile(r"\{([^{}]*)\}")
OMITTED = "9"
SHARES = {"blank": 0.03, "unsure": 0.05, "common": 0.30, "worded": 0.50, "borderline": 0.12}
"""How often each kind of answer occurs. Raters split over a borderline one, so no classifier can be sure of it."""


def write_answer(phrases: Json, habits: Json, chance: random.Random) -> tuple[str, str]:
    """One student's text, and the code that a rater gives it."""
    kind = chance.choices(list(SHARES), list(SHARES.values()))[0]
    if kind == "blank":
        return "", OMITTED
    if kind == "unsure":
        return _typed(_popular(habits["unsure"], chance), habits, chance), "0"
    code = chance.choice(list(phrases[kind]))
    if kind == "common":
        return _typed(_popular(phrases[kind][code], chance), habits, chance), code
    text = _expand(chance.choice(phrases[kind][code]), chance)
    if chance.random() < 0.2:
        text = chance.choice(habits["hedges"]).replace("…", text)
    if chance.random() < 0.3:
        text = _misspelt(text, habits, chance)
    return _typed(text, habits, chance), chance.choice(code.split(" or "))


def _popular(texts: list[str], chance: random.Random) -> str:
    return chance.choices(texts, [1 / rank for rank in range(1, len(texts) + 1)])[0]


def _expand(template: str, chance: random.Random) -> str:
    """Picks one side of each `{this|that}`, the innermost first."""
    while CHOICE.search(template):
        template = CHOICE.sub(lambda found: chance.choice(found[1].split("|")), template)
    return " ".join(template.split())


def _misspelt(text: str, habits: Json, chance: random.Random) -> str:
    slips = [pair for pair in habits["slips"].items() if pair[0] in text]
    if slips:
        right, wrong = chance.choice(slips)
        return text.replace(right, wrong, 1)
    if not (words := list(re.finditer(r"[a-zäöü]{6,}", text))):
        return text
    word = chance.choice(words)
    at = chance.randrange(word.start() + 1, word.end() - 2)
    return text[:at] + text[at + 1] + text[at] + text[at + 2 :]


def _typed(text: str, habits: Json, chance: random.Random) -> str:
    case = chance.choices([lambda: text[0].upper() + text[1:], text.lower, text.upper], [60, 38, 2])[0]
    return case() + chance.choice(habits["endings"])
