import pytest

from tests.invariants import assert_consistent
from tests.scoring.services.verdicts.analyst import assert_overview_equals_exports
from tests.scoring.services.verdicts.cycle import use_defaults


@pytest.fixture(autouse=True)
def _defaults_and_true_figures(assessment, tiny_models, tmp_path):
    use_defaults(assessment)
    yield
    assessment.refresh_from_db()
    assert_consistent()
    assert_overview_equals_exports(assessment, tmp_path)
