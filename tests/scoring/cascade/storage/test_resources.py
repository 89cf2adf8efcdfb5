import shutil
from pathlib import Path

import huggingface_hub
import numpy as np
import pytest
import safetensors.numpy
import torch

from scoring.cascade.records import Answer
from scoring.cascade.storage.encoder import load_encoder
from scoring.cascade.storage.pretrained import locate
from scoring.errors import ModelUnavailable


def test_a_vector_is_the_mean_over_the_texts_own_tokens(resources, tiny_model, capfd):
    texts = ["the plant needs light and water to grow", "no"]
    vectors = resources.embed(locate(tiny_model), texts)
    encoder = load_encoder(locate(tiny_model))
    for text, vector in zip(texts, vectors, strict=True):
        alone = encoder.model(torch.tensor(encoder.tokens([text]), device=encoder.model.device)).last_hidden_state[0]
        assert vector == pytest.approx(alone.mean(0).cpu().numpy(), abs=0.02)
    assert capfd.readouterr() == ("", "")


def test_the_environment_can_move_the_vectors(resources, tiny_model, tmp_path, monkeypatch):
    monkeypatch.setenv("OMETHI_VECTORS", str(tmp_path / "shared"))
    resources.embed(tiny_model, ["sun"])
    assert [path.parent.name for path in tmp_path.rglob("*.sqlite3")] == ["shared"]


def test_pruning_a_model_drops_its_cached_predictions_but_no_embeddings(resources, tiny_model):
    name = resources.store.put({"a": np.ones(2)})
    resources.vectors.fetch(Path(name).stem, ["sun"], lambda texts: np.ones((1, 2)))
    resources.embed(tiny_model, ["sun"])
    assert resources.prune(set(), grace_seconds=0) == {name}
    assert [path.name.partition("-")[0] for path in resources.vectors.folder.iterdir()] == ["sentences"]


def cut_weights(folder):
    (folder / "model.safetensors").write_bytes((folder / "model.safetensors").read_bytes()[:2000])


def other_weights(folder):
    safetensors.numpy.save_file({"other": np.ones(2)}, folder / "model.safetensors")


def no_tokenizer(folder):
    (folder / "tokenizer.json").unlink()


def bad_configuration(folder):
    (folder / "config.json").write_text("{")


@pytest.mark.parametrize("damage", [cut_weights, other_weights, no_tokenizer, bad_configuration])
def test_a_broken_model_folder_is_named(resources, tiny_model, tmp_path, damage):
    folder = shutil.copytree(tiny_model, tmp_path / "broken")
    damage(folder)
    with pytest.raises(ModelUnavailable, match="broken' cannot be loaded"):
        resources.embed(str(folder), ["sun"])


@pytest.fixture
def offline_hub(tmp_path, monkeypatch):
    """An empty hub cache, and the names that were asked of a hub that cannot be reached."""
    asked = []

    def download(name, **options):
        asked.append(name)
        raise ConnectionError("no route to the hub")

    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(huggingface_hub, "snapshot_download", download)
    return asked


def test_a_model_in_the_hubs_cache_needs_no_network(offline_hub, tiny_model, tmp_path):
    repository = tmp_path / "hub" / "models--tests--cached"
    shutil.copytree(tiny_model, repository / "snapshots" / "abc")
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text("abc")
    assert locate("tests/cached").identity == locate(tiny_model).identity
    assert offline_hub == []


def test_an_unreachable_hub_is_not_asked_again_at_once(offline_hub):
    for _ in range(3):
        with pytest.raises(ModelUnavailable, match="'tests/unreachable' cannot be loaded: no route to the hub"):
            locate("tests/unreachable")
    assert offline_hub == ["tests/unreachable"]


def test_forgetting_an_answer_erases_it_with_and_without_its_selection(resources):
    texts = ["no sun", "B: no sun", "no water"]
    resources.vectors.fetch("m", texts, lambda missing: np.ones((len(missing), 1)))
    resources.forget([Answer("no sun", "B")])
    assert resources.vectors.fetch("m", texts, lambda missing: np.zeros((len(missing), 1)))[:, 0].tolist() == [0, 0, 1]
