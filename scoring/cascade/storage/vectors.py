"""Keeps the vector that a model gave a text, so that no text goes through one model twice.

Each model has one SQLite file with a rollback journal: unlike a write-ahead log, that needs no shared memory, so
machines can share it over a file system with working locks. Texts are stored as hashes only.
"""

import logging
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from scoring.cascade.records import Progress, no_progress
from scoring.cascade.storage.fingerprints import fingerprint

logger = logging.getLogger(__name__)

CHUNK = 256
"""Texts between two saves and two reports of progress."""


@dataclass(frozen=True)
class VectorCache:
    """A folder of vectors in half precision. Deleting it costs only time."""

    folder: Path

    def fetch(
        self,
        space: str,
        texts: Sequence[str],
        compute: Callable[[Sequence[str]], np.ndarray],
        progress: Progress = no_progress,
        message: str = "",
    ) -> np.ndarray:
        """A float32 row for each text. `compute` gets the unknown ones, each once, in chunks of like length.

        `space` names what `compute` does, and must be fit for a file name.
        """
        if not texts:
            return np.zeros((0, 0), np.float32)
        path = self.folder / f"{space}.sqlite3"
        keys = {text: _key(text) for text in texts}
        known = _read(path, list(keys.values()))
        missing = sorted((text for text, key in keys.items() if key not in known), key=len)
        for start in range(0, len(missing), CHUNK):
            progress(start / len(missing), message)
            chunk = missing[start : start + CHUNK]
            rows = compute(chunk).astype("<f2")
            computed = {keys[text]: row.tobytes() for text, row in zip(chunk, rows, strict=True)}
            _write(path, computed)
            # If another process got there first, its vectors stand, so that both see the same.
            known |= computed | _read(path, list(computed))
        joined = np.frombuffer(b"".join(known[keys[text]] for text in texts), "<f2")
        return joined.reshape(len(texts), -1).astype(np.float32)

    def forget(self, texts: Iterable[str]) -> None:
        """Erases these texts' vectors under every model."""
        keys = [(_key(text),) for text in texts]
        for path in self.folder.glob("*.sqlite3"):
            with _skipped_on_failure(path, only_damage=True), _connect(path) as database:
                database.execute("PRAGMA secure_delete = ON")
                database.executemany("DELETE FROM vectors WHERE key = ?", keys)

    def drop(self, space: str) -> None:
        """Deletes the vectors of a model that is gone."""
        (self.folder / f"{space}.sqlite3").unlink(missing_ok=True)


def _key(text: str) -> bytes:
    return fingerprint(text, 16)


def _read(path: Path, keys: Sequence[bytes]) -> dict[bytes, bytes]:
    found: dict[bytes, bytes] = {}
    with _skipped_on_failure(path), _connect(path) as database:
        for start in range(0, len(keys), CHUNK):
            chunk = keys[start : start + CHUNK]
            marks = ",".join("?" * len(chunk))
            found.update(database.execute(f"SELECT key, vector FROM vectors WHERE key IN ({marks})", chunk))
    return found


def _write(path: Path, vectors: Mapping[bytes, bytes]) -> None:
    with _skipped_on_failure(path), _connect(path) as database:
        database.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", vectors.items())


@contextmanager
def _connect(path: Path) -> Iterator[sqlite3.Connection]:
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path, timeout=60, isolation_level="IMMEDIATE")) as database, database:
        database.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB NOT NULL)")
        yield database


@contextmanager
def _skipped_on_failure(path: Path, *, only_damage: bool = False) -> Iterator[None]:
    """A cache that is full, locked or damaged must not stop the coding. A damaged file is started afresh."""
    try:
        yield
    except (sqlite3.DatabaseError, OSError) as error:
        if getattr(error, "sqlite_errorname", "") in ("SQLITE_CORRUPT", "SQLITE_NOTADB"):
            path.unlink(missing_ok=True)
        elif only_damage:
            raise
        logger.warning("The vector cache %s could not be used: %s", path, error)
