import io
import json

import pytest
from django.core.management import load_command_class

from scoring.cascade.records import Missing
from scoring.models import Assessment, Item, Response
from scoring.services.imports import ImportRequest, import_responses
from scoring.tables.codes import Uncoded
from scoring.tables.questions import Unanswered
from scoring.tables.reading.mapping import ColumnMap
from tests.scoring.tables.files import saved

pytestmark = pytest.mark.django_db
PASSAGE = "Read what the ferryman tells the two children about the flood, and then say: "


def bring(folder, content, **choices):
    return import_responses("t", ImportRequest(saved(folder, content), mapping=ColumnMap(language="en", **choices)))


def form(questions, *rows):
    header = ",".join(f'"{question}"' for question in questions)
    return f"Timestamp,Kennung,{header}\n" + "".join(f"1/5/2026 9:00:00,{row}\n" for row in rows)


def texts():
    found = {}
    for stem, text in Response.objects.order_by("id").values_list("subsample__item__stem", "text"):
        found.setdefault(stem.removeprefix(PASSAGE), []).append(text)
    return found


def test_a_question_changes_nothing_and_a_confirmed_mapping_is_not_asked_about_again(tmp_path):
    with pytest.raises(Unanswered) as stop:
        bring(tmp_path, form(["Why so?"], "k1,heat", "k2,"))
    assert [question.key.split(":")[0] for question in stop.value.questions] == ["column", "answers", "empty"]
    assert not Assessment.objects.exists()
    bring(tmp_path, form(["Why so?"], "k1,heat", "k2,"), confirm=True)
    result = bring(tmp_path, form(["Why so?"], "k3,", "k4,sun"))
    assert (result.to_code, result.blank) == (1, 1)
    assert Response.objects.get(text="sun").person_id == "k4"


def test_an_item_is_known_by_its_whole_wording_wherever_it_stands(tmp_path):
    where, when, who = (
        f"{PASSAGE}{word} was it that the water rose over the old bridge?" for word in ("Where", "When", "Who")
    )
    bring(tmp_path, form([where, when], "k1,north,May"), confirm=True)
    bring(tmp_path, form([when, where], "k2,June,south"))
    bring(tmp_path, form([who, when], "k3,Tim,July"), confirm=True)
    assert sorted(texts().values()) == [["May", "June", "July"], ["Tim"], ["north", "south"]]


def test_questions_that_differ_only_in_a_sign_stay_apart(tmp_path):
    bring(tmp_path, form(["What is 6+2?", "What is 6-2?"], "k1,eight,four"), confirm=True)
    bring(tmp_path, form(["What is 6*2?", "What is 6/2?"], "k2,twelve,three"), confirm=True)
    assert Item.objects.count() == 4


def test_a_remembered_item_does_not_take_another_quizs_answers(tmp_path):
    quiz = "Surname,First name,ID number,Question 1,Response 1\nLee,Kim,{}\n".format
    bring(tmp_path, quiz("1,Why?,heat"), answers={"Response 1": "SCI01"})
    bring(tmp_path, quiz("2,Why?,sun"))
    bring(tmp_path, quiz("3,Who?,Tim"))
    assert texts() == {"Why?": ["heat", "sun"], "Who?": ["Tim"]}


def test_a_code_for_not_coded_yet_gives_the_same_responses_by_proposal_and_by_option(tmp_path):
    content = "item,text,code\nq1,a,1\nq1,b,-1\n"
    assert bring(tmp_path, content, confirm=True).to_code == 1
    assert bring(tmp_path, content).added == 0
    assert [code.value for code in Item.objects.get().codes.all()] == ["1"]


def test_that_one_file_was_not_graded_is_not_remembered(tmp_path):
    bring(tmp_path, "item,text,score\nq1,a,0\nq1,b,0\n", missing={"0": Uncoded.UNCODED})
    assert bring(tmp_path, "item,text,score\nq1,c,0\nq1,d,1\n").history == 2


def test_the_command_lists_its_questions_and_takes_their_options_as_printed(tmp_path, monkeypatch):
    monkeypatch.setattr("scoring.management.base.connections.close_all", lambda: None)
    monkeypatch.setattr("scoring.management.base.migrate_home", lambda home: None)
    path = saved(tmp_path, "item,language,text,code\nq1,en,a,1\nq1,en,,-1\n")

    def run(*options):
        command = type(load_command_class("scoring", "import"))(stdout=out)
        command.run_from_argv(["omethi", "import", str(path), "-a", "t", "--json", *options])

    out = io.StringIO()
    with pytest.raises(SystemExit):
        run()
    [question] = json.loads(out.getvalue())["questions"]
    assert question["option"] == "--missing -1=omitted"
    run(*question["option"].split())
    assert Item.objects.get().codes.get(value="-1").missing == "omitted"


def scored(item, *codes):
    return "item,text,score\n" + "".join(f"{item},{item} answer {n},{code}\n" for n, code in enumerate(codes))


def score_of_nine(item):
    return Item.objects.get(key=item).codes.get(value="9").score


def test_a_remembered_missing_code_serves_only_items_whose_scale_it_fits(tmp_path):
    bring(tmp_path, scored("short", 0, 1, 9), missing={"9": Missing.INVALID})
    bring(tmp_path, scored("other", 0, 2, 9))
    bring(tmp_path, scored("essay", *range(11)))
    assert list(map(score_of_nine, ("short", "other", "essay"))) == [None, None, 9]
    with pytest.raises(Unanswered, match="code '9' of item ielts"):
        bring(tmp_path, scored("ielts", 4, 5, 6, 7, 8, 9))


def test_that_nine_was_a_score_for_essays_does_not_make_it_one_for_a_short_item(tmp_path):
    bring(tmp_path, scored("essay", 5, 6, 9), missing={"9": None})
    with pytest.raises(Unanswered, match="code '9' of item short"):
        bring(tmp_path, scored("short", 0, 1, 9))
