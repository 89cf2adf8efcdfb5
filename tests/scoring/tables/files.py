"""Writes small files and reads them as an import does."""

from scoring.tables.reading.mapping import ColumnMap
from scoring.tables.reading.responses import ResponseReader, open_responses


def saved(folder, content, name="in.csv", encoding="utf-8"):
    path = folder / name
    path.write_bytes(content.encode(encoding))
    return path


def read(path, schemes=None, **choices):
    """The reader, once it has finished, and its rows."""
    given = ColumnMap(**choices)
    reader = ResponseReader(open_responses(path, given), given, {} if schemes is None else schemes)
    rows = list(reader)
    reader.problems.refuse_if_any()
    return reader, rows


def found(path, **choices):
    return [(row.person_id, row.item, row.entry.text, row.code) for row in read(path, **choices)[1]]
