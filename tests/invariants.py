"""What must hold of the database after anything at all."""

from scoring.cascade.records import COMPONENTS
from scoring.models import Batch, Decision, Response
from scoring.services.coding.tallies import count_responses


def assert_consistent():
    """Tallies equal a recount, and each response's state is that of its last decision."""

    def cells(tallies):
        return sorted(
            (t.subsample_id, t.imported, t.source, t.reason, t.count, t.audited, t.second_codings, t.codes_owed)
            for t in tallies
            if t.count or t.audited or t.second_codings or t.codes_owed
        )

    for batch in Batch.objects.exclude(state="loading"):
        assert cells(batch.tallies.all()) == cells(count_responses(batch))
    last = {pk: tuple(rest) for pk, *rest in Decision.objects.values_list("response_id", "code", "source", "reason")}
    for response in Response.objects.visible().select_related("batch"):
        assert (response.code, response.source, response.reason) == last.get(response.pk, ("", "", "untrained"))
        assert response.reason or not response.wanted  # Or no tally would lead a rater to it.
        if response.source in COMPONENTS:
            assert response.confidence is not None or response.carried
            assert not response.wanted
            assert not response.ratings.filter(withdrawn_at=None).exists()
        if not response.code and response.batch.state == "open":
            assert response.wanted or response.flagged or response.disputed
