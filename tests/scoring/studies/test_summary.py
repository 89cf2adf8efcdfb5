import pytest

from scoring.cascade.records import Answer, Policy, Question, Reason, Source, Verdict
from scoring.studies.outcomes import Outcome, blank_verdict
from scoring.studies.predictions import prediction_table
from scoring.studies.summary import summarise
from scoring.tables.reading.coded import CodedRow, CodedTable

SCORES = {"0": 0.0, "11": 1.0, "12": 1.0, "21": 2.0, "8": None, "99": None}
TABLE = CodedTable([], {(item, "en"): Question(item, "en", SCORES) for item in "AB"}, {"A": "Science", "B": ""})


def outcome(human, machine=None, item="A", source=Source.SVM, audited=False):
    verdict = Verdict(machine, source, confidence=0.9) if machine else Verdict(reason=Reason.UNCERTAIN)
    return Outcome(CodedRow("r", "p", item, "en", Answer("text"), human), verdict, audited)


BLANK = Outcome(CodedRow("r", "p", "A", "en", Answer(" "), "99"), blank_verdict(TABLE.questions["A", "en"]))
MIXED = [
    outcome("0", "0", source=Source.FLM),
    outcome("11", "12"),
    outcome("21", "0", audited=True),
    outcome("0"),
    BLANK,
]


def test_blanks_count_in_no_figure_and_audits_only_in_the_net():
    summary = summarise(TABLE, MIXED, Policy())
    assert (summary["n"], summary["blank"]) == (4, 1)
    assert (summary["effort_reduction"], summary["net_effort_reduction"]) == (0.75, 0.5)
    assert summary["shares"] == {"flm": 0.25, "transformer": 0, "svm": 0.5, "reference": 0, "rater": 0.25}
    assert (summary["machine"]["accuracy"], summary["overall"]["accuracy"]) == (1 / 3, 0.75)


def test_a_promise_on_the_score_forgives_another_code_with_that_score():
    outcomes = [outcome("11", "12"), outcome("8", "99")]
    assert summarise(TABLE, outcomes, Policy(agree_on_score=True))["machine"]["accuracy"] == 0.5


def test_predictions_name_the_rater_wherever_a_person_codes():
    header, cells = prediction_table(TABLE, MIXED)
    rows = [dict(zip(header, row, strict=True)) for row in cells]
    assert [(row["source"], row["code"], row["reason"]) for row in rows] == [
        ("flm", "0", None),
        ("svm", "12", None),
        ("rater", "21", "audit"),
        ("rater", "0", "uncertain"),
        ("blank", "99", None),
    ]


def test_items_with_different_means_do_not_pass_for_agreement():
    easy = [outcome(code, "21") for code in ["21"] * 9 + ["11"]]
    hard = [outcome(code, "0", item="B") for code in ["0"] * 9 + ["11"]]
    summary = summarise(TABLE, easy + hard, Policy())
    assert (summary["machine"]["accuracy"], summary["machine"]["qwk"]) == (0.9, 0)
    assert list(summary["by_domain"]) == ["Science", "(none)"]


def test_missing_codes_stay_out_of_qwk():
    outcomes = [outcome("0", "0"), outcome("21", "21"), outcome("8", "0")]
    assert summarise(TABLE, outcomes, Policy())["machine"]["qwk"] == 1


@pytest.mark.parametrize(
    ("rate", "coded", "audits"), [(0.2, 400, 80), (None, 400, 31), (None, 40, 17), (None, 4, 4), (0, 40, 0)]
)
def test_expected_audits_follow_the_rate_and_the_verdict(rate, coded, audits):
    summary = summarise(TABLE, [outcome("0", "0")] * coded, Policy(audit_rate=rate), expect_audits=True)
    assert summary["net_effort_reduction"] == pytest.approx(1 - audits / coded)


def test_figures_without_machine_codes_are_undefined():
    summary = summarise(TABLE, [outcome("0")], Policy())
    assert (summary["effort_reduction"], summary["machine"]["accuracy"], summary["machine"]["qwk"]) == (0, None, None)
    assert summarise(TABLE, [BLANK], Policy())["effort_reduction"] is None


def test_two_subsamples_that_happen_to_be_alike_still_have_an_error():
    outcomes = [outcome(code, "0", item=item) for item in "AB" for code in ["0"] * 45 + ["11"] * 5]
    assert summarise(TABLE, outcomes, Policy())["machine"]["accuracy_se"] == pytest.approx(0.03)
