"""A real XLM-R, tiny and randomly initialised, that tests build offline in a moment."""

import string
from pathlib import Path

SPECIAL = ["<s>", "<pad>", "</s>", "<unk>"]
SCRIPTS = [(0xC0, 0x17F), (0x410, 0x44F), (0x5D0, 0x5EA), (0x621, 0x64A)]
WORDS = "the a is it and of to not because water sun light heat plant plants grow air ice know don't yes no"


def build_tiny_model(folder, seed=0) -> str:
    """Saves the model and its tokenizer in `folder`, and returns a name for `Resources`."""
    folder = Path(folder)
    if (folder / "model.safetensors").exists():
        return str(folder)
    import torch
    import transformers

    letters = [*string.ascii_letters, *string.digits, *string.punctuation, *"水蒸发發了不会會融化太阳热光"]
    letters += [chr(point) for first, last in SCRIPTS for point in range(first, last + 1)]
    vocabulary = [(token, 0.0) for token in SPECIAL] + [(f"▁{word}", -2.0) for word in WORDS.split()]
    vocabulary += [(letter, -5.0) for letter in ["▁", *letters]] + [("<mask>", 0.0)]
    tokenizer = transformers.XLMRobertaTokenizer(vocab=vocabulary)
    config = transformers.XLMRobertaConfig(
        vocab_size=len(tokenizer),
        hidden_size=32,
        num_hidden_layers=3,
        num_attention_heads=2,
        intermediate_size=64,
        max_position_embeddings=130,
        type_vocab_size=1,
    )
    transformers.logging.disable_progress_bar()
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        model = transformers.XLMRobertaModel(config)
        # As in a trained model, a token's identity outweighs its position.
        model.embeddings.word_embeddings.weight.data *= 10
    tokenizer.save_pretrained(folder)
    model.save_pretrained(folder)
    return str(folder)
