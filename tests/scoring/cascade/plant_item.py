"""A made-up item with seeded responses, for the tests of the classifiers."""

import random

from scoring.cascade.records import Answer, Example, Question

QUESTION = Question(
    "plant",
    "en",
    {"0": 0, "1": 1, "2": 2, "9": None},
    stem="Mia keeps one plant in a cupboard. Why does the plant in the cupboard turn yellow and stop growing?",
    references=("It gets no light from the sun, so it cannot make its food by photosynthesis.",),
)
OPENINGS = ("", "because ", "I think ", "well ", "maybe ", "the reason is that ", "in my opinion ", "probably ")
CLOSINGS = ("", ".", " in there", " at all", " I guess", " any more", " for days", " like the other one")
CLAIMS = {
    "0": ("it has no water", "the air is too cold", "she forgot to water it", "the soil is too dry"),
    "1": ("it gets no light", "the cupboard is dark", "there is no sun", "it cannot see the light"),
    "2": ("it cannot make food without light", "there is no photosynthesis in the dark", "it needs sun to make food"),
}


def examples(count, seed=0, noise=0.0):
    """With `noise`, that share of them get a random code."""
    generator = random.Random(seed)
    found = []
    for number in range(count):
        code = "012"[number % 3]
        text = generator.choice(OPENINGS) + generator.choice(CLAIMS[code]) + generator.choice(CLOSINGS)
        given = generator.choice("012") if generator.random() < noise else code
        found.append(Example(Answer(text), given, id=seed * 100_000 + number))
    return found


def answers(coded):
    return [example.answer for example in coded]


def accuracy(predictions, coded):
    return sum(found.code == example.code for found, example in zip(predictions, coded, strict=True)) / len(coded)
