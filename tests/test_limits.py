"""Input past a limit is refused with its cause, and cheaply."""

from io import BytesIO

import pytest
from django.test import Client
from PIL import Image

from scoring.cascade.matching.characters import clean
from scoring.errors import OmethiError
from scoring.services.accounts.tokens import issue_token
from scoring.services.assessments.items import set_stimulus
from scoring.services.imports import ImportRequest, import_responses
from scoring.tables.limits import CELL_LENGTH
from tests.builders import add_responses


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


def test_a_picture_with_too_many_pixels_is_refused(assessment):
    add_responses(assessment, [("sun", "")])
    Image.new("1", (6000, 6000)).save(picture := BytesIO(), "PNG")
    with pytest.raises(OmethiError, match="6000 × 6000 pixels"):
        set_stimulus(assessment.items.get(), content=picture.getvalue(), description="", actor=None)


def test_a_pile_of_combining_marks_is_cut_before_it_is_sorted():
    assert len(clean("x" + "\u0315\u200b\u0316" * 30_000)) == 31


def test_an_oversized_cell_is_named_as_the_cause(db, tmp_path):
    (tmp_path / "in.csv").write_text(f"item,language,text\nq1,en,sun\nq1,en,{'x' * (CELL_LENGTH + 1)}\n")
    with pytest.raises(OmethiError, match=r"row 3: a cell has more than"):
        import_responses("trial", ImportRequest(tmp_path / "in.csv"))
