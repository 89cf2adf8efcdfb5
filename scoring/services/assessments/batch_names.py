"""Names a new batch, and finds those that a user means by a name or an id."""

from itertools import chain, count

from django.utils.translation import gettext as _

from scoring.errors import OmethiError
from scoring.models import Assessment, Batch
from scoring.tables.problems import excerpt, listing


def free_name(assessment: Assessment, file_name: str) -> str:
    """Delivery systems give every day's file the same name."""
    taken, name = set(assessment.batches.values_list("name", flat=True)), file_name[:245]
    return next(free for free in chain([name], (f"{name} ({number})" for number in count(2))) if free not in taken)


def find_batches(assessment: Assessment, name: str) -> list[Batch]:
    """The batches of that name, or else the one with that id."""
    batches = list(assessment.batches.visible())
    named = [batch for batch in batches if batch.name == name]
    numbered = [batch for batch in batches if str(batch.pk) == name.removeprefix("#")]
    if found := (numbered or named) if name.startswith("#") else (named or numbered):
        return found
    known = listing([f"{batch.name} (#{batch.pk})" for batch in batches]) or "none"
    raise OmethiError(
        _("There is no batch %(name)s. The batches are: %(known)s.") % {"name": excerpt(name), "known": known}
    )


def find_open_batch(assessment: Assessment, name: str) -> Batch:
    found = [batch for batch in find_batches(assessment, name) if batch.state == Batch.State.OPEN]
    if not found:
        raise OmethiError(_("Batch %(name)s is closed, and changes only by amendment.") % {"name": excerpt(name)})
    if len(found) > 1:
        ids = listing([f"'#{batch.pk}'" for batch in found])
        raise OmethiError(
            _("Several open batches are called %(name)s. Name one by its id: %(ids)s.")
            % {"name": excerpt(name), "ids": ids}
        )
    return found[0]
