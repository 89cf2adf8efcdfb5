"""The arguments that several commands take."""

import re
from argparse import ArgumentParser
from typing import Any

from scoring.cascade.records import Missing


def comma_separated(text: str) -> list[str]:
    return [part.strip() for part in text.split(",") if part.strip()]


def keywords(text: str) -> list[str]:
    """A list of Omethi's own names, in any case."""
    return comma_separated(text.lower())


def add_assessment(parser: ArgumentParser, *, required: bool = True) -> None:
    parser.add_argument("-a", "--assessment", metavar="KEY", required=required, help="the assessment's key")


def add_batch(parser: ArgumentParser) -> None:
    parser.add_argument("--batch", metavar="NAME", required=True, help="its name, or its id as in '#7'")


def add_list(parser: ArgumentParser, flag: str, **described: Any) -> None:
    """A flag that takes several values, and may be repeated."""
    parser.add_argument(flag, action="extend", nargs="+", default=[], **described)


def add_keep(parser: ArgumentParser, help: str) -> None:
    parser.add_argument("--keep", type=comma_separated, action="extend", default=[], metavar="A,B", help=help)


def add_table_options(parser: ArgumentParser) -> None:
    """How to read a file of responses. Its messages name these flags."""
    add = parser.add_argument
    # argparse takes only a bare number such as -1 for a value, and has no public way to let -1=omitted pass too.
    parser._negative_number_matcher = re.compile(r"-\.?\d")
    add("--language", metavar="TAG", help="the language of rows that name none")
    add("--item", help="the item of a file that has no column of items")
    add_list(parser, "--column", metavar="ROLE=HEADER", help="a column's role, as in text=Antwort; ROLE= for none")
    add_list(
        parser, "--missing", metavar="CODE=KIND", help=f"KIND is {', '.join(Missing)}, uncoded or score; or just none"
    )
    add_list(parser, "--score", metavar="CODE=NUMBER", help="a code's score, as in correct=1")
    add("--encoding", metavar="E", help="the text file's encoding (default: detected)")
    add("--separator", metavar="S", help="between a text file's cells: one character, or tab (default: detected)")
    add("--sheet", metavar="NAME", help="the workbook's sheet")
