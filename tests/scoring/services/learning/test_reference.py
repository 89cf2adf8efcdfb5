import pytest

from scoring.cascade.reference.component import _shared_grader
from scoring.errors import OmethiError
from scoring.models import Item, Job, Response, Subsample
from scoring.services.assessments.exclusion import exclude_history
from scoring.services.assessments.settings import configure
from scoring.services.assessments.switches import roll_back
from scoring.services.learning.cascades import resources
from scoring.services.learning.reference import is_due, run
from tests.builders import add_responses, score
from tests.scoring.cascade.small_items import item


def add_item(assessment, number, history, waiting, seed=0):
    question, examples = item(number, history + waiting, seed)
    rows = [(example.answer.text, example.code if at < history else "") for at, example in enumerate(examples)]
    add_responses(assessment, rows, item=question.item, codes=("0", "1"))
    Item.objects.filter(key=question.item).update(stem=question.stem, references=list(question.references))
    return {example.answer.text: example.code for example in examples}


@pytest.fixture
def exam(assessment, tiny_models):
    configure(assessment, actor=None, policy_name="assured", components=["reference"], target=0.9)
    assessment.refresh_from_db()
    return assessment


def runs(assessment):
    return assessment.jobs.filter(kind=Job.Kind.REFERENCE).count()


@pytest.mark.matching_only
@pytest.mark.long
def test_it_codes_only_the_item_with_a_sample_and_trains_again_only_when_something_changed(exam):
    for number in range(7):
        add_item(exam, number, 14, 0)
    add_item(exam, 98, 0, 16)
    truth = add_item(exam, 99, 40, 16)
    score(exam)
    coded = Response.objects.filter(source="reference")
    assert coded.count() >= 8
    assert all(truth[response.text] == response.code for response in coded)
    assert not coded.exclude(subsample__item__key="q99").exists()
    assert runs(exam) == 1
    assert not is_due(exam, "en")

    add_item(exam, 0, 2, 0, seed=1)
    assert not is_due(exam, "en")
    add_item(exam, 1, 40, 0, seed=1)
    assert is_due(exam, "en")


def test_excluded_history_stops_teaching_every_item(exam):
    for number in range(7):
        add_item(exam, number, 14, 0)
    add_item(exam, 99, 40, 16)
    score(exam)
    exclude_history(Response.objects.exclude(subsample__item__key="q99"), actor=None, summary="Miscoded")
    score(exam)
    assert Subsample.objects.get(item__key="q99").reference_part["trained_on"] == 40


def test_a_changed_reference_answer_or_technique_makes_it_due(exam):
    for number in range(3):
        add_item(exam, number, 14, 2)
    score(exam)
    assert not is_due(exam, "en")
    exam.reference_technique = "sbert"
    assert is_due(exam, "en")
    exam.refresh_from_db()
    Item.objects.filter(key="q0").update(references=["Something else"])
    assert is_due(exam, "en")
    assert not is_due(exam, "de")


def test_history_that_cannot_train_it_does_not_repeat_the_job(exam):
    add_responses(exam, [(f"answer {number}", "1" if number < 20 else "") for number in range(25)], item="a")
    add_responses(exam, [(f"reply {number}", "1" if number < 20 else "") for number in range(25)], item="b")
    Item.objects.update(references=["An answer"])
    score(exam)
    assert runs(exam) == 1
    assert not is_due(exam, "en")


def test_a_grader_is_dropped_if_history_is_excluded_while_it_trains(exam):
    for number in range(3):
        add_item(exam, number, 14, 2)

    def exclude(share, message):
        if message == "Saving":
            exclude_history(Response.objects.filter(subsample__item__key="q0"), actor=None, summary="Miscoded")

    assert run(Job(assessment=exam, params={"language": "en"}), exclude)["warnings"]
    assert not Subsample.objects.filter(reference_part__isnull=False).exists()
    assert is_due(exam, "en")


@pytest.fixture
def graded(exam):
    """An item that the reference component alone codes."""
    for number in range(7):
        add_item(exam, number, 14, 0)
    add_item(exam, 99, 40, 16)
    score(exam)
    return Subsample.objects.get(item__key="q99")


@pytest.mark.long
def test_a_rollback_cannot_undercut_a_target(exam, graded):
    assert graded.responses.filter(source="reference").exists()
    configure(exam, actor=None, target=0.99)
    with pytest.raises(OmethiError, match="promised less"):
        roll_back(graded.live_version, actor=None)


def test_a_damaged_grader_is_trained_again(exam, graded):
    store = resources().store
    for name in store.files_in(graded.reference_part):
        store.path(name).write_bytes(b"damaged")
    _shared_grader.cache_clear()
    add_item(exam, 99, 0, 16, seed=1)
    score(exam)
    assert graded.responses.filter(source="reference", batch=exam.batches.last()).exists()
