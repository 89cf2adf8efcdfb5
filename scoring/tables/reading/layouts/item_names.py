"""Names the items of a wide table. An item is known by its whole wording."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from scoring.tables.names import tidy
from scoring.tables.problems import excerpt
from scoring.tables.questions import ImportQuestion, Questions, Reply, option

_LENGTH = 60


@dataclass(frozen=True)
class StoredItem:
    """An item that a file's question may be."""

    key: str
    former_keys: tuple[str, ...] = ()
    wordings: tuple[str, ...] = ()
    listed: bool = False
    """The import's own items file names it, so its name is enough."""


def plain(wording: str) -> str:
    return " ".join(tidy(wording).split())


def short_name(wording: str) -> str:
    """Questions on one passage begin alike, so a long one keeps its end too."""
    wording = plain(wording)
    if len(wording) <= _LENGTH:
        return wording
    start, end = wording[:25].rsplit(" ", 1)[0], wording[-34:].split(" ", 1)[-1]
    return f"{start}…{end}"


class ItemNames:
    """Sets a file's questions beside the assessment's items. `wordings` has every column of responses."""

    def __init__(self, stored: Collection[StoredItem], wordings: Mapping[str, str], questions: Questions) -> None:
        self._stored = {name: item for item in stored for name in item.former_keys} | {i.key: i for i in stored}
        self._questions = questions
        self._taken: dict[str, str] = {}
        self._in_file = Counter(map(plain, wordings.values()))
        self._columns = list(wordings)
        self._by_wording: dict[str, set[str]] = defaultdict(set)
        for item in stored:
            for wording in item.wordings:
                self._by_wording[plain(wording)].add(item.key)

    def name(self, column: str, name: str, wording: str, *, is_id: bool = False) -> str:
        """The item for a question that the file calls `name`. With `is_id`, that name counts beside the wording."""
        wording = plain(wording)
        if not wording:
            return name
        named, worded = self._stored.get(name), self._by_wording[wording]
        apart = f"{name} ({hashlib.sha256(wording.encode(errors='replace')).hexdigest()[:4]})"
        if named and named.key in worded:
            item = named.key
        elif apart in worded:
            item = apart
        elif len(worded) == 1 and self._in_file[wording] < 2:  # two that both say "Explain." cannot be told apart
            item, new = min(worded), apart if named else name
            item = new if is_id and self._ask(column, wording, item, new, "same") else item
        elif self._taken.get(name, wording) != wording:
            item = apart
        elif named and named.wordings and not named.listed and name != wording:
            item = apart if self._ask(column, wording, named.key, apart, "new") else named.key
        else:
            item = name
        self._taken[item] = wording
        return item

    def _ask(self, column: str, wording: str, stored: str, new: str, proposal: str) -> bool:
        """Whether the question is a new item."""
        others = [other for other in self._columns if other != column]  # --answer leaves out those that it lacks
        replies = (
            Reply("new", f"It is a new item, {new}", option("--answer", f"{column}={new}", *others)),
            Reply("same", f"It is item {stored}", option("--answer", f"{column}={stored}", *others)),
        )
        how = "has the wording of" if proposal == "same" else "is worded otherwise than"
        text = f"The question in column {excerpt(column)} {how} the stored item {stored}. Are they the same?"
        samples = (wording, *self._stored[stored].wordings[:1])
        question = ImportQuestion(f"item:{stored}:{new}", text, replies, proposal, samples, lasting=True)
        return self._questions.ask(question) == "new"
