"""What became of one response in a study."""

from dataclasses import dataclass

from scoring.cascade.records import COMPONENTS, Missing, Question, Source, Verdict
from scoring.tables.codes import usual_missing_kind
from scoring.tables.reading.coded import CodedRow


@dataclass(frozen=True, slots=True)
class Outcome:
    """A row with the verdict on it. A verdict with no source leaves the row to a person, who gives the row's code."""

    row: CodedRow
    verdict: Verdict
    audited: bool = False
    """A rater also coded this machine-coded response."""

    @property
    def blank(self) -> bool:
        return self.verdict.source == Source.BLANK

    @property
    def by_machine(self) -> bool:
        return self.verdict.source in COMPONENTS

    @property
    def automatic(self) -> bool:
        """No person codes it."""
        return self.blank or (self.by_machine and not self.audited)

    @property
    def final_code(self) -> str | None:
        """The code that an export would hold."""
        return self.verdict.code if self.automatic else self.row.code


def is_blank(row: CodedRow) -> bool:
    return not row.answer.text.strip()


def blank_verdict(question: Question) -> Verdict:
    """The item's code for an omission, if it has one."""
    missing = (code for code, score in question.scores.items() if score is None)
    return Verdict(next((code for code in missing if usual_missing_kind(code) == Missing.OMITTED), None), Source.BLANK)


def score_of(question: Question, code: str | None) -> float | None:
    return None if code is None else question.scores.get(code)
