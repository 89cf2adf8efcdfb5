"""Whatever people do in whatever order, the overview equals the exports and no unconfirmed code slips through."""

from contextlib import suppress

import pytest
from django.db import transaction
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from scoring.errors import OmethiError
from scoring.models import Assessment, Audit, Batch, Code, Refutation, Response, Subsample
from scoring.services.assessments import switches
from scoring.services.assessments.codes import merge_code
from scoring.services.assessments.settings import configure
from scoring.services.coding import ratings
from scoring.services.verdicts.closing import close_if_ready
from tests.builders import score
from tests.invariants import assert_consistent
from tests.scoring.services.verdicts.analyst import MACHINE, assert_overview_equals_exports, exported
from tests.scoring.services.verdicts.cycle import changed_code, deliver, queue, states, true_code, work_off

POSITION = st.integers(0, 200)
CODERS = {"as before": true_code, "changed": changed_code, "careless": lambda text: "0"}


def pick(rows, position):
    found = list(rows.order_by("pk"))
    return found[position % len(found)] if found else None


@pytest.mark.parametrize(
    ("opening", "verdict"), [("as before", "confirmed"), ("careless", "refuted"), ("", "unconfirmed")]
)
@pytest.mark.long
def test_the_overview_equals_the_exports_after_every_step(
    assessment, rater, other_rater, lead, tmp_path, opening, verdict
):
    deliver(assessment, 150, coded=True)
    batch = deliver(assessment, 90, seed=1)
    if opening:
        work_off(assessment, rater, CODERS[opening], until=Refutation.objects.exists)
    assert states(batch) + ["refuted"] * Refutation.objects.count() == [verdict]

    class Centre(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.savepoint, self.closed, self.blind_codes = transaction.savepoint(), {}, {}
            self.assessment = Assessment.objects.get()

        def teardown(self):
            transaction.savepoint_rollback(self.savepoint)

        @rule(
            user=st.sampled_from([rater, other_rater]),
            coder=st.sampled_from(sorted(CODERS)),
            count=st.sampled_from([2, 40]),
        )
        def code(self, user, coder, count):
            for response in queue().exclude(ratings__user=user)[:count]:
                ratings.record_rating(response.pk, user=user, code=CODERS[coder](response.text))

        @rule()
        def work_off_with_the_jobs_running(self):
            score(self.assessment)
            self.code(rater, "as before", 40)
            score(self.assessment)

        @rule(position=POSITION, code=st.sampled_from("012"), audited=st.booleans())
        def give_a_ruling(self, position, code, audited):
            if response := pick(Response.objects.open().filter(audited=audited), position):
                ratings.adjudicate(response.pk, user=lead, code=code)

        @rule(source=st.sampled_from(["rater", "adjudication", "svm"]))
        def send_back(self, source):
            ratings.send_back(Response.objects.filter(source=source, draw__lt=0.4), actor=lead)

        @rule()
        def merge(self):
            with suppress(OmethiError):
                merge_code(Code.objects.get(value="2"), into=Code.objects.get(value="1"), actor=None)
                self.blind_codes = {}

        @rule(change=st.sampled_from([{"target": 0.9}, {"target": 0.97}, {"double_code_count": 8}]))
        def change_settings(self, change):
            configure(self.assessment, actor=None, **change)

        @rule(on=st.booleans())
        def pause_by_hand(self, on):
            switches.set_human_only(Subsample.objects.get(), on, actor=None)

        @rule()
        def resume(self):
            switches.resume(Subsample.objects.get(), actor=None)

        @rule(position=POSITION, force=st.booleans())
        def close(self, position, force):
            batch = pick(Batch.objects.filter(state="open"), position)
            close_if_ready(batch, force=force, actor=None)
            if batch.state == "closed":
                self.closed |= dict(batch.responses.values_list("pk", "code"))
                marks = {row["verdict"] for row in exported(self.assessment, tmp_path) if row["batch"] == batch.name}
                assert force or marks <= {"", "confirmed"}
                deliver(self.assessment, 60, seed=Batch.objects.count())

        @invariant()
        def figures_are_true(self):
            assert_consistent()
            assert_overview_equals_exports(self.assessment, tmp_path)
            assert self.closed.items() <= dict(Response.objects.values_list("pk", "code")).items()
            blind_codes = dict(Audit.objects.exclude(human_code="").values_list("pk", "human_code"))
            assert self.blind_codes.items() <= blind_codes.items()
            self.blind_codes = blind_codes
            if Subsample.objects.get().paused:
                assert not Response.objects.open().filter(source__in=MACHINE).exists()

    run_state_machine_as_test(
        seed(len(opening))(Centre),
        settings=settings(
            max_examples=4,
            stateful_step_count=12,
            database=None,
            deadline=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        ),
    )
