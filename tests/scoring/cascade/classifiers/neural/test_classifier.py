from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers

from scoring.cascade.classifiers.neural import training
from scoring.cascade.classifiers.neural.classifier import Classifier
from scoring.cascade.classifiers.neural.deltas import compress, restore
from scoring.cascade.storage import hardware
from scoring.cascade.storage.encoder import like_lengths, load_encoder
from scoring.cascade.storage.pretrained import locate
from scoring.errors import ModelUnavailable

TEXTS = ["no", "the plant needs light to grow", "水", "it is because of the heat of the sun and the air"]
SIZES = {"vocab_size": 600, "hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}


@pytest.fixture
def encoder(tiny_model, monkeypatch):
    """In full precision, which is also the path of a CPU without bfloat16."""
    monkeypatch.setattr(hardware, "has_bf16", lambda: False)
    return load_encoder(locate(tiny_model))


@pytest.mark.parametrize("architecture", ["xlm-roberta", "bert"])
def test_packed_texts_give_what_the_librarys_padded_batch_gives(encoder, architecture):
    config = transformers.AutoConfig.for_model(architecture, intermediate_size=64, initializer_range=0.3, **SIZES)
    encoder = replace(encoder, model=transformers.AutoModel.from_config(config).eval().to(hardware.device()))
    classifier = Classifier(encoder, 3, frozen_layers=1).eval()
    padded = encoder.tokenizer(TEXTS, padding=True, return_tensors="pt").to(hardware.device())
    mask = padded["attention_mask"].unsqueeze(-1)
    with torch.no_grad():
        pooled = (encoder.model(**padded).last_hidden_state * mask).sum(1) / mask.sum(1)
        expected = classifier.head(pooled).softmax(-1).cpu().numpy()
    assert classifier.probabilities(encoder.tokens(TEXTS)) == pytest.approx(expected, abs=1e-5)


def test_another_architecture_is_refused_with_those_that_work(encoder):
    model = transformers.MPNetModel(transformers.MPNetConfig(intermediate_size=64, **SIZES))
    with pytest.raises(ModelUnavailable, match=r"'mpnet' cannot be fine-tuned.*xlm-roberta"):
        Classifier(replace(encoder, model=model), 2, 1)


def test_stored_differences_keep_each_rows_move(encoder):
    tuned, restored, base = (Classifier(encoder, 3, 1).requires_grad_(False) for _ in range(3))
    torch.manual_seed(0)
    for weight in tuned.parameters():
        weight += 0.001 * torch.randn_like(weight)
    arrays = compress(tuned)
    restore(restored, arrays)
    for name, weight in tuned.state_dict().items():
        if arrays[name].dtype == np.uint8:
            move, kept = weight - base.state_dict()[name], restored.state_dict()[name] - base.state_dict()[name]
            assert arrays[name].nbytes * 4 == weight.numel()
            assert torch.allclose((move * kept).sum(1), (move * move).sum(1), rtol=1e-2)
            assert torch.cosine_similarity(move.flatten(), kept.flatten(), dim=0) > 0.92
        else:
            assert torch.equal(restored.state_dict()[name], weight)


def test_layers_that_did_not_move_come_back_exactly(encoder):
    tuned, restored = Classifier(encoder, 3, 1), Classifier(encoder, 3, 1)
    restore(restored, compress(tuned))
    assert all(map(torch.equal, tuned.parameters(), restored.parameters()))


def test_a_batch_in_several_passes_gives_the_gradient_of_one(encoder, monkeypatch):
    labelled = training.Labelled(encoder.tokens(TEXTS), np.array([0, 1, 2, 1]))
    classifier = Classifier(encoder, 3, 1).requires_grad_(True).eval()
    gradients = []
    for tokens in (1000, 5):
        monkeypatch.setattr(training, "PASS_TOKENS", tokens)
        classifier.zero_grad()
        training._add_gradient(classifier, labelled, np.arange(4), {})
        gradients.append(torch.cat([weight.grad.flatten() for weight in classifier.parameters()]))
    assert torch.allclose(*gradients, atol=1e-6)


def test_batches_of_like_length_hold_each_text_once_and_keep_the_budget():
    tokens = [[0] * length for length in np.random.default_rng(0).integers(2, 60, 200)]
    batches = list(like_lengths(tokens, budget=128))
    assert sorted(position for batch in batches for position in batch) == list(range(200))
    assert max(len(batch) * max(len(tokens[position]) for position in batch) for batch in batches) <= 128
