"""How often rater monitoring names the right rater, and how often an innocent one, in simulated centres."""

import argparse
import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from scoring.measures.reliability.records import MultipleCoding
from scoring.measures.reliability.standouts import standouts

CODES = ("0", "1", "2")
ITEMS = 6
SCALES = {item: {code: float(code) for code in CODES} for item in range(ITEMS)}


@dataclass(frozen=True)
class Habit:
    """The shares of responses that a rater codes at random, or a step too high (too low, if negative)."""

    guesses: float = 0
    lean: float = 0

    def code(self, right: str, codes: Sequence[str], chance: random.Random, slips: float = 0.04) -> str:
        """Everybody also `slips` to a neighbouring code now and then. `codes` are in the order of their scores."""
        at = codes.index(right)
        if chance.random() < self.guesses:
            return chance.choice(codes)
        if chance.random() < slips:
            at = chance.choice([near for near in (at - 1, at + 1) if 0 <= near < len(codes)])
        if chance.random() < abs(self.lean):
            at = min(at + 1, len(codes) - 1) if self.lean > 0 else max(at - 1, 0)
        return codes[at]


SOUND, CARELESS, LENIENT = Habit(), Habit(guesses=0.3), Habit(lean=0.3)


def centre(habits: Sequence[Habit], each: int, seed: int, coders: int = 2) -> list[MultipleCoding]:
    """About `each` responses for each rater, with ids from 1. Items differ in difficulty and in who codes them."""
    chance, raters = random.Random(seed), range(1, len(habits) + 1)
    shares = {item: [chance.uniform(0.2, 1) for _ in raters] for item in SCALES}
    mixes = {item: [chance.uniform(0.2, 1) for _ in CODES] for item in SCALES}
    found = []
    for _ in range(each * len(habits) // coders):
        item = chance.randrange(ITEMS)
        chosen: list[int] = []
        while len(chosen) < coders:
            chosen = list(dict.fromkeys([*chosen, *chance.choices(raters, shares[item])]))
        (right,) = chance.choices(CODES, mixes[item])
        codes = tuple(habits[rater - 1].code(right, CODES, chance, slips=0.01 + 0.015 * item) for rater in chosen)
        found.append(MultipleCoding(item, item, date(2025, 1, 1), tuple(chosen), codes))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--centres", type=int, default=200, help="how many to simulate for each line")
    centres = parser.parse_args().centres
    print("raters, responses each: alarm if all are sound | careless, lenient named (rightly described) | other named")
    for size, each in ((6, 50), (6, 100), (6, 200), (6, 400), (30, 100), (30, 200)):
        counts: Counter[str] = Counter()
        for seed in range(centres):
            counts["alarm"] += bool(standouts(centre([SOUND] * size, each, seed), SCALES))
            habits = [CARELESS, LENIENT, *[SOUND] * (size - 2)]
            found = {one.rater: one.trait for one in standouts(centre(habits, each, seed), SCALES)}
            for rater, trait in ((1, "inconsistent"), (2, "lenient")):
                counts.update({f"named {rater}": rater in found, trait: found.get(rater) == trait})
            counts["other"] += bool(found.keys() - {1, 2})
        alarm, careless, inconsistent, second, lenient, other = (
            f"{counts[name] / centres:.1%}"
            for name in ("alarm", "named 1", "inconsistent", "named 2", "lenient", "other")
        )
        print(f"{size}, {each}: {alarm} | {careless} ({inconsistent}), {second} ({lenient}) | {other}")


if __name__ == "__main__":
    main()
