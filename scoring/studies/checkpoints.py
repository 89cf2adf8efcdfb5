"""Keeps the finished steps of a study on disk, so that an interrupted run resumes."""

import hashlib
import json
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from filelock import FileLock, Timeout

from scoring.cascade.storage.resources import Resources
from scoring.cascade.storage.store import ModelStore
from scoring.errors import OmethiError
from scoring.tables.writing.formats import replacing

FORMAT = 2
Value = TypeVar("Value")


@dataclass(frozen=True)
class _Workspace(Resources):
    """Shares the cache of vectors, but keeps its model files apart from those that live versions use."""

    models: Path = Path()

    @property
    def store(self) -> ModelStore:
        return ModelStore(self.models)


class Checkpoints:
    """The steps of one run. Any change to `inputs`, whose `repr` must be stable, makes it another run."""

    def __init__(self, resources: Resources, study: str, *inputs: object) -> None:
        self.resources = resources
        self.folder = resources.folder / "checkpoints" / f"{study}-{_digest(FORMAT, resources, *inputs)}"

    def remember(self, step: object, compute: Callable[[], Value]) -> Value:
        """The result of `compute`, or of an earlier run's. It passes through JSON either way, so both look alike."""
        path = self.folder / f"{_digest(step)}.json"
        try:
            return json.loads(path.read_text(encoding="utf-8"))
        except (FileNotFoundError, ValueError):  # A power cut can leave an empty file.
            pass
        content = json.dumps(compute())
        self.folder.mkdir(parents=True, exist_ok=True)
        with replacing(path) as draft:
            draft.write_text(content, encoding="utf-8")
        return json.loads(content)

    @contextmanager
    def workspace(self) -> Iterator[Resources]:
        """Resources for the run's own models. They go when it stops, and the checkpoints too if it ends well."""
        self.folder.parent.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.folder.with_suffix(".lock")).acquire(timeout=0)
        except Timeout:
            raise OmethiError("The same study is already running on this table. Wait for it, or stop it.") from None
        with lock:
            try:
                yield _Workspace(**vars(self.resources), models=self.folder / "models")
            finally:
                shutil.rmtree(self.folder / "models", ignore_errors=True)
            self.clear()

    def clear(self) -> None:
        """Forgets a finished run."""
        shutil.rmtree(self.folder, ignore_errors=True)


def _digest(*values: object) -> str:
    digest = hashlib.sha256()
    for value in values:
        digest.update(repr(value).encode(errors="surrogatepass") + b"\0")
    return digest.hexdigest()[:24]
