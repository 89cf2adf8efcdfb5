"""Finds the batches that a user means by a name or an id."""

from scoring.errors import OmethiError
from scoring.models import Assessment, Batch
from scoring.tables.problems import excerpt, listing


def find_batches(assessment: Assessment, name: str) -> list[Batch]:
    """The batches of that name, or else the one with that id."""
    batches = list(assessment.batches.exclude(state=Batch.State.LOADING))
    named = [batch for batch in batches if batch.name == name]
    numbered = [batch for batch in batches if str(batch.pk) == name.removeprefix("#")]
    if found := (numbered or named) if name.startswith("#") else (named or numbered):
        return found
    known = listing([f"{batch.name} (#{batch.pk})" for batch in batches]) or "none"
    raise OmethiError(f"There is no batch {excerpt(name)}. The batches are: {known}.")


def find_open_batch(assessment: Assessment, name: str) -> Batch:
    found = [batch for batch in find_batches(assessment, name) if batch.state == Batch.State.OPEN]
    if not found:
        raise OmethiError(f"Batch {excerpt(name)} is closed, and a closed batch never changes.")
    if len(found) > 1:
        ids = listing([f"'#{batch.pk}'" for batch in found])
        raise OmethiError(f"Several open batches are called {excerpt(name)}. Name one by its id: {ids}.")
    return found[0]
