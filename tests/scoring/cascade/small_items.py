"""Made-up items that each have a reference answer and a few seeded responses."""

import random

from scoring.cascade.records import Answer, Example, Question
from scoring.cascade.reference.graders import Pair

NOUNS = [
    *("copper", "garden", "window", "planet", "forest", "button", "silver", "market", "candle", "rabbit", "bridge"),
    *("pencil", "valley", "butter", "engine", "island", "mirror", "jacket", "lemon", "tunnel", "carpet", "whistle"),
]
OPENINGS = ("", "because ", "I think ", "well ", "maybe ", "probably ")
CLOSINGS = ("", ".", " there", " I guess", " today", " again")


def item(number, count, seed=0, top=1):
    """A question and its examples. A right answer names the reference answer's two nouns, a wrong one two others."""
    first, second, *others = random.Random(number).sample(NOUNS, len(NOUNS))
    scores = {str(score): float(score) for score in range(top + 1)}
    question = Question(f"q{number}", "en", scores, "What happens next?", (f"The {first} warms the {second}.",))
    generator, examples = random.Random(f"{number} {seed}"), []
    for position in range(count):
        right = position % 2
        nouns = (first, second) if right else generator.sample(others, 2)
        text = f"{generator.choice(OPENINGS)}the {nouns[0]} warms the {nouns[1]}{generator.choice(CLOSINGS)}"
        examples.append(Example(Answer(text), str(top * right), id=1000 * number + position))
    return question, examples


def pairs_and_codes(subsamples):
    pairs = [Pair(question, example.answer) for question, examples in subsamples for example in examples]
    return pairs, [example.code for _, examples in subsamples for example in examples]
