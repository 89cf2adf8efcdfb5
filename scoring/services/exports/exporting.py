"""The export layouts, and one export from start to end."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from django.utils.translation import gettext as _

from scoring.cascade.records import Missing, Progress, no_progress
from scoring.errors import OmethiError
from scoring.models import Assessment, Subsample, User
from scoring.services.activity import log
from scoring.services.coding.merging import finish_merges, unfinished_merges
from scoring.services.consistent import consistent_read
from scoring.services.exports.changes import write_changes
from scoring.services.exports.codebook import write_codebook
from scoring.services.exports.listings import write_long, write_ratings
from scoring.services.exports.people import write_matrix
from scoring.services.exports.request import ExportRequest, ExportResult
from scoring.services.exports.selection import ExportScope
from scoring.tables.problems import excerpt
from scoring.tables.writing import conquest
from scoring.tables.writing.formats import FORMATS, format_of
from scoring.tables.writing.gradebook import write_gradebook
from scoring.tables.writing.matrices import write_codes, write_scores


@dataclass(frozen=True)
class ExportLayout:
    write: Callable[[Path, ExportScope], None]
    formats: tuple[str, ...] = FORMATS
    """The first is the default."""
    matrix: bool = False
    scored: bool = False
    """It turns each kind of missing into 0 or into a missing value."""
    zero: tuple[Missing, ...] = (Missing.OMITTED,)
    """The kinds that it scores 0 unless told otherwise."""


LAYOUTS = {
    "long": ExportLayout(write_long),
    "scores": ExportLayout(partial(write_matrix, write_scores), matrix=True, scored=True),
    "codes": ExportLayout(partial(write_matrix, write_codes), matrix=True),
    "gradebook": ExportLayout(
        partial(write_matrix, write_gradebook),
        matrix=True,
        scored=True,
        zero=(Missing.OMITTED, Missing.INVALID, Missing.NOT_REACHED),
    ),
    "changes": ExportLayout(write_changes),
    "ratings": ExportLayout(write_ratings),
    "codebook": ExportLayout(write_codebook),
    "conquest": ExportLayout(
        partial(write_matrix, conquest.write_conquest), conquest.FORMATS, matrix=True, scored=True
    ),
}


def export(
    assessment: Assessment,
    path: Path,
    request: ExportRequest,
    *,
    actor: User | None = None,
    progress: Progress = no_progress,
) -> ExportResult:
    """Writes the whole file or none, in the format of the path's extension, from one moment's data."""
    with _between_merges(assessment, progress) as report:
        selection = select(assessment, path, request, report)
        layout, result = LAYOUTS[request.layout], selection.result
        layout.write(path, selection)
    if result.waiting:
        result.warnings.insert(0, f"Responses that still wait for a code, and so have no score: {result.waiting:,}.")
    if result.provisional:
        result.warnings.append(
            _("Codes that are provisional until their batch is closed: %(provisional)s.")
            % {"provisional": f"{result.provisional:,}"}
        )
    if result.unconfirmed:
        result.warnings.append(
            _("Machine codes that were closed unconfirmed: %(count)s. The long layout marks them under verdict.")
            % {"count": f"{result.unconfirmed:,}"}
        )
    if result.amended:
        amended = _("Responses that were amended after closing: %(count)s. The changes layout lists the differences.")
        as_closed = _("This is the state at closing. Responses that were amended since: %(count)s.")
        result.warnings.append(
            (as_closed if request.state == "closing" else amended) % {"count": f"{result.amended:,}"}
        )
    if layout.scored:
        zero = ", ".join(kind.replace("_", " ") for kind in selection.request.zero or ()) or "none"
        result.warnings.append(
            _("Kinds of missing that were scored 0: %(zero)s. The others are missing values.") % {"zero": zero}
        )
    log(assessment, actor, "export.done", f"Exported the {request.layout} layout as {path.name}: {result.rows:,} rows.")
    return result


@contextmanager
def _between_merges(assessment: Assessment, progress: Progress) -> Iterator[Progress]:
    """A consistent read at a moment when no code is half renamed."""
    while True:
        with consistent_read(progress) as report:
            if not (unfinished := unfinished_merges(Subsample.objects.filter(item__assessment=assessment))):
                yield report
                return
        for subsample in unfinished:
            finish_merges(subsample)


def select(assessment: Assessment, path: Path, request: ExportRequest, progress: Progress = no_progress) -> ExportScope:
    """Checks the layout, the format and the filters."""
    if request.layout not in LAYOUTS:
        raise OmethiError(
            _("%(layout)s is not a layout. The layouts are %(layouts)s.")
            % {"layout": excerpt(request.layout), "layouts": ", ".join(LAYOUTS)}
        )
    layout = LAYOUTS[request.layout]
    format_of(path, layout.formats)
    if request.attempt and not layout.matrix:
        raise OmethiError(
            _("The %(layout)s layout holds every attempt. Choosing one is for a matrix, with one row a person.")
            % {"layout": request.layout}
        )
    if request.zero is None:
        request = replace(request, zero=layout.zero)
    return ExportScope(assessment, request, ExportResult(path.name, request.layout), progress)
