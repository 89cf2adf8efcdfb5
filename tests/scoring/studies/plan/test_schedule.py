from datetime import date

from scoring.studies.plan.schedule import Staffing, scheduled

SATURDAY = date(2027, 1, 2)
ROW = {
    "codes_owed": 3960,
    "low": 3000,
    "high": 5000,
    "by_language": {
        "de": {"codes_owed": 3600, "low": 2700, "high": 4320},
        "fr": {"codes_owed": 360, "low": 300, "high": 720},
    },
}


def test_hours_become_working_days_and_the_last_language_ends_the_row():
    row = scheduled(ROW, Staffing(10, SATURDAY, hours_a_day=2))
    assert (row["hours"], row["by_language"]["de"]["hours"], row["by_language"]["de"]["hours_high"]) == (11, 10, 12)
    assert row["by_language"]["fr"]["finish"] == date(2027, 1, 4)
    assert (row["finish"], row["latest_finish"], row["late"]) == (date(2027, 1, 8), date(2027, 1, 11), False)


def test_a_deadline_is_missed_or_at_risk_and_says_what_it_needs():
    def german(deadline, hours_a_day=2):
        own = scheduled(ROW, Staffing(10, SATURDAY, hours_a_day, {"de": deadline}))["by_language"]["de"]
        return own["late"], own["at_risk"], own["hours_a_day_needed"]

    assert german(date(2027, 1, 7)) == (True, False, 3)
    assert german(date(2027, 1, 8)) == (False, True, 2.4)
    assert german(date(2027, 1, 11)) == (False, False, 2)
    assert german(date(2027, 1, 12)) == (False, False, 1.8)  # 12 hours in 7 days, rounded up
    assert german(date(2027, 1, 7), None) == (False, False, 3)
    assert german(date(2027, 1, 3), None) == (True, False, None)
