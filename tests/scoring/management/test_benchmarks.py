import pytest

from benchmarks.files import write_csv
from benchmarks.rater_monitoring import load
from scoring.models import Response


@pytest.mark.django_db
def test_the_monitoring_benchmark_imports_a_data_set_with_its_gender(tmp_path):
    rows = [(f"r{n}", "q", "en", f"answer {n}", n % 3, "girl") for n in range(12)]
    write_csv(tmp_path / "responses.csv", ("response_id", "item", "language", "text", "score", "gender"), rows)
    load(tmp_path, 1)
    assert list(Response.objects.values_list("subgroups", flat=True)) == [{"gender": "girl"}] * 12
