"""Proposes which columns of an unknown wide table hold responses, codes and the person's id."""

import re
from dataclasses import dataclass, field

from scoring.tables.codes import as_number, canonical_code
from scoring.tables.names import IDS_OR_NAMES, fold, is_personal, tidy
from scoring.tables.reading.files.table import MOMENT, Table
from scoring.tables.reading.layouts.item_names import short_name

RESPONSE_WORDS = {"response", "answer", "antwort", "reponse", "respuesta", "resposta"}
_ABOUT_THE_PERSON = re.compile(
    r"gender|sex|geschlecht|age|alter|class|klasse|school|schule|country|cnt|group|grade\d*|booklet|form|section|id"
    r"|attempt|state|status|total(score|points)?|score\d*|quizfeedback|date|timestamp|duration|split|comments?|remarks?|notes?"
    r"|kommentar|bemerkung(en)?|teacher|lehrkraft|student|participant|respondent|unnamed\d+"
)
_AN_ID = re.compile(r"(\w+[ _.-]){0,2}(?i:id)|\w*[a-z]I[Dd]|(?i:[psu]id)")
_ID_WORD = re.compile(r"\bid\b|(student|candidate|your) (number|code)|nummer|matri[ck]|login|username", re.IGNORECASE)
_NAME_WORD = re.compile(r"(?!name(the|an?|one|two|three)).*(name|nom|chama|naam|namn|jmeno|имя)")
_SUFFIXED = re.compile(r"(.+)[\s_.-][^\W\d_]{2,}")
_PERSONAL_VALUE = re.compile(r"[^@\s]+@[^@\s]+\.\w+|(\d{1,3}\.){3}\d{1,3}")
_ID_VALUE = re.compile(r"(?=.*\d)(?!\d{1,4}[-/.]\d\d?[-/.]\d{2,4}$)[\w./-]{1,40}")
_NO_NAME = re.compile(r"[\w./-]+|[^@]*\d[^@]*")
_POINTS = re.compile(r"[\d.,]+ / [\d.,]+")
_CODE_COLUMN = re.compile(r"(.+?)[\s_.-]+(?:code|score)|(?:code|score)[\s_.-]+(.+)", re.IGNORECASE)
_ABOUT_A_QUESTION = re.compile(r"[^-–]{1,20} [-–] (.+)|(.+) \[[^\]]{1,20}\]", re.DOTALL)
_NUMBERED = re.compile(r"(\D*)(\d{1,4})(\D*)")


@dataclass
class Shape:
    """What the headers and first rows say, or suggest. All by column."""

    answers: dict[str, str] = field(default_factory=dict)
    codes: dict[str, str] = field(default_factory=dict)
    stems: dict[str, str] = field(default_factory=dict)
    known: bool = True
    """Whether a system's own layout says so. If not, it is a proposal."""


def propose_shape(table: Table) -> Shape:
    shape = Shape(known=False)
    families = numbered_families(table.header)
    if family := next((columns for word, columns in families.items() if fold(word) in RESPONSE_WORDS), None):
        shape.answers = {column: f"Q{number}" for number, column in family.items()}
        return shape
    by_fold = {fold(column): column for column in table.header}
    for column in table.header:
        code, about = _CODE_COLUMN.fullmatch(column), _ABOUT_A_QUESTION.fullmatch(column)
        if code and fold(code[1] or code[2]) in by_fold:
            shape.codes[column] = by_fold[fold(code[1] or code[2])]
        elif not (about and (about[1] or about[2]) in table.positions) and not _is_no_answer(table, column, shape):
            shape.answers[column] = short_name(column)
            variable = table.grid.variables.get(column)
            if stem := variable.label if variable else column * (" " in column or not column.isascii()):
                shape.stems[column] = stem
    return shape


def numbered_families(header: list[str]) -> dict[str, dict[str, str]]:
    """For columns such as `Response 1` and `Response 2`: by their words, the column of each number."""
    families: dict[str, dict[str, str]] = {}
    for column in header:
        if (match := _NUMBERED.fullmatch(column)) and not is_untitled(column):
            families.setdefault(match[1] + match[3], {})[match[2]] = column
    return families


def id_columns(table: Table) -> list[str]:
    """The columns that may be the person's id, the likeliest first."""
    named = [c for c in table.header if _ID_WORD.search(c) or _AN_ID.fullmatch(c) or fold(c) in IDS_OR_NAMES]
    others = [c for c in table.header[:3] if not looks_like_item(c) and not _ABOUT_THE_PERSON.fullmatch(fold(c))]
    worded = {
        c for c in named if fold(c) not in IDS_OR_NAMES and not looks_like_item(c) and _mostly(table, c, _NO_NAME)
    }
    columns = [column for column in dict.fromkeys(named + others) if column in worded or holds_ids(table, column)]
    spread = {column: len(set(table.values(column))) / len(table.sample) for column in columns}
    # A bare ID is often the form's own count of its rows.
    return sorted(columns, key=lambda column: (spread[column] <= 0.5, column not in named, fold(column) == "id"))


def holds_ids(table: Table, column: str) -> bool:
    return _mostly(table, column, _ID_VALUE)


def is_form(table: Table) -> bool:
    """Google's and Microsoft's forms begin with the time."""
    return any(_mostly(table, column, MOMENT) for column in table.header[:3])


def is_untitled(column: str) -> bool:
    return bool(re.fullmatch(r"column \d+", column))


def holds_personal_data(table: Table, column: str, wording: str = "") -> bool:
    wording = wording or column
    asks_for_names = _NAME_WORD.match(fold(wording[:200])) and _holds_names(table, column, words=1)
    return is_personal(wording) or bool(asks_for_names) or _mostly(table, column, _PERSONAL_VALUE)


def only_numbers(table: Table, column: str) -> bool:
    cells = [cell for cell in table.values(column) if cell.strip()]
    return bool(cells) and all(as_number(canonical_code(cell)) is not None for cell in cells)


def looks_like_item(column: str) -> bool:
    return bool(re.search(r"[\d?？؟]", column)) or len(column) > 30 or column.count(" ") > 3


def _mostly(table: Table, column: str, pattern: re.Pattern[str]) -> bool:
    """Whether nearly all of the first cells fit. One slip, or a row of totals, does not change what a column is."""
    cells = [cell.strip() for cell in table.values(column)[:30] if cell.strip()]
    return sum(len(cell) < 300 and bool(pattern.fullmatch(cell)) for cell in cells) > 0.65 * len(cells)


def _holds_names(table: Table, column: str, *, words: int) -> bool:
    """Whether nearly every row has other capitalised words, at least so many."""
    cells = [tidy(cell) for cell in table.values(column)[:30] if cell.strip()]
    names = {c for c in cells if words <= len(c.split()) <= 4 and c.istitle() and not any(map(str.isdigit, c))}
    return len(cells) > 1 and len(names) >= 0.7 * len(cells)


def _is_no_answer(table: Table, column: str, so_far: Shape) -> bool:
    if _ABOUT_THE_PERSON.fullmatch(fold(column)) or _AN_ID.fullmatch(column):
        return True
    if holds_personal_data(table, column) or _mostly(table, column, MOMENT) or _mostly(table, column, _POINTS):
        return True
    if not so_far.answers and _holds_names(table, column, words=2):  # a form asks for the name first
        return True
    measure = _SUFFIXED.fullmatch(column)  # such as Q1_time
    is_item = looks_like_item(column) and not is_untitled(column) and not (measure and measure[1] in table.positions)
    return not is_item and (only_numbers(table, column) or not table.examples(column))
