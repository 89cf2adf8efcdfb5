import json
import shutil

import numpy as np
import pytest
import torch

from scoring.cascade.storage import sentences
from scoring.cascade.storage.encoder import load_encoder
from scoring.cascade.storage.pretrained import locate, locate_saved, locate_sentence_model
from scoring.errors import ModelUnavailable

TEXTS = ["The plant needs light and water to grow", "no"]


@pytest.fixture
def sentence_model(tiny_model, tmp_path):
    """The tiny model with the files that sentence-transformers would save beside it."""

    def save(pooling, modules=("Normalize",), reading=None, prompts=None):
        folder = shutil.copytree(tiny_model, tmp_path / "sentences")
        (folder / "1_Pooling").mkdir()
        paths = {"Transformer": "", "Pooling": "1_Pooling"} | dict.fromkeys(modules, "2")
        files = {
            "modules.json": [{"type": f"sentence_transformers.models.{one}", "path": paths[one]} for one in paths],
            "1_Pooling/config.json": pooling,
            "sentence_bert_config.json": reading or {"max_seq_length": 100},
            "config_sentence_transformers.json": prompts or {},
        }
        for name, content in files.items():
            (folder / name).write_text(json.dumps(content))
        return str(folder)

    return save


def last_layer(model, text, limit=100):
    encoder = load_encoder(locate(model))
    ids = torch.tensor(encoder.tokens([text], limit), device=encoder.model.device)
    return encoder.model(ids).last_hidden_state[0].cpu().numpy()


@pytest.mark.parametrize(
    ("pooling", "pool"),
    [
        ({"pooling_mode_mean_tokens": True, "pooling_mode_cls_token": False}, lambda states: states.mean(0)),
        ({"pooling_mode_mean_tokens": False, "pooling_mode_cls_token": True}, lambda states: states[0]),
        ({"pooling_mode": "max"}, lambda states: states.max(0)),
    ],
)
def test_a_sentence_model_is_pooled_its_own_way(resources, sentence_model, pooling, pool):
    model = sentence_model(pooling)
    expected = np.array([pool(last_layer(model, text)) for text in TEXTS])
    assert resources.embed(model, TEXTS) == pytest.approx(expected, abs=0.06)


def test_a_sentence_model_reads_its_prompt_in_its_case_up_to_its_length(resources, sentence_model):
    prompts = {"prompts": {"query": "yes ", "passage": "no "}, "default_prompt_name": "query"}
    model = sentence_model({"pooling_mode": "mean"}, (), {"max_seq_length": 5, "do_lower_case": True}, prompts)
    assert resources.embed(model, TEXTS)[0] == pytest.approx(last_layer(model, "yes the plant").mean(0), abs=0.06)


@pytest.mark.parametrize(
    ("pooling", "modules", "cause"),
    [
        ({"pooling_mode": "mean"}, ["Dense"], "it has a Dense module"),
        ({"pooling_mode": ["mean", "max"]}, [], "its pooling is mean and max"),
        ({"pooling_mode_lasttoken": True}, [], "its pooling is pooling_mode_lasttoken"),
        ({"pooling_mode": "mean", "include_prompt": False}, [], "it leaves its prompt out"),
    ],
)
def test_a_sentence_model_that_asks_for_more_is_refused(resources, sentence_model, pooling, modules, cause):
    model = sentence_model(pooling, modules, prompts={"prompts": {"query": "yes "}, "default_prompt_name": "query"})
    with pytest.raises(ModelUnavailable, match=cause):
        resources.embed(model, TEXTS)


def test_a_saved_classifier_gets_the_vectors_that_it_was_trained_on(resources, sentence_model):
    model = sentence_model({"pooling_mode": "cls"})
    states = last_layer(model, "no")
    for trained_on, expected in ((locate(model), states.mean(0)), (locate_sentence_model(model), states[0])):
        saved = json.loads(json.dumps(trained_on.to_json()))
        assert resources.embed(locate_saved(saved, model), ["no"])[0] == pytest.approx(expected, abs=0.06)


@pytest.mark.skipif(not sentences.has_int8(), reason="this device does not multiply int8")
def test_an_int8_layer_gives_each_token_its_own_product_whatever_stands_beside_it():
    torch.manual_seed(0)
    linear, states = torch.nn.Linear(64, 48).requires_grad_(False), torch.randn(2, 5, 64)
    states[1] *= 1000
    quick = sentences.Int8Linear(linear)
    assert quick(states)[0].numpy() == pytest.approx(linear(states)[0].numpy(), abs=0.04)
    assert torch.equal(quick(states)[:1], quick(states[:1]))


def test_a_model_that_int8_would_distort_keeps_its_precision(sentence_model, monkeypatch):
    model = locate_sentence_model(sentence_model({"pooling_mode": "mean"}))
    monkeypatch.setattr(
        sentences.Int8Linear, "forward", lambda self, states: states[..., :1] * torch.arange(len(self.offsets))
    )
    assert sentences.vectors_of(model, ["no"])[0] == pytest.approx(last_layer(model.name, "no").mean(0), abs=0.06)
