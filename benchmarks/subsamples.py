"""Reads a public data set for the benchmarks of the classifiers."""

import argparse
from dataclasses import dataclass, field
from pathlib import Path

from scoring.cascade.records import Example, Question
from scoring.tables.reading.coded import read_coded_table

FOLDER_HELP = "a folder with responses.csv (item, language, text, score, split) and items.csv"


@dataclass(frozen=True)
class Subsample:
    """One item in one language, without its blank responses."""

    question: Question
    train: list[Example] = field(default_factory=list)
    test: list[Example] = field(default_factory=list)


def read_subsamples(folder: Path) -> list[Subsample]:
    table = read_coded_table(folder / "responses.csv", items=folder / "items.csv")
    subsamples = {key: Subsample(question) for key, question in table.questions.items()}
    for row in table.rows:
        subsample = subsamples[row.item, row.language]
        if row.answer.text.strip():
            (subsample.train if row.split == "train" else subsample.test).append(Example(row.answer, row.code))
    return list(subsamples.values())


def read_item(folder: Path, item: str) -> Subsample:
    for subsample in read_subsamples(folder):
        if subsample.question.item == item:
            return subsample
    raise SystemExit(f"{folder} has no item {item}.")


def parser_for(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("data", type=Path, help=FOLDER_HELP)
    return parser
