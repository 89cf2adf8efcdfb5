"""What raters and leads have in hand, when something else happens to its response, batch or code."""

import pytest
from django.http import Http404

from raters.services.qualification.exemplars import mark
from raters.services.queue.coding import flag
from raters.services.queue.upkeep import end_expired_leases
from raters.services.review.rulings import flagged
from raters.services.selection import Selection
from scoring.services.imports.removal import remove_batch
from tests.builders import add_responses
from tests.raters.work import expire_leases, give, take, waiting

pytestmark = pytest.mark.matching_only


@pytest.fixture
def response(assessment):
    return waiting(assessment, ["it melts"])[0]


def test_an_expired_lease_in_a_removed_batch_takes_no_code_and_stops_nobody(response, rater):
    held = take(rater)
    expire_leases()
    remove_batch(response.batch, actor=None)
    end_expired_leases()
    assert take(rater) is None
    with pytest.raises(Http404):
        give(held)


def test_the_exemplars_of_a_removed_batch_go_at_once_with_their_flags(assessment, rater, other_rater):
    history = add_responses(assessment, [("it melts", "1")])
    mark(history.responses.all(), use="anchor", actor=None)
    flag(take(rater).pk, user=rater, comment="1 or 2?")
    assert take(other_rater)
    remove_batch(history, actor=None)
    assert (take(other_rater), len(flagged(Selection(assessment)))) == (None, 0)
