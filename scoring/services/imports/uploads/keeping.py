"""Keeps uploaded files until they are imported. They may hold names, so they are not kept for long."""

import json
import re
import secrets
import shutil
import time
from dataclasses import dataclass
from pathlib import Path

from django.conf import settings
from django.core.files import File

from scoring.cascade.records import Json
from scoring.models import Assessment
from scoring.services.jobs.scratch import scratch_folders
from scoring.tables.questions import ImportQuestion

_KEPT_SECONDS = 24 * 3600
_PARTS = ("responses", "items", "people")


@dataclass(frozen=True)
class Upload:
    """A file of responses, an items file, both, or a file of people, with the names that the user knows them by."""

    token: str
    folder: Path
    names: dict[str, str]

    def path(self, part: str) -> Path | None:
        return self.folder / part if part in self.names else None

    @property
    def items_name(self) -> str:
        return self.names.get("items", "")

    @property
    def problems(self) -> Path:
        """The file with the bad rows of its latest refusal."""
        return self.folder / "problems.jsonl"

    def bad_rows(self) -> list[Json]:
        if not self.problems.is_file():
            return []
        with self.problems.open(encoding="utf-8") as file:
            return [json.loads(line) for line in file]

    @property
    def questions(self) -> Path:
        """The file with the questions that its latest import stopped at. Their samples are kept nowhere else."""
        return self.folder / "questions.json"

    def open_questions(self) -> list[ImportQuestion]:
        saved = json.loads(self.questions.read_text()) if self.questions.is_file() else []
        return [ImportQuestion.from_json(question) for question in saved]

    def discard(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)


def save_upload(
    assessment: Assessment, *, responses: File | None = None, items: File | None = None, people: File | None = None
) -> Upload:
    discard_old_files()
    token = secrets.token_hex(16)
    folder = _folder(assessment) / token
    folder.mkdir(parents=True)
    names = {}
    for part, file in zip(_PARTS, (responses, items, people), strict=True):
        if file is not None:
            with (folder / part).open("wb") as saved:
                saved.writelines(file.chunks())
            names[part] = file.name or f"{part}.csv"
    (folder / "names.json").write_text(json.dumps(names))
    return Upload(token, folder, names)


def find_upload(assessment: Assessment, token: str) -> Upload | None:
    folder = _folder(assessment) / token
    if not re.fullmatch("[0-9a-f]{32}", token) or not (folder / "names.json").is_file():
        return None
    return Upload(token, folder, json.loads((folder / "names.json").read_text()))


def discard_old_files() -> None:
    """Deletes the uploads that nobody imported, and the staging folders of imports that were killed."""
    home = Path(settings.OMETHI_HOME)
    for folder in (*home.glob("uploads/*/*"), *scratch_folders()):
        try:
            if time.time() - folder.stat().st_mtime > _KEPT_SECONDS:
                (shutil.rmtree if folder.is_dir() else Path.unlink)(folder)
        except FileNotFoundError:  # another process was quicker
            continue


def discard_uploads(assessment: Assessment) -> None:
    shutil.rmtree(_folder(assessment), ignore_errors=True)


def _folder(assessment: Assessment) -> Path:
    return Path(settings.OMETHI_HOME) / "uploads" / str(assessment.pk)
