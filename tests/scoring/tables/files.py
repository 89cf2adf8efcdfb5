"""Writes small files and reads them as an import does."""

from scoring.tables.reading.mapping import ColumnMap
from scoring.tables.reading.responses import ResponseReader, layout_of, open_responses


def saved(folder, content, name="in.csv", encoding="utf-8"):
    path = folder / name
    path.write_bytes(content.encode(encoding))
    return path


def read(path, schemes=None, stored=(), **choices):
    """The reader, once it has finished, and its rows. An open question is raised."""
    given = ColumnMap(**choices)
    reader = ResponseReader(layout_of(open_responses(path, given), given, stored), {} if schemes is None else schemes)
    rows = list(reader)
    reader.problems.refuse_if_any()
    reader.questions.refuse_if_open()
    return reader, list(reader) if reader.must_read_again() else rows


def found(path, **choices):
    return [(row.person_id, row.item, row.entry.text, row.code) for row in read(path, **choices)[1]]


def asked(path, **choices):
    """Each question's proposal, by the part of its key that says what it is about."""
    questions = read(path, confirm=True, **choices)[0].questions.asked
    return {
        key if key.startswith(("column", "mark")) else key.split(":")[0]: q.proposal for key, q in questions.items()
    }
