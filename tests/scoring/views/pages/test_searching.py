import pytest

from scoring.models import Subsample, User
from scoring.services.activity import log
from scoring.services.assessments.items import edit_item
from scoring.services.coding.ratings import record_rating
from tests.builders import add_member, add_responses


@pytest.mark.parametrize("page", ["responses", "explore", "guide_versions", "items", "activity", "users"])
def test_every_search_ignores_case_in_any_script(visit, admin, assessment, rater, page):
    response = add_responses(assessment, [("Вода (100%)", "")], item="Вода", language="ru").responses.get()
    record_rating(response.pk, user=rater, code="1")
    edit_item(response.subsample.item, actor=None, guide="Credit for rain.")
    log(assessment, None, "note", "Вода")
    add_member(assessment, "Вода", "rater")
    visitor, arguments = visit(admin), [Subsample.objects.get().pk] if page in ("explore", "guide_versions") else []

    def finds(words):
        shown = (
            visitor.client.get("/users/", {"q": words}) if page == "users" else visitor.get(page, *arguments, q=words)
        )
        return bool(shown.context["page"])

    assert [finds(words) for words in ("Вода", "вода", "ВОДА", "в.да")] == [True, True, True, False]


def test_the_log_is_searched_by_a_whole_username_in_either_case(as_coordinator, assessment):
    log(assessment, User.objects.create_user("Вера"), "note", "Something.")
    found = [len(as_coordinator.get("activity", q=name).context["page"]) for name in ("Вера", "вера", "вер")]
    assert found == [1, 1, 0]
