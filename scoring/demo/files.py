"""Writes the demo as the two files that a coordinator would bring."""

import random
import tomllib
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

from scoring.cascade.records import Json
from scoring.demo.students import write_answer
from scoring.tables.writing.formats import write_table

HISTORY = 300
UNCODED = 100
ITEM_HEADER = (
    *("item", "domain", "language", "question", "guide", "reference_answer"),
    *("code", "score", "missing", "label", "description"),
)
RESPONSE_HEADER = ("response_id", "person_id", "item", "language", "text", "code", "gender")


def write_demo_files(folder: Path, *, coded: bool = False) -> tuple[Path, Path]:
    """Writes a codebook and a table of responses, the same each time, and returns their paths.

    Each subsample has coded history and then uncoded responses. With `coded` those keep their codes too.
    """
    bank = files(__package__)
    habits = tomllib.loads(bank.joinpath("habits.toml").read_text(encoding="utf-8"))
    sources = sorted(bank.joinpath("items").iterdir(), key=lambda source: source.name)
    items = [tomllib.loads(source.read_text(encoding="utf-8")) for source in sources]
    folder.mkdir(parents=True, exist_ok=True)
    codebook, responses = folder / "items.csv", folder / "responses.csv"
    write_table(codebook, ITEM_HEADER, (row for item in items for row in _codebook_rows(item)))
    write_table(responses, RESPONSE_HEADER, (row for item in items for row in _response_rows(item, habits, coded)))
    return codebook, responses


def _codebook_rows(item: Json) -> Iterator[list[str]]:
    for language, texts in item["languages"].items():
        wording = [texts["question"].strip(), texts["guide"].strip(), " || ".join(texts["references"])]
        for code in item["codes"]:
            meaning = [str(code.get(column, "")) for column in ITEM_HEADER[-5:]]
            yield [item["item"], item["domain"], language, *wording, *meaning]


def _response_rows(item: Json, habits: Json, coded: bool) -> Iterator[list[str]]:
    for language, phrases in item["languages"].items():
        chance = random.Random(f"{item['item']} {language}")
        for number in range(1, HISTORY + UNCODED + 1):
            text, code = write_answer(phrases, habits[language], chance)
            person = f"{language}-{number:03}"
            code = code if coded or number <= HISTORY else ""
            gender = random.Random(person).choice(["female", "male"])
            yield [f"{item['item']}-{person}", person, item["item"], language, text, code, gender]
