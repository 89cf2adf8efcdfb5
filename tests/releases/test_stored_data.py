"""Each folder here was written by a release, and is never edited. Every later release must open it whole."""

import json
import shutil
import zipfile
from pathlib import Path

import pytest

from scoring.cascade.records import HUMAN_SOURCES
from tests.installation import Installation
from tests.releases.stored import KEYS, base_models, codes_for, exports_of, transformer_probabilities

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/home.zip"))


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def release(request):
    return request.param


@pytest.fixture
def expected(release):
    return json.loads(zipfile.Path(release / "expected.zip", "expected.json").read_bytes())


@pytest.fixture
def models(release, tmp_path):
    shutil.unpack_archive(release / "base.zip", tmp_path / "base")
    return base_models(tmp_path / "base")


def assert_same_exports(site, expected):
    """A later release may add columns."""
    for key in KEYS:
        found = exports_of(site, key)
        for layout, rows in expected["exports"][key].items():
            assert [{column: row[column] for column in rows[0]} for row in found[layout]] == rows, (key, layout)


def assert_same_codes(found, recorded):
    """Another processor's rounding can move a response across a threshold, but never changes its code."""
    assert len(found.keys() ^ recorded.keys()) <= len(recorded) / 10
    for response in found.keys() & recorded.keys():
        assert found[response][0] == recorded[response][0], response
    assert {source for _, source, _ in found.values()} == {source for _, source, _ in recorded.values()}


def keep_saved_cascades(site):
    """A later release may train again by its own rules, unless the saved version is pinned."""
    site.python("from django.db.models import F; Subsample.objects.update(pinned_version=F('live_version'))")


def own_evidence(release, codes):
    """In 0.1.0 the reference grader coded on other items' evidence. Those codes are not given any more."""
    return {response: one for response, one in codes.items() if (release.name, one[1]) != ("0.1.0", "reference")}


def test_a_release_has_been_recorded():
    assert RELEASES


def test_a_home_folder_gives_the_same_exports_and_its_cascades_the_same_codes(release, expected, models, tmp_path):
    site = Installation(tmp_path, **models)
    shutil.unpack_archive(release / "home.zip", site.home)
    assert_same_exports(site, expected)
    owner = site.python(f"from scoring.services.accounts.tokens import *; print(user_for_token({expected['token']!r}))")
    assert owner == "keeper"
    assert transformer_probabilities(site) == pytest.approx(expected["transformer"], abs=0.01)
    keep_saved_cascades(site)
    for key in KEYS:
        found, recorded = codes_for(site, key, expected["next"][key]), own_evidence(release, expected["codes"][key])
        assert_same_codes(found, recorded)
        assert {version for *_, version in found.values()} == {version for *_, version in recorded.values()}


@pytest.mark.both_databases
def test_a_backup_gives_the_same_exports(release, expected, installation):
    installation.run("restore", release / "backup.zip")
    assert_same_exports(installation, expected)


def test_an_archive_gives_the_same_history_and_codes(release, expected, models, tmp_path):
    site = Installation(tmp_path, **models)
    site.run("unarchive", release / "archive.zip", "-a", "later")
    human = [row for row in expected["exports"]["assured"]["long"] if row["source"] in HUMAN_SOURCES]
    assert sorted((row["item"], row["text"], row["code"]) for row in site.export("later")) == sorted(
        (row["item"], row["text"], row["code"]) for row in human
    )
    keep_saved_cascades(site)
    found = codes_for(site, "later", expected["next"]["assured"])
    assert_same_codes(found, own_evidence(release, expected["codes"]["assured"]))
    # Training in a saved model's place would have ended the pin.
    assert site.python("print(Subsample.objects.get(item__key='plant').pinned_version is not None)") == "True"
