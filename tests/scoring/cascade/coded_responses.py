"""Synthetic responses to one item, whose right code follows from their words."""

import random

from scoring.cascade.records import Answer, Example, Question

QUESTION = Question("puddle", "en", {"0": 0.0, "1": 1.0, "9": None})
CLAIMS = {
    "1": ["the sun heats the water", "it evaporates", "heat turns it to vapour", "the water goes into the air"],
    "0": ["a dog drinks it", "the ground is dirty", "i do not know", "somebody wipes it up"],
}
OPENINGS = ["", "", "i think ", "because ", "maybe ", "well ", "my answer is "]
ENDINGS = ["", "", " today", " slowly", " outside", " after school", " in summer", " again", " at noon", " somehow"]


def examples(count, *, noise=0.0, seed=0, first_id=0):
    """`noise` is the share that gets the other code."""
    rng, made = random.Random(seed), []
    for number in range(count):
        code = rng.choice("01")
        text = rng.choice(OPENINGS) + rng.choice(CLAIMS[code]) + rng.choice(ENDINGS)
        made.append(Example(Answer(text), str(1 - int(code)) if rng.random() < noise else code, id=first_id + number))
    return made


def answers(count, seed=99):
    return [example.answer for example in examples(count, seed=seed)]
