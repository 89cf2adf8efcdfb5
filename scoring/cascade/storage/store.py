"""Model files: plain arrays, named by their hash, so that versions share them and damage shows."""

import hashlib
import os
import re
import time
import uuid
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import safetensors.numpy

from scoring.errors import ModelUnavailable, OmethiError

FILE_NAME = re.compile(r"[0-9a-f]{64}\.safetensors")
GRACE_SECONDS = 3600
"""A file this young may belong to a version that another worker has yet to publish."""


@dataclass(frozen=True)
class ModelStore:
    """A folder that any number of processes and machines may share."""

    folder: Path

    def put(self, arrays: Mapping[str, np.ndarray]) -> str:
        """Saves the arrays whole or not at all, and returns the file's name."""
        content = safetensors.numpy.save({name: np.asarray(array, order="C") for name, array in arrays.items()})
        return self._write(content)

    def adopt(self, name: str, content: bytes) -> None:
        """Saves a file that another store made."""
        if _name_of(content) != name:
            raise OmethiError(f"The model file {name} is damaged. Copy it again from where it was made.")
        self._write(content)

    def _write(self, content: bytes) -> str:
        name = _name_of(content)
        partial = self.folder / f"{uuid.uuid4().hex}.partial"
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with partial.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            # Replacing a file of the same name mends it if damaged, and renews its grace.
            partial.replace(self.folder / name)
        except OSError as error:
            with suppress(OSError):
                partial.unlink()
            raise OmethiError(
                f"A model could not be saved in {self.folder}: {error.strerror}. "
                "Free some space or correct the folder's permissions, then retry."
            ) from error
        return name

    def get(self, name: str) -> dict[str, np.ndarray]:
        """The arrays of a file. Raises `ModelUnavailable` if it is missing or damaged."""
        path = self.path(name)
        advice = "Restore it from a backup, or train the item again."
        try:
            content = path.read_bytes()
        except OSError as error:
            raise ModelUnavailable(f"The model file {path} cannot be read: {error.strerror}. {advice}") from error
        if _name_of(content) != name:
            raise ModelUnavailable(f"The model file {path} is damaged. {advice}")
        return safetensors.numpy.load(content)

    def path(self, name: str) -> Path:
        if not FILE_NAME.fullmatch(name):
            raise ModelUnavailable(f"'{name}' is not the name of a model file. Train the item again.")
        return self.folder / name

    @staticmethod
    def files_in(manifest: object) -> set[str]:
        """The model files that a manifest names, at any depth."""
        if isinstance(manifest, str):
            return {manifest} if FILE_NAME.fullmatch(manifest) else set()
        if isinstance(manifest, Mapping):
            manifest = list(manifest.values())
        if isinstance(manifest, list | tuple):
            return {name for value in manifest for name in ModelStore.files_in(value)}
        return set()

    def prune(self, keep: Collection[str], *, grace_seconds: float = GRACE_SECONDS) -> set[str]:
        """Deletes the files not in `keep`, and what crashed writers left. Returns their names."""
        deleted = set()
        for path in [*self.folder.glob("*.safetensors"), *self.folder.glob("*.partial")]:
            grace = max(grace_seconds, GRACE_SECONDS) if path.suffix == ".partial" else grace_seconds
            with suppress(FileNotFoundError):
                if path.name not in keep and (not grace or time.time() - path.stat().st_mtime >= grace):
                    path.unlink()
                    deleted.add(path.name)
        return deleted


def _name_of(content: bytes) -> str:
    return f"{hashlib.sha256(content).hexdigest()}.safetensors"
