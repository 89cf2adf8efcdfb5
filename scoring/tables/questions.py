"""What an import asks before it acts on something that it does not know."""

import hashlib
import shlex
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field

from scoring.cascade.records import Json
from scoring.errors import OmethiError, flag

SHOWN = 20


@dataclass(frozen=True)
class Reply:
    """One way to answer a question."""

    value: str
    label: str
    option: str = ""
    """The flag that gives this reply, as it is typed."""


def option(flag: str, *values: str) -> str:
    """A flag with its values, ready to be pasted into a shell."""
    return shlex.join([flag, *values])


@dataclass(frozen=True)
class ImportQuestion:
    """Only `samples` may quote what students wrote, since jobs keep the rest."""

    key: str
    """The same whenever the file is read again. A reply is filed under it."""
    text: str
    replies: tuple[Reply, ...]
    proposal: str | None
    """The value of the proposed reply. Where nothing speaks for any, there is none, and confirming is not enough."""
    samples: tuple[str, ...] = ()
    lasting: bool = False
    """Whether the reply also serves the assessment's next file with the same header."""

    @property
    def slug(self) -> str:
        """The key, fit for an id in a page."""
        return hashlib.sha256(self.key.encode(errors="replace")).hexdigest()[:12]

    def reply(self, value: str | None) -> Reply | None:
        return next((reply for reply in self.replies if reply.value == value), None)

    def describe(self, *, samples: bool) -> str:
        proposed = self.reply(self.proposal)
        lines = [self.text]
        if samples and self.samples:
            lines += (f"| {' '.join(sample.split())[:150]!r}" for sample in self.samples)
        for reply in sorted(self.replies, key=lambda reply: reply is not proposed):
            lead = "Proposed: " if reply is proposed else "Or: " if proposed else ""
            lines.append(lead + reply.label + (flag(reply.option) if reply.option else ""))
        return "\n    ".join(lines)

    def to_json(self) -> Json:
        proposed = self.reply(self.proposal) or next(iter(self.replies))
        shown = {name: value for name, value in asdict(self).items() if name != "lasting"}
        return shown | {"option": proposed.option or "--confirm"}

    @classmethod
    def from_json(cls, saved: Json) -> "ImportQuestion":
        replies = tuple(Reply(**reply) for reply in saved["replies"])
        return cls(saved["key"], saved["text"], replies, saved["proposal"], tuple(saved["samples"]))


class Unanswered(OmethiError):
    """An import that stopped to ask. Its message has no sample values."""

    def __init__(self, questions: list[ImportQuestion], asker: str = "import") -> None:
        self.questions, self.asker = questions, asker
        super().__init__(self.describe(samples=False))

    def describe(self, *, samples: bool) -> str:
        count = len(self.questions)
        lines = [f"The {self.asker} has {count:,} question{'s' * (count > 1)}, so nothing was changed."]
        lines += [f"{n}. {q.describe(samples=samples)}" for n, q in enumerate(self.questions[:SHOWN], 1)]
        if count > SHOWN:
            lines.append(f"... and {count - SHOWN:,} more, which --json lists.")
        proposed = any(question.proposal is not None for question in self.questions)
        lines.append(f"Answer with the options shown{', or accept the proposals with --confirm' * proposed}.")
        return "\n".join(lines)

    def to_json(self) -> list[Json]:
        return [question.to_json() for question in self.questions]


@dataclass
class Questions:
    """The questions of one import, and the replies that it was started with."""

    replies: Mapping[str, str] = field(default_factory=dict)
    """By key, from the browser's form."""
    confirm: bool = False
    asked: dict[str, ImportQuestion] = field(default_factory=dict)

    def ask(self, question: ImportQuestion) -> str | None:
        """The value to go on with: the user's reply, or else the proposal. Nothing may land while one is open."""
        self.asked[question.key] = question
        return self.chosen(question)

    def chosen(self, question: ImportQuestion) -> str | None:
        given = question.reply(self.replies.get(question.key))
        return given.value if given else question.proposal

    def open(self) -> list[ImportQuestion]:
        return [
            question
            for key, question in self.asked.items()
            if not question.reply(self.replies.get(key)) and not (self.confirm and question.proposal is not None)
        ]

    def refuse_if_open(self) -> None:
        if questions := self.open():
            raise Unanswered(questions)

    def lasting_replies(self) -> dict[str, str]:
        chosen = {key: self.chosen(question) for key, question in self.asked.items() if question.lasting}
        return {key: value for key, value in chosen.items() if value is not None}

    def accepted(self) -> list[str]:
        """For the result's notes: each question with the reply that was taken."""
        taken = ((question, question.reply(self.chosen(question))) for question in self.asked.values())
        return [f"{question.text} {reply.label}." for question, reply in taken if reply]
