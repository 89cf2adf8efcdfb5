"""configure, score, status, close and adduser."""

import io
import json

import pytest
from django.core.management import CommandError, call_command

from scoring.models import Activity, Assessment, Member, User
from scoring.services.accounts.tokens import user_for_token
from tests.builders import PASSWORD, add_responses


def omethi(line):
    out = io.StringIO()
    call_command(*line.split(), "--json", stdout=out, stderr=io.StringIO())
    return json.loads(out.getvalue())


@pytest.mark.matching_only
def test_score_trains_routes_and_reports(assessment):
    add_responses(assessment, [("sun", "1")] * 3 + [("sun", ""), ("moon", ""), ("", "")])
    omethi("score -a trial")
    status = omethi("status -a trial")
    assert (status["responses"], status["deferred"], status["effort_reduction"]) == (6, 1, 0.5)
    assert {name: count for name, count in status["sources"].items() if count} == {"imported": 3, "blank": 1, "flm": 1}


@pytest.mark.matching_only
def test_configure_changes_only_what_is_given_and_logs_it(assessment):
    settings = omethi("configure -a trial --components SVM,flm --double-code 0.1")
    assert (settings["components"], settings["double_code"], settings["policy"]) == (["flm", "svm"], 0.1, "paper")
    assert "double code share from 0.0 to 0.1" in Activity.objects.get().summary


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("--target 95", "target must be at least 0.5 and below 1"),
        ("--target nan", "target must be"),
        ("--audit -0.1", "audit rate must be a share"),
        ("--components flm,magic", "not 'flm,magic'"),
    ],
)
@pytest.mark.matching_only
def test_a_bad_setting_is_refused_and_changes_nothing(assessment, option, cause):
    with pytest.raises(CommandError, match=cause):
        omethi(f"configure -a trial --policy assured {option}")
    assert Assessment.objects.get().policy_name == "paper"


def test_an_unknown_assessment_names_the_known_ones(assessment):
    with pytest.raises(CommandError, match=r"no assessment 'trail'\. These exist: trial"):
        omethi("status -a trail")


def test_close_lists_what_is_open_unless_forced(assessment):
    batch = add_responses(assessment, [("sun", "")])
    with pytest.raises(CommandError, match=r"q1 \(en\): 1 waiting"):
        omethi(f"close -a trial --batch {batch.pk}")
    omethi(f"close -a trial --batch {batch.pk} --force")
    assert assessment.batches.get().state == "closed"


def test_adduser_gives_a_role_languages_and_a_token(assessment, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO(f"{PASSWORD}\r\n"))
    result = omethi("adduser rater1 -a trial --role rater --language ger --language ara-jor --password-stdin")
    user = user_for_token(result["token"])
    assert user.check_password(PASSWORD)
    assert Member.objects.get(user=user).languages == ["ar-JO", "de"]
    assert omethi("adduser rater1 -a trial --role lead")["languages"] == ["ar-JO", "de"]


def test_adduser_without_a_password_gives_a_link(client, db):
    assert client.get(omethi("adduser admin --admin")["link"], follow=True).status_code == 200


@pytest.mark.parametrize(("password", "language", "cause"), [("1234", "en", "too short"), (PASSWORD, "e!", "e!")])
def test_a_refused_account_is_not_created(assessment, monkeypatch, password, language, cause):
    monkeypatch.setattr("sys.stdin", io.StringIO(password))
    with pytest.raises(CommandError, match=cause):
        omethi(f"adduser rater1 -a trial --language {language} --password-stdin")
    assert not User.objects.exists()
