import pytest

from scoring.cascade.matching.non_attempts import NonAttempts
from scoring.models import Assessment, NonAttempt, Response
from scoring.services.archives.packing import write_archive
from scoring.services.archives.unpacking import open_archive
from scoring.services.grouping.non_attempts import change_list, proposals
from tests.builders import add_responses, score
from tests.invariants import assert_consistent
from tests.scoring.cascade.plant_item import examples

URL = "/a/trial/items/non-attempts/"


@pytest.mark.parametrize(
    ("language", "entries", "listed", "attempts"),
    [
        (
            "en",
            ["No idea", "sorry", "I don't know", "?"],
            ["no idea, SORRY!", "I don’t know.", "???"],
            ["no", "no idea, 5"],
        ),
        ("en", ["no idea"], [" no  idea "], ["...", "no idea maybe the sun", "idea"]),
        ("zh", ["不知道"], ["不知道。"], ["不知道是不是蒸发"]),
    ],
)
def test_a_non_attempt_holds_nothing_but_entries(language, entries, listed, attempts):
    assert [text for text in listed + attempts if text in NonAttempts(entries, language)] == listed


def test_no_classifier_credits_a_listed_answer_until_it_is_taken_off(assessment, client, lead):
    """The list is the lead's word, so it holds even for answers of which the classifier is sure."""
    credited, wrong = "Honestly the cupboard is dark", "Honestly it has no water"
    history = [(one.answer.text, one.code) for one in examples(240)]
    add_responses(assessment, [*history, (credited, ""), (wrong, "")])
    Assessment.objects.update(components=["svm"], audit_rate=0)

    def codes():
        score(assessment)
        return list(Response.objects.filter(imported=False).order_by("pk").values_list("code", "source", "reason"))

    before = codes()
    assert before == [("1", "svm", ""), ("0", "svm", "")]
    client.force_login(lead)
    for said in ("Added: 2.", "Nothing has changed."):
        assert said in client.post(URL, {"typed": f"{credited}\n{wrong}\n{wrong.upper()}!"}, follow=True).text
    assert codes() == [("", "", "uncertain"), ("0", "svm", "")]
    client.post(URL, {"remove": NonAttempt.objects.values_list("pk", flat=True)})
    assert codes() == before
    assert_consistent()


def test_proposals_got_no_credit_in_several_items_of_the_language(assessment, client, lead):
    add_responses(assessment, [("No idea", "0"), ("no idea!", "0"), ("yes", "0"), ("a dog", "0"), ("<b>", "0")])
    add_responses(assessment, [("No idea", "0"), ("yes", "0"), ("a dog", ""), ("<b>", "0")], item="q2")
    add_responses(assessment, [("yes", "1")], item="q3")
    add_responses(assessment, [("a dog", "0")], item="q3", language="de")
    assert proposals(assessment, "en") == [("No idea", 2, 3), ("<b>", 2, 2)]
    client.force_login(lead)
    page = client.post(f"{URL}?language=en", {"proposed": "No idea"}, follow=True)
    assert (page.context["proposals"], "<b>" in page.text) == ([("<b>", 2, 2)], False)
    refused = client.post(f"{URL}?language=de", {"typed": "fine\n" + "long " * 50}).text
    assert "longer than 200" in refused
    assert list(NonAttempt.objects.values_list("language", "text")) == [("en", "No idea")]


def test_an_archive_carries_the_list(assessment, tmp_path):
    add_responses(assessment, [("it dries", "1")])
    change_list(assessment, "en", add=["no idea"], actor=None)
    write_archive(assessment, tmp_path / "trial.zip")
    open_archive(tmp_path / "trial.zip", "later")
    assert list(NonAttempt.objects.filter(assessment__key="later").values_list("language", "text")) == [
        ("en", "no idea")
    ]
