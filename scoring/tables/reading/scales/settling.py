"""Gives each new code its score or its kind of missing: the one that is known, or the one that is asked for."""

import re
from collections import defaultdict
from collections.abc import Iterable

from scoring.cascade.records import Missing
from scoring.errors import flag
from scoring.tables.codes import CodeSpec, Meaning, Uncoded, as_number, in_code_order, kind_label, missing_code
from scoring.tables.problems import Problems, excerpt, listing
from scoring.tables.questions import ImportQuestion, Questions, Reply, option
from scoring.tables.reading.scales import proposals
from scoring.tables.reading.scales.cells import CodeCells, Use

_NUMBER_WITH_UNIT = re.compile(r"\d[\d.,]*(\s*[%/].*|\s.+)")
_SAMPLES = 3


class Settling:
    """Runs once a file's rows are read. Items with the same doubt share one question."""

    def __init__(self, cells: CodeCells, questions: Questions, problems: Problems) -> None:
        self.cells, self.questions, self.problems = cells, questions, problems
        self._notes: list[str] = []
        self._meanings: dict[str, dict[str, Meaning | None]] = defaultdict(dict)
        """By item and code. None while its question has neither a reply nor a proposal."""

    def run(self, all_zero: Iterable[str]) -> list[str]:
        """`all_zero` are the items whose written answers all have the score 0. Returns notes for the user."""
        self._ask_about_zeros(all_zero)
        for item in self.cells.uses:
            self._forget_what_does_not_fit(item)
            self._take_what_is_stated(item)
        self._ask_about_single_codes()
        self._ask_about_two_digit_codes()
        self._ask_about_stored_missing_codes()
        for item, uses in self.cells.uses.items():
            codes = self.cells.schemes[item].codes
            for code in in_code_order(uses):
                meaning = self._meanings[item].get(code, as_number(code) or 0.0)
                if meaning is Uncoded.UNCODED:
                    self.cells.uncoded.add((item, code))
                elif isinstance(meaning, Missing):
                    codes.setdefault(code, missing_code(code, meaning, uses[code].label))
                else:
                    codes.setdefault(code, CodeSpec(code, meaning, uses[code].label))
        return self._notes + self._unused_options()

    def _open(self, item: str) -> dict[str, Use]:
        """The item's codes that have no meaning yet."""
        known, settled = self.cells.schemes[item].codes, self._meanings[item]
        return {code: use for code, use in self.cells.uses[item].items() if code not in known and code not in settled}

    def _scale(self, item: str) -> list[str]:
        """The item's codes that have a score, or may get one."""
        scored = (code for code, meaning in self._meanings[item].items() if not isinstance(meaning, str))
        return [*self.cells.schemes[item].scored(), *scored, *self._open(item)]

    def _ask_about_zeros(self, items: Iterable[str]) -> None:
        """Learning platforms give an essay 0 points until somebody grades it."""
        uses = {item: use for item in items if (use := self.cells.uses[item].get("0"))}
        if "0" in self.cells.options or sum(len(use.rows) for use in uses.values()) < 2:
            return
        replies = (
            Reply("uncoded", "They are not coded yet", "--missing 0=uncoded"),
            Reply("score", "People scored them all 0", "--missing 0=score"),
        )
        text = f"Every written answer to {_items(uses)} has the score 0. Did people give it?"
        if self.questions.ask(ImportQuestion("zeros", text, replies, "uncoded", _samples(uses.values()))) == "uncoded":
            for item in uses:
                self._meanings[item]["0"] = Uncoded.UNCODED

    def _forget_what_does_not_fit(self, item: str) -> None:
        """Many files share a header. That 9 was an omission on one's short items says nothing of an essay's 9."""
        uses, scale = self.cells.uses[item], self._scale(item)
        for code in () if self.cells.schemes[item].declared else self.cells.recalled & uses.keys():
            use = uses[code]
            recalled = use.rows and use.given == self.cells.options.get(code) and as_number(code) is not None
            if recalled and isinstance(use.given, Missing) == proposals.continues_scale(code, scale):
                use.given = None

    def _take_what_is_stated(self, item: str) -> None:
        new, meanings, scheme = self._open(item), self._meanings[item], self.cells.schemes[item]
        consistent = all(len(use.scores) <= 1 for use in new.values())
        if not consistent:
            self._notes.append(f"For item {item}, the column of scores differs within a code, and was not used.")
        for code, use in new.items():
            usual, number = proposals.missing_meaning(code), as_number(code)
            if use.given is not None:
                meanings[code] = use.given
            elif consistent and use.scores:
                meanings[code] = next(iter(use.scores))
            elif scheme.bounds and number is not None and scheme.bounds[0] <= number <= scheme.bounds[1]:
                meanings[code] = number
            elif usual is not None and use.on_blank and not use.rows:
                meanings[code] = usual

    def _ask_about_single_codes(self) -> None:
        doubts: dict[tuple[str, Meaning | None], dict[str, Use]] = defaultdict(dict)
        for item in self.cells.uses:
            scale = self._scale(item)
            for code, use in self._open(item).items():
                if as_number(code) is None and not proposals.may_be_missing(code):
                    if not self._dispose_of_word(item, code, use, scale):
                        doubts[code, proposals.word_meaning(code, scale)][item] = use
                elif self._is_doubtful(code, use, scale):
                    doubts[code, self._proposal(item, code, use, scale)][item] = use
        for (code, proposal), uses in doubts.items():
            meaning = self._ask(code, proposal, uses)
            for item in uses:
                self._meanings[item][code] = meaning

    def _dispose_of_word(self, item: str, word: str, use: Use, scale: list[str]) -> bool:
        """Among numbers, a word is a remark, a slip or a shifted cell. Says whether that leaves nothing to ask."""
        numbers = [code for code in scale if proposals.plain_scores([code])]
        if word.casefold() == "none" and (numbers or len(scale) == 1):  # Python's empty cell
            self._meanings[item][word] = Uncoded.UNCODED
            return True
        if numbers and use.rows:
            problem = (
                f"code {excerpt(word)} stands among the numbers of item {item} ({listing(numbers)}). "
                f"Correct it, give its score{flag('--score')}, or call it a missing code{flag('--missing')}."
            )
        elif use.rows and _NUMBER_WITH_UNIT.fullmatch(word):
            problem = (
                f"code {excerpt(word)} is no plain number. Write the number alone, or give its score{flag('--score')}."
            )
        else:
            return False
        for row in use.rows:
            self.problems.add(row, problem)
        self._meanings[item][word] = 0.0
        return True

    @staticmethod
    def _is_doubtful(code: str, use: Use, scale: list[str]) -> bool:
        scores = proposals.plain_scores(other for other in scale if other != code)
        if proposals.may_be_missing(code):
            return not proposals.is_inside_scale(code, scores) or (use.on_blank and code != "6")
        return use.on_blank and not use.rows and (as_number(code) or 0) > max(scores, default=1) + 1

    def _proposal(self, item: str, code: str, use: Use, scale: list[str]) -> Meaning:
        has_missing_codes = use.on_blank or any(isinstance(m, Missing) for m in self._meanings[item].values())
        step, settled = 1 if has_missing_codes else 3, self.cells.schemes[item].scored()
        if use.rows and proposals.continues_scale(code, scale, step=step, settled=settled):
            return float(code)
        if (usual := proposals.missing_meaning(code)) is not None:
            return usual
        if use.on_blank:
            return Missing.OMITTED
        return Uncoded.UNCODED if code[0] == "-" else Missing.INVALID

    def _ask(self, code: str, proposal: Meaning | None, uses: dict[str, Use]) -> Meaning | None:
        number = as_number(code)
        scores = [0.0, 0.5, 1.0, 2.0, 3.0, 4.0, 5.0] if number is None else dict.fromkeys([number, 0.0])
        meanings: list[Meaning] = [*scores, *Missing, Uncoded.UNCODED]
        replies = {reply.value: (reply, meaning) for meaning in meanings if (reply := _reply(code, meaning))}
        proposed = None if proposal is None else _reply(code, proposal).value
        question = ImportQuestion(
            f"code:{code}:{proposed}",
            f"What does code {excerpt(code)} of {_items(uses)} stand for?",
            tuple(reply for reply, _ in replies.values()),
            proposed,
            _samples(uses.values()),
            lasting=proposal is Uncoded.UNCODED,  # any other meaning is stored with the item
        )
        chosen = self.questions.ask(question)
        return replies[chosen][1] if chosen else None

    def _ask_about_two_digit_codes(self) -> None:
        doubts: dict[str, dict[str, list[str]]] = defaultdict(dict)
        for item in self.cells.uses:
            scale = [code for code in self._scale(item) if not proposals.may_be_missing(code)]
            stored = self.cells.schemes[item].codes.values()
            counts_points = any(len(code.value) == 2 and code.score == as_number(code.value) != 0 for code in stored)
            new = [code for code in self._open(item) if len(code) == 2 and code != "00"]
            if new and proposals.may_be_two_digit(scale) and not counts_points:
                doubts["digit" if proposals.seems_two_digit(scale) else "own"][item] = new
        for proposal, by_item in doubts.items():
            codes = in_code_order({code for codes in by_item.values() for code in codes})
            ways = {
                "digit": ("The first digit is the score, and 70 to 79 score 0", proposals.first_digit_score),
                "own": ("Each is its own score", float),
            }
            replies = tuple(
                Reply(value, label, option("--score", *(f"{code}={score(code):g}" for code in codes)))
                for value, (label, score) in ways.items()
            )
            text = f"How are the codes {listing(codes)} of {_items(by_item)} scored?"
            samples = _samples(self.cells.uses[item][codes[0]] for item, codes in by_item.items())
            chosen = self.questions.ask(ImportQuestion(f"two-digit:{proposal}", text, replies, proposal, samples))
            for item, new in by_item.items():
                self._meanings[item] |= {code: ways[chosen or proposal][1](code) for code in new}

    def _ask_about_stored_missing_codes(self) -> None:
        """A 9 that stood apart in earlier files may be a score now that the scale has grown."""
        doubts: dict[str, dict[str, Use]] = defaultdict(dict)
        for item, uses in self.cells.uses.items():
            scheme = self.cells.schemes[item]
            for code, use in uses.items():
                stored = code in scheme.codes and scheme.codes[code].missing and not scheme.declared
                if stored and use.rows and use.given is None:
                    scale = self._scale(item)
                    grown = proposals.continues_scale(code, scale) > proposals.continues_scale(code, scheme.scored())
                    if grown or proposals.is_inside_scale(code, proposals.plain_scores(scale)):
                        doubts[code][item] = use
        for code, uses in doubts.items():
            text = (
                f"Code {code} is a missing code of {_items(uses)}, but the scores now reach it. If it is a "
                "score, first change it on the item's page or with an items file. Is it still a missing code?"
            )
            replies = (Reply("missing", "It is a missing code", option("--missing", code)),)
            self.questions.ask(ImportQuestion(f"stored:{code}", text, replies, "missing", _samples(uses.values())))

    def _unused_options(self) -> list[str]:
        kept: dict[str, list[str]] = defaultdict(list)
        for item, uses in self.cells.uses.items():
            for code, use in uses.items():
                stored = self.cells.schemes[item].codes.get(code)
                said = code.casefold() in self.cells.options and code not in self.cells.recalled
                if stored and said and use.given not in (stored.score, stored.missing):
                    kept[code].append(item)
        return [
            f"Code {code} already has another meaning in {_items(items)}, and keeps it. Edit the item's codes."
            for code, items in kept.items()
        ]


def _reply(code: str, meaning: Meaning) -> Reply:
    if isinstance(meaning, str):
        label = kind_label(meaning) + ", a missing code" if isinstance(meaning, Missing) else "Not coded yet"
        return Reply(str(meaning), label, option("--missing", f"{code}={meaning}"))
    typed = ("--missing", f"{code}=score") if meaning == as_number(code) else ("--score", f"{code}={meaning:g}")
    return Reply(f"{meaning:g}", f"The score {meaning:g}", option(*typed))


def _items(items: Iterable[str]) -> str:
    names = list(items)
    return f"item{'s' * (len(names) > 1)} {listing(names, 5)}"


def _samples(uses: Iterable[Use]) -> tuple[str, ...]:
    return tuple(use.sample for use in uses if use.sample)[:_SAMPLES]
