import numpy as np
import pytest

from scoring.cascade.storage.resources import Resources
from scoring.errors import OmethiError
from scoring.studies.checkpoints import Checkpoints


def test_a_step_is_computed_once_for_the_same_inputs(tmp_path):
    def run(seed, value):
        return Checkpoints(Resources(tmp_path), "study", seed).remember("step", lambda: (value,))

    assert [run(1, "first"), run(1, "second"), run(2, "third")] == [["first"], ["first"], ["third"]]


def test_a_damaged_step_is_computed_again(tmp_path):
    checkpoints = Checkpoints(Resources(tmp_path), "study")
    checkpoints.remember("step", lambda: 1)
    next(checkpoints.folder.iterdir()).write_text("")
    assert checkpoints.remember("step", lambda: 2) == 2


def test_a_workspace_leaves_live_models_alone_and_nothing_behind(tmp_path):
    resources, weights = Resources(tmp_path), {"w": np.ones(2)}
    live = resources.store.put(weights)
    with Checkpoints(resources, "study").workspace() as workspace:
        assert workspace.store.put(weights) == live
        assert workspace.vectors == resources.vectors
    assert list(tmp_path.rglob("*.safetensors")) == [resources.store.path(live)]


def test_the_same_run_cannot_start_twice(tmp_path):
    first, second = (Checkpoints(Resources(tmp_path), "study") for _ in range(2))
    with first.workspace(), pytest.raises(OmethiError, match="already running"), second.workspace():
        pass
