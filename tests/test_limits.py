"""Input past a limit is refused with its cause, and cheaply."""

import multiprocessing
import os
import sys
import time
from functools import partial
from io import BytesIO

import pytest
from django.core.files.base import ContentFile
from django.test import Client
from PIL import Image

from scoring.cascade.matching.characters import clean
from scoring.errors import OmethiError
from scoring.services.accounts.tokens import issue_token
from scoring.services.assessments.items import read_picture
from scoring.services.imports import ImportRequest, import_responses
from scoring.services.jobs import apart
from scoring.tables.limits import CELL_LENGTH
from scoring.tables.reading.files.table import open_table
from scoring.tables.reading.uploads import start_of


@pytest.mark.parametrize(
    "path",
    [
        "/api/v1/assessments/trial/responses/",
        "/api/v1/assessments/trial/queue/next/",
        "/api/v1/assignments/1/code/",
        "/a/trial/coding/sync/",
    ],
)
def test_deeply_nested_json_is_a_bad_request(coordinator, path):
    client = Client(headers={"Authorization": f"Token {issue_token(coordinator, name='test', actor=None)}"})
    client.force_login(coordinator)
    assert client.post(path, "[" * 100_000, "application/json").status_code == 400


def test_a_picture_with_too_many_pixels_is_refused():
    Image.new("1", (13_000, 13_000)).save(picture := BytesIO(), "PNG")
    with pytest.raises(OmethiError, match="13000 × 13000 pixels"):
        read_picture(picture.getvalue())


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux caps a process's memory")
@pytest.mark.parametrize("read", [partial(bytearray, 4 * 2**30), os.abort])
def test_a_reader_that_runs_out_of_memory_or_dies_is_a_refusal(read):
    with pytest.raises(OmethiError, match=r"in\.xlsx is damaged, or needs more than 3 GB"):
        apart.read_apart("in.xlsx", read)


def test_a_reader_that_takes_too_long_is_ended(monkeypatch):
    monkeypatch.setattr(apart, "SECONDS", 1)
    with pytest.raises(OmethiError, match="takes more than 1 second"):
        apart.read_apart("in.xlsx", partial(time.sleep, 100))
    assert not multiprocessing.active_children()


@pytest.mark.parametrize(("part", "shown"), [("responses", "it melts"), ("items", "Why?"), ("people", "gender")])
def test_a_page_shows_an_upload_without_opening_it_in_its_own_process(client, coordinator, monkeypatch, part, shown):
    monkeypatch.setattr("scoring.tables.reading.files.table.read_grids", None)
    client.force_login(coordinator)
    content = b"person_id,gender,item,language,question,text\np1,f,q1,en,Why?,it melts\n"
    assert shown in client.post("/a/trial/imports/", {part: ContentFile(content, "in.csv")}, follow=True).text


def test_the_preview_of_very_long_rows_takes_only_the_first(tmp_path):
    (tmp_path / "in.csv").write_text("item,language,text\n" + f"q1,en,{'x' * 8_000_000}\n" * 5)
    start = start_of(partial(open_table, tmp_path / "in.csv", encoding="utf-8"), 1000)
    assert (start.is_whole, len(start.table.sample), len(list(start.table.grid.rows()))) == (False, 3, 4)


def test_a_pile_of_combining_marks_is_cut_before_it_is_sorted():
    assert len(clean("x" + "\u0315\u200b\u0316" * 30_000)) == 31


def test_an_oversized_cell_is_named_as_the_cause(db, tmp_path):
    (tmp_path / "in.csv").write_text(f"item,language,text\nq1,en,sun\nq1,en,{'x' * (CELL_LENGTH + 1)}\n")
    with pytest.raises(OmethiError, match=r"row 3: a cell has more than"):
        import_responses("trial", ImportRequest(tmp_path / "in.csv"))
