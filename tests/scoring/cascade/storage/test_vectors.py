import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from scoring.cascade.storage.vectors import CHUNK, VectorCache


class Lengths:
    """Gives each text a vector of its length, and notes what it was asked."""

    def __init__(self):
        self.asked = []

    def __call__(self, texts):
        self.asked += texts
        return np.array([[len(text)] * 4 for text in texts], float)


def test_each_distinct_text_is_computed_once_and_rows_keep_their_order(tmp_path):
    compute = Lengths()
    assert VectorCache(tmp_path).fetch("m", ["ccc", "a", "ccc"], compute)[:, 0].tolist() == [3, 1, 3]
    assert VectorCache(tmp_path).fetch("m", ["bb", "a"], compute)[:, 0].tolist() == [2, 1]
    assert compute.asked == ["a", "ccc", "bb"]


def test_cancelled_work_resumes_where_it_stopped(tmp_path):
    def cancel(share, message):
        if share:
            raise InterruptedError

    compute, texts = Lengths(), [str(number) for number in range(CHUNK + 5)]
    with pytest.raises(InterruptedError):
        VectorCache(tmp_path).fetch("m", texts, compute, cancel)
    VectorCache(tmp_path).fetch("m", texts, compute)
    assert sorted(compute.asked) == sorted(texts)


def test_workers_that_race_end_up_with_the_same_vectors(tmp_path):
    together = threading.Barrier(4)

    def fetch(worker):
        def compute(texts):
            together.wait(30)
            return np.full((len(texts), 4), worker)

        return VectorCache(tmp_path).fetch("m", ["a", "b"], compute).tobytes()

    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(fetch, range(4)))) == 1


def test_forgetting_leaves_no_trace_under_any_model(tmp_path):
    cache, compute = VectorCache(tmp_path), Lengths()
    for space in ("m", "n"):
        cache.fetch(space, ["my name is Mia", "sun"], compute)
    cache.forget(["my name is Mia"])
    stored = b"".join(path.read_bytes() for path in tmp_path.iterdir())
    assert np.full(4, 14, "<f2").tobytes() not in stored
    assert stored.count(np.full(4, 3, "<f2").tobytes()) == 2


def test_a_damaged_cache_is_started_afresh(tmp_path):
    (tmp_path / "m.sqlite3").write_bytes(b"broken" * 1000)
    compute = Lengths()
    for _ in range(2):
        assert VectorCache(tmp_path).fetch("m", ["ab"], compute)[0, 0] == 2
    assert compute.asked == ["ab"]


def test_a_cache_that_cannot_be_written_does_not_stop_the_work(tmp_path, caplog):
    (tmp_path / "file").touch()
    assert VectorCache(tmp_path / "file" / "vectors").fetch("m", ["ab"], Lengths())[0, 0] == 2
    assert "could not be used" in caplog.text
