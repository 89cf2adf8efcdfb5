"""Guesses which columns of a wide table hold responses, in the shapes of Moodle, Canvas and Forms."""

import re
from dataclasses import dataclass, field
from textwrap import shorten

from scoring.tables.codes import as_number, canonical_code
from scoring.tables.names import fold, is_personal
from scoring.tables.reading.files.table import Table

_RESPONSE_WORDS = {
    fold(word)
    for word in ("Response", "Antwort", "Réponse", "Respuesta", "Resposta", "Risposta", "Antwoord", "Svar", "Ответ")
}
_QUESTION_WORDS = {"question", "frage", "pregunta", "questao", "pergunta", "domanda", "vraag", "fraga", "вопрос"}
_ABOUT_THE_PERSON = re.compile(
    r"gender|sex|geschlecht|age|alter|class|klasse|school(id)?|schule|country|cnt|group|grade\d*|booklet(id)?|form"
    r"|section(id|sisid)?|(sis)?id|attempt|submitted|state|status|total(score|points)?|score|quizfeedback|date"
    r"|timetaken|duration|n(in)?correct|split|comments?|remarks?|notes?|kommentar|bemerkung(en)?|teacher|lehrkraft"
    r"|student|participant|respondent|column\d+|unnamed\d+"
)
_AN_ID = re.compile(r"(\w+[ _.-]){1,2}(?i:id)|\w*[a-z]I[Dd]|(?i:[psu]id)")
_SUFFIXED = re.compile(r"(.+)[\s_.-][^\W\d_]{2,}")
_TIMESTAMP = {"timestamp", "zeitstempel", "horodateur", "marcatemporal", "starttime", "startzeit", "completiontime"}
_PERSONAL_VALUE = re.compile(r"[^@\s]+@[^@\s]+\.\w+|(\d{1,3}\.){3}\d{1,3}")
_MOMENT = re.compile(r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4},?[ T]\d{1,2}:\d\d.{0,20}")
_CODE_COLUMN = re.compile(r"(.+?)[\s_.-]+(?:code|score)|(?:code|score)[\s_.-]+(.+)", re.IGNORECASE)
_ABOUT_A_QUESTION = re.compile(r"[^-]{1,20} - (.+)|(.+) \[[^\]]{1,20}\]", re.DOTALL)
_CANVAS = re.compile(r"(\d{3,}): (.+)", re.DOTALL)
_NUMBERED = re.compile(r"(\D+?) (\d+)")


@dataclass
class Shape:
    """What the headers and first rows suggest."""

    answers: dict[str, str] = field(default_factory=dict)
    codes: dict[str, str] = field(default_factory=dict)
    stems: dict[str, str] = field(default_factory=dict)
    """By column."""
    certain: bool = True
    no_answer: str = ""
    """What the system writes for a question that was shown and left empty."""


def guess_shape(table: Table) -> Shape:
    return _canvas(table) or _moodle(table) or _general(table)


def holds_personal_data(table: Table, column: str) -> bool:
    return is_personal(column) or _all(table, column, _PERSONAL_VALUE)


def only_numbers(table: Table, column: str) -> bool:
    cells = [cell for cell in table.values(column) if cell.strip()]
    return bool(cells) and all(as_number(canonical_code(cell)) is not None for cell in cells)


def item_name(column: str) -> str:
    """A whole question is too long for a name."""
    return shorten(column, 60, placeholder="…") if " " in column[:55] else column[:60]


def _all(table: Table, column: str, pattern: re.Pattern[str]) -> bool:
    cells = [cell.strip() for cell in table.values(column)[:30] if cell.strip()]
    return bool(cells) and all(len(cell) < 300 and pattern.fullmatch(cell) for cell in cells)


def _canvas(table: Table) -> Shape | None:
    """The points beside each answer are no codes: Canvas gives an essay 0 until someone grades it."""
    found = {column: match for column in table.header if (match := _CANVAS.fullmatch(column))}
    if not found:
        return None
    return Shape({column: match[1] for column, match in found.items()}, stems={c: m[2] for c, m in found.items()})


def _moodle(table: Table) -> Shape | None:
    families: dict[str, dict[str, str]] = {}
    for column in table.header:
        if match := _NUMBERED.fullmatch(column):
            families.setdefault(match[1], {})[match[2]] = column
    families.pop("column", None)
    words = list(families)
    word = next((word for word in words if fold(word) in _RESPONSE_WORDS), None)
    by_place = not word and len(words) == 3 and len({tuple(family) for family in families.values()}) == 1
    if by_place:
        word = words[1]  # in any language: the question, the response and the right answer
        if any(len(set(table.values(column))) > 1 for column in families[words[0]].values()):
            return None
    if not word:
        return None
    shape = Shape({column: f"Q{number}" for number, column in families[word].items()}, no_answer="-")
    asking = next((name for name in words if fold(name) in _QUESTION_WORDS), words[0] if by_place else None)
    for number, question in families[asking].items() if asking else ():
        asked = set(table.values(question)) - {"", "-"}
        if len(asked) == 1 and number in families[word]:
            shape.stems[families[word][number]] = asked.pop()
        elif asked:
            table.grid.notes.append(f"{question} differs between students, yet its responses go to one item.")
    return shape


def _general(table: Table) -> Shape:
    columns = set(table.header)
    by_fold = {fold(column): column for column in table.header}
    coded, shape = {}, Shape()
    for column in table.header:
        code, about = _CODE_COLUMN.fullmatch(column), _ABOUT_A_QUESTION.fullmatch(column)
        if code and fold(code[1] or code[2]) in by_fold:
            coded[column] = by_fold[fold(code[1] or code[2])]
        elif (about and (about[1] or about[2]) in columns) or _is_no_answer(table, column):
            continue
        else:
            name = item_name(column)
            shape.answers[column] = f"{name} ({len(shape.answers) + 1})" if name in shape.answers.values() else name
            if " " in column or name != column:
                shape.stems[column] = column
    shape.codes = {column: shape.answers[answer] for column, answer in coded.items() if answer in shape.answers}
    shape.certain = bool(_TIMESTAMP & set(by_fold))
    return shape


def _is_no_answer(table: Table, column: str) -> bool:
    key = fold(column)
    if key in _TIMESTAMP or key == "lastmodifiedtime" or _ABOUT_THE_PERSON.fullmatch(key) or _AN_ID.fullmatch(column):
        return True
    if holds_personal_data(table, column) or _all(table, column, _MOMENT):
        return True
    measure = _SUFFIXED.fullmatch(column)  # such as Q1_time
    is_item = looks_like_item(column) and not (measure and measure[1] in table.positions)
    return not is_item and only_numbers(table, column)


def looks_like_item(column: str) -> bool:
    return bool(re.search(r"[\d?？؟]", column)) or len(column) > 30 or column.count(" ") > 3
