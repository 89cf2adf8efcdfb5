from datetime import timedelta

import pytest
from django.utils import timezone

from raters.services.queue.assigning import top_up
from raters.services.queue.coding import give_code
from raters.services.queue.upkeep import end_expired_leases
from scoring.models import Response
from tests.builders import add_responses, score


@pytest.mark.matching_only
def test_the_cascade_gets_what_an_absent_rater_held_during_routing_and_a_late_code_still_counts(assessment, rater):
    add_responses(assessment, [("sun", "1")] * 3 + [("sun", "")] * 2)
    left, held = top_up(rater.memberships.get(), size=2)
    score(assessment)
    past = timezone.now() - timedelta(seconds=1)
    Response.objects.filter(pk=left.response_id).update(leased_until=past)

    end_expired_leases()
    score(assessment)
    assert [Response.objects.get(pk=one.response_id).source for one in (left, held)] == ["flm", ""]
    give_code(left.pk, user=rater, code="0")
    assert Response.objects.get(pk=left.response_id).code == "0"
