from collections import Counter

from scoring.demo import write_demo_files
from scoring.demo.files import HISTORY, UNCODED
from scoring.studies.subsamples import by_subsample
from scoring.tables.reading.coded import read_coded_table
from scoring.tables.reading.items import read_items


def test_the_demo_is_the_same_each_time(tmp_path):
    first, second = write_demo_files(tmp_path / "a"), write_demo_files(tmp_path / "b")
    assert [path.read_bytes() for path in first] == [path.read_bytes() for path in second]


def test_every_subsample_has_varied_history_and_responses_to_code(tmp_path):
    items, responses = write_demo_files(tmp_path)
    table = read_coded_table(responses, items=items)
    subsamples = by_subsample(table.rows)
    assert {language for _, language in subsamples} == {"en", "de", "ar", "zh"}
    assert f"{UNCODED * len(subsamples):,}" in table.warnings[-1]
    for key, rows in subsamples.items():
        texts = Counter(row.answer.text for row in rows)
        assert len(rows) == HISTORY
        assert {row.code for row in rows} == set(table.questions[key].scores)
        assert len(texts) > HISTORY / 2
        assert not any(mark in text for text in texts for mark in "{|}")


def test_every_guide_covers_every_code(tmp_path):
    for item in read_items(write_demo_files(tmp_path)[0]).values():
        for wording in item.wordings.values():
            assert wording.stem
            assert wording.references
            assert all(f"**{code}" in wording.guide for code in item.codes)
