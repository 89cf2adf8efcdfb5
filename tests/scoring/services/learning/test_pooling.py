"""The floor on the site, and what an item's languages lend each other."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from scoring.errors import OmethiError
from scoring.models import CascadeVersion, Job, Response, Subsample
from scoring.services.assessments.exclusion import exclude_history
from scoring.services.assessments.items import edit_item
from scoring.services.assessments.settings import configure
from scoring.services.assessments.switches import retrain, roll_back
from scoring.services.imports import ImportRequest, import_responses, remove_batch
from scoring.services.jobs.runner import run_pending
from scoring.services.learning.pooling import savings
from scoring.services.verdicts.closing import closing_concerns
from scoring.views.forms.settings import SettingsForm
from tests.builders import add_responses, score
from tests.scoring.cascade.coded_responses import examples


@pytest.fixture
def exam(assessment):
    configure(assessment, actor=None, policy_name="assured", components=["flm"], audit_rate=0)
    return assessment


def add_item(assessment, item, history=30, waiting=10):
    """30 codes without an error clear 90%, and not 95%."""
    add_responses(assessment, [("sun", "1")] * history + [("sun", "")] * waiting, item=item)


def machine_coded():
    return set(Response.objects.filter(source="flm").values_list("subsample__item__key", flat=True))


@pytest.mark.long
def test_a_floor_lets_small_items_share_their_evidence_and_clearing_it_takes_their_codes_back(exam):
    configure(exam, actor=None, floor=0.9)
    for item in "abc":
        add_item(exam, item)
    score(exam)
    assert machine_coded() == set("abc")
    assert "floor of 90%" in Subsample.objects.first().live_version.evidence["summary"]
    assert [(one.floor, one.effort) for one in savings(exam)] == [(0.95, 0), (0.9, 1), (0, 1)]
    versions = CascadeVersion.objects.count()
    score(exam)
    assert CascadeVersion.objects.count() == versions

    pooled_version = Subsample.objects.first().live_version
    configure(exam, actor=None, floor=None)
    score(exam)
    assert machine_coded() == set()
    with pytest.raises(OmethiError, match="promised less"):
        roll_back(pooled_version, actor=None)


@pytest.mark.parametrize("change", ["exclusion", "domain", "items file"])
def test_an_item_loses_its_codes_when_the_others_evidence_goes(exam, change, tmp_path):
    configure(exam, actor=None, floor=0.9)
    for item in "ab":
        add_item(exam, item)
    score(exam)
    assert machine_coded() == set("ab")
    other = Subsample.objects.get(item__key="b")
    if change == "domain":
        edit_item(other.item, actor=None, domain="reading")
    elif change == "items file":
        (tmp_path / "items.csv").write_text("item,domain\nb,reading\n")
        import_responses(exam.key, ImportRequest(items=tmp_path / "items.csv"))
    else:
        exclude_history(other.responses.all(), actor=None, summary="Miscoded")
    score(exam)
    assert machine_coded() == set()


def test_an_item_loses_its_codes_when_the_batch_that_outweighed_it_is_removed(exam):
    configure(exam, actor=None, floor=0.8)
    add_item(exam, "a", history=200, waiting=0)
    large = add_responses(exam, [("sun", "")] * 300, item="a")
    add_item(exam, "b")
    score(exam)
    assert machine_coded() == set("ab")
    remove_batch(large, actor=None)
    score(exam)
    assert machine_coded() == set()


def test_a_batch_does_not_close_before_its_pool_has_been_read(exam):
    add_item(exam, "a", history=100)
    run_pending(exam, kinds=(Job.Kind.SCORE,))
    assert "outdated" in {concern.kind for concern in closing_concerns(exam.batches.get())}
    score(exam)
    assert "outdated" not in {concern.kind for concern in closing_concerns(exam.batches.get())}


@pytest.mark.long
def test_retraining_one_item_takes_no_more_queries_in_a_larger_pool(exam):
    configure(exam, actor=None, floor=0.9)
    found = []
    for items in ("abc", "defghijkl"):
        for item in items:
            add_item(exam, item)
        score(exam)
        retrain(Subsample.objects.get(item__key="a"), actor=None)
        with CaptureQueriesContext(connection) as queries:
            run_pending(exam, kinds=(Job.Kind.SCORE, Job.Kind.POOL))
        found.append(len(queries))
    assert found[1] <= found[0]


@pytest.mark.parametrize("changes", [{"floor": 0.96}, {"floor": -0.1}, {"floor": 90}, {"floor": 0.9, "target": 0.85}])
def test_a_floor_lies_between_0_and_the_target(exam, changes):
    with pytest.raises(OmethiError, match="floor"):
        configure(exam, actor=None, **changes)


@pytest.mark.parametrize(
    ("floor", "words"),
    [
        (None, "In each item and language"),
        (0.9, "at least 90.0% in each item"),
        (0, "Nothing is promised for a single"),
    ],
)
def test_the_pages_state_the_promise_in_force(exam, client, coordinator, floor, words):
    configure(exam, actor=None, floor=floor)
    client.force_login(coordinator)
    for page in ("assessment", "settings"):
        assert words in client.get(reverse(page, args=[exam.key])).text


def test_a_language_borrows_codes_that_arrive_later_and_forgets_them_when_they_are_excluded(exam, tiny_models):
    configure(exam, actor=None, components=["flm", "svm"])
    add_responses(exam, [(one.answer.text, one.code) for one in examples(10)], language="de")
    score(exam)
    add_responses(exam, [(one.answer.text, one.code) for one in examples(100, seed=1)], language="en")
    score(exam)
    newcomer = Subsample.objects.get(language="de")
    taught = newcomer.live_version
    assert (taught.manifest["borrowed"], taught.evidence["sample_size"], taught.evidence["automated"]) == (
        100,
        10,
        False,
    )

    exclude_history(Response.objects.filter(subsample__language="en"), actor=None, summary="Miscoded")
    score(exam)
    newcomer.refresh_from_db()
    taught.refresh_from_db()
    assert (newcomer.live_version.manifest["borrowed"], taught.pruned) == (0, True)


def test_the_settings_form_takes_no_share_for_a_percentage(exam):
    assert "90 rather than 0.9" in SettingsForm({"floor": "0.9"}, exam).errors["floor"][0]
    assert "floor" not in SettingsForm({"floor": "0"}, exam).errors
