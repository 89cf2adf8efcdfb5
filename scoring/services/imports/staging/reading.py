"""The first step of an import: reads its table, and stages the rows."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass

from django.utils.translation import gettext as _

from scoring.cascade.records import Json, Progress
from scoring.errors import OmethiError
from scoring.models import Assessment
from scoring.services.imports.catalogue import Catalogue
from scoring.services.imports.memory import recall, remember, stored_items
from scoring.services.imports.request import ImportRequest, ImportResult
from scoring.services.imports.staging.rows import StagedRows
from scoring.services.jobs.scratch import scratch_folder
from scoring.tables.reading.files.table import table_of
from scoring.tables.reading.responses import ResponseReader, layout_of, open_responses


@dataclass(frozen=True)
class Checked:
    """A file whose rows are read, and wait to be compared with the stored ones."""

    stage: StagedRows
    reader: ResponseReader
    mapping: Json


@contextmanager
def checked_rows(
    assessment: Assessment | None,
    request: ImportRequest,
    catalogue: Catalogue,
    result: ImportResult,
    progress: Progress,
) -> Iterator[Checked | None]:
    if request.rows is not None:
        table, given = table_of(request.rows, request.title), request.mapping
    elif request.path:
        table = open_responses(request.path, request.mapping, name=request.title)
        given, earlier = recall(assessment, table, request.mapping)
        if earlier:
            result.warnings.append(
                _("The header is that of batch %(earlier)s, so its mapping was used again.") % {"earlier": earlier.name}
            )
    else:
        yield None
        return
    reader = ResponseReader(layout_of(table, given, stored_items(catalogue)), catalogue.schemes)
    mapping = reader.mapping
    used = {*mapping.columns.values(), *(mapping.answers or ()), *(mapping.codes or ()), *mapping.keep}
    result.layout = reader.layout.name
    result.dropped_columns = [column for column in reader.table.header if column not in used]
    catalogue.stems = reader.layout.stems
    asked_about_columns = reader.questions.open()
    with ExitStack() as stack:
        stage = stack.enter_context(_staged(reader, progress))
        # Rows may be bad only because a proposed column is the wrong one.
        if asked_about_columns or not reader.problems.count:
            reader.questions.refuse_if_open()
        if reader.must_read_again():
            stack.close()
            stage = stack.enter_context(_staged(reader, progress))
        if not stage.size and not reader.problems.count:
            raise OmethiError(_("%(file)s has a header but no responses.") % {"file": table.name})
        for item, kind in sorted(stage.blanks):
            catalogue.schemes[item].code_for(kind)
        result.warnings += reader.notes + [f"Confirmed: {note}" for note in reader.questions.accepted()]
        yield Checked(stage, reader, remember(table, reader))


@contextmanager
def _staged(reader: ResponseReader, progress: Progress) -> Iterator[StagedRows]:
    with scratch_folder() as folder, closing(StagedRows(folder)) as stage:
        stage.fill(reader, progress)
        yield stage
