import errno
import os

import numpy as np
import pytest

from scoring.cascade.storage.store import ModelStore
from scoring.errors import ModelUnavailable, OmethiError


@pytest.fixture
def store(tmp_path):
    return ModelStore(tmp_path / "models")


def test_arrays_come_back_as_they_were_whatever_their_layout(store):
    arrays = {"transposed": np.arange(6.0).reshape(2, 3).T, "empty": np.zeros((4, 0), np.float16), "one": np.array(7)}
    found = store.get(store.put(arrays))
    for name, array in arrays.items():
        np.testing.assert_array_equal(found[name], array, strict=True)


def test_saving_again_mends_a_damaged_file(store):
    name = store.put({"a": np.ones(3)})
    store.path(name).write_bytes(b"broken")
    with pytest.raises(ModelUnavailable, match="is damaged"):
        store.get(name)
    assert store.put({"a": np.ones(3)}) == name
    assert store.get(name)["a"].sum() == 3


@pytest.mark.parametrize(("name", "cause"), [("0" * 64 + ".safetensors", "cannot be read"), ("../key", "not the name")])
def test_a_missing_file_or_a_path_is_refused(store, name, cause):
    with pytest.raises(ModelUnavailable, match=cause):
        store.get(name)


def test_a_full_disk_is_reported_and_leaves_nothing(store, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OmethiError, match="No space left on device"):
        store.put({"a": np.ones(3)})
    assert not list(store.folder.iterdir())


def test_files_are_found_at_any_depth_of_a_manifest(store):
    first, second = store.put({"a": np.ones(1)}), store.put({"a": np.ones(2)})
    assert store.files_in({"svm": {"file": first}, "parts": [None, 3, {"x": [second]}], "name": "a"}) == {first, second}


def test_pruning_spares_what_is_kept_and_what_another_worker_has_just_saved(store):
    kept, old, fresh = (store.put({"a": np.ones(size)}) for size in (1, 2, 3))
    for name in ("crashed.partial", "writing.partial"):
        (store.folder / name).touch()
    for name in (kept, old, "crashed.partial"):
        os.utime(store.folder / name, (0, 0))
    assert store.prune({kept}) == {old, "crashed.partial"}
    assert store.prune({kept}, grace_seconds=0) == {fresh}
