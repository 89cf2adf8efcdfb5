import pytest
from django.forms.models import model_to_dict

from scoring.models import Activity, Assessment
from scoring.services.coding.tallies import counts
from tests.builders import score

pytestmark = pytest.mark.matching_only


def save(visitor, **changes):
    """Send the form as a browser would show it, but for the changes."""
    shown = {field.name: field.value() for field in visitor.get("settings").context["form"]}
    sent = {name: value for name, value in (shown | changes).items() if value is not False and value is not None}
    return visitor.post("settings", **sent)


def test_saving_untouched_settings_changes_nothing(as_coordinator, assessment):
    Assessment.objects.update(target=0.937, audit_rate=0.07, double_code_share=1 / 3)
    before = model_to_dict(Assessment.objects.get())
    assert "are saved" in save(as_coordinator).text
    assert model_to_dict(Assessment.objects.get()) == before
    assert not Activity.objects.filter(action="policy.changed").exists()


def test_percentages_are_saved_as_shares(as_coordinator, assessment):
    save(as_coordinator, target="92.5", audit_rate="7", fine_tuning=False, policy_name="assured")
    assessment.refresh_from_db()
    assert (assessment.target, assessment.audit_rate, assessment.fine_tuning) == (0.925, 0.07, False)
    assert Activity.objects.get(action="policy.changed").user.username == "coordinator"


@pytest.mark.parametrize("target", ["0.95", "100", "nan", ""])
def test_a_target_out_of_range_changes_nothing(as_coordinator, target):
    assert "target" in save(as_coordinator, target=target, name="New").context["form"].errors
    assert Assessment.objects.get().name == "Trial"


def test_excluding_history_takes_back_its_machine_codes(as_coordinator, assessment, history, delivery):
    assert "6 codes no longer teach" in as_coordinator.post("history", action="exclude", batch=history.pk).text
    score(assessment)
    assert (counts(assessment).machine, counts(assessment).sources["imported"]) == (0, 6)
    as_coordinator.post("history", action="include")
    score(assessment)
    assert counts(assessment).machine == 4


def test_closing_a_batch_lists_its_concerns_first(as_coordinator, delivery):
    concerns = as_coordinator.get("close_batch", delivery.pk).context["concerns"]
    assert [(kind, total) for kind, _found, total in concerns] == [("waiting", 2), ("unconfirmed", 4)]
    assert "codes are final" in as_coordinator.post("close_batch", delivery.pk, force="").text
    assert "already closed" in as_coordinator.post("close_batch", delivery.pk).text
