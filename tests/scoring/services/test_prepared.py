from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from scoring.models import Response
from scoring.services.prepared import prepared
from tests.builders import add_responses

TEXTS = ["sun", "%s", "it's 100%", "'; --", "水"]


def free_with_text(text, now):
    return Response.objects.free(now).filter(text=text).select_related("subsample__item").order_by("pk")


rows_with_text = prepared(free_with_text)


def test_each_call_gets_the_rows_that_the_orm_gives_for_its_arguments(assessment, django_assert_num_queries):
    add_responses(assessment, [(text, "") for text in TEXTS * 2])
    now = timezone.now()
    Response.objects.filter(pk=Response.objects.order_by("pk")[0].pk).update(leased_until=now + timedelta(hours=1))
    for text in TEXTS:
        for moment in (now, now + timedelta(hours=2)):
            assert rows_with_text(text, moment) == list(free_with_text(text, moment))
    with django_assert_num_queries(1):
        [free] = rows_with_text("sun", now)
        assert free.subsample.item.assessment_id == assessment.pk
    assert rows_with_text("sun", now + timedelta(hours=2))[0].leased_until == now + timedelta(hours=1)


@pytest.mark.django_db(transaction=True)
def test_threads_do_not_see_each_others_arguments(assessment):
    add_responses(assessment, [(text, "") for text in TEXTS])

    def found_by(text):
        try:
            return {row.text for _ in range(50) for row in rows_with_text(text, timezone.now())}
        finally:
            connection.close()

    with ThreadPoolExecutor(len(TEXTS)) as pool:
        assert list(pool.map(found_by, TEXTS)) == [{text} for text in TEXTS]
