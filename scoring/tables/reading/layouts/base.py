"""What a layout provides."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import ClassVar

from scoring.cascade.records import Missing
from scoring.errors import OmethiError
from scoring.tables.codes import Meaning, Uncoded, usual_missing_kind
from scoring.tables.names import RESPONSE_ROLES, Aliases, recognise
from scoring.tables.problems import Problems, excerpt
from scoring.tables.questions import ImportQuestion, Questions, Reply, option
from scoring.tables.reading.files.grid import Row
from scoring.tables.reading.files.table import Table
from scoring.tables.reading.layouts.item_names import StoredItem
from scoring.tables.reading.mapping import ColumnMap, RawResponse
from scoring.tables.reading.markup import is_markup, shown_words
from scoring.tables.reading.scales.proposals import label_meaning

_MOST_CHOICES = 30


class Layout(ABC):
    """One table, read as one way of arranging responses."""

    name: ClassVar[str]
    title: ClassVar[str]
    roles: ClassVar[Aliases]
    """The roles that a column can have, with the headers that are known for them."""
    wide: ClassVar[bool] = False

    def __init__(self, table: Table, given: ColumnMap, questions: Questions, stored: Collection[StoredItem]) -> None:
        self.table, self.given, self.questions, self.stored = table, given, questions, stored
        self.stems: dict[str, str] = {}
        """The questions that the file itself gives, by item. Complete once the rows are read."""
        self.proposed_answers = False
        """Whether it had to ask which columns hold responses."""
        self._html = given.html

    @classmethod
    def recognises(cls, table: Table, given: ColumnMap) -> bool:
        return False

    @abstractmethod
    def entries(self, rows: Iterator[Row], problems: Problems) -> Iterator[RawResponse]: ...

    @cached_property
    def mapping(self) -> ColumnMap:
        """The user's choices, completed with what is known and what is proposed."""
        return self.complete()

    def complete(self) -> ColumnMap:
        table, given = self.table, self.given
        for role in given.columns:
            if role not in self.roles and (role not in RESPONSE_ROLES or given.columns[role]):
                raise OmethiError(f"{excerpt(role)} is not a role in the {self.name} layout: {', '.join(self.roles)}.")
        chosen = {role: column and table.column(column) for role, column in given.columns.items() if role in self.roles}
        free = [column for column in table.header if column not in chosen.values()]
        known = {role: column for role, column in recognise(free, self.roles).items() if role not in chosen}
        keep = tuple(dict.fromkeys(map(table.column, given.keep)))
        return replace(given, layout=self.name, columns=known | chosen, keep=keep)

    def lacks(self) -> str | None:
        """What the user has yet to say before the table can be read."""
        return None

    @cached_property
    def body(self) -> Table:
        """The table with its first rows, without any further header rows."""
        return self.table

    def wordings(self) -> dict[str, str]:
        """The question of each column that has one."""
        return {}

    def code_column(self, item: str) -> str | None:
        return self.mapping.columns.get("code")

    def declared(self, item: str, code: str) -> tuple[Meaning | None, str]:
        """What the file or its system says that a code means, and its label."""
        return self.declared_in(self.code_column(item), code, Missing.INVALID)

    def declared_in(self, column: str | None, cell: str, otherwise: Missing) -> tuple[Missing | Uncoded | None, str]:
        variable = self.table.grid.variables.get(column or "")
        label = variable.value_labels.get(cell, "") if variable else ""
        if variable and variable.is_missing(cell):
            return label_meaning(label) or usual_missing_kind(cell) or otherwise, label
        return None, label

    def ask_for_column(self, role: str, text: str, columns: Sequence[str], proposal: str | None, none: str = "") -> str:
        """The column that has the role, or "". `none` is the label for a reply that no column has."""
        columns = columns[:_MOST_CHOICES]
        replies = [Reply(f"={c}", f"Column {excerpt(c)}", option("--column", f"{role}={c}")) for c in columns]
        replies += [Reply("=", none, f"--column {role}=")] * bool(none)
        samples = (f"{column}: {' · '.join(self.body.examples(column))}" for column in columns[:6])
        proposed = None if proposal is None else f"={proposal}"
        question = ImportQuestion(f"column:{role}", text, tuple(replies), proposed, tuple(samples), lasting=True)
        return (self.questions.ask(question) or "")[1:] if replies else ""

    def ask_for_person(self, columns: Sequence[str], proposal: str) -> str:
        return self.ask_for_column("person_id", "Which column is the person's id?", columns, proposal, "None is")

    def words(self, text: str) -> str:
        """A text without an essay editor's markup. A student may have typed the tags, so that is asked."""
        if not is_markup(text):
            return text
        if self._html is None:
            replies = (
                Reply("words", "Read them as the words that they show", "--html words"),
                Reply("keep", "The students typed the tags: keep them", "--html keep"),
            )
            asked = "Some answers are HTML. Did an essay editor write it?"
            self._html = self.questions.ask(ImportQuestion("html", asked, replies, "words", (text[:200],), True))
        return shown_words(text) if self._html == "words" else text


def picker(table: Table, columns: Sequence[str | None]) -> Callable[[list[str]], tuple[str, ...]]:
    """Takes the named columns out of a row, with "" for None."""
    positions = [table.positions[column] if column else None for column in columns]
    return lambda cells: tuple(["" if position is None else cells[position] for position in positions])
