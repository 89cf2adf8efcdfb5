"""How a sentence model wants texts to be read, from the files that sentence-transformers saves beside its weights."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

RECIPE_FILES = ("modules.json", "sentence_bert_config.json", "config_sentence_transformers.json", "*_Pooling/*.json")
MAX_TOKENS = 256
POOLINGS = {"pooling_mode_mean_tokens": "mean", "pooling_mode_cls_token": "cls", "pooling_mode_max_tokens": "max"}


@dataclass(frozen=True)
class Recipe:
    """The defaults serve an encoder that comes without these files."""

    pooling: str = "mean"
    prompt: str = ""
    max_tokens: int = MAX_TOKENS
    lower_case: bool = False

    def prepare(self, text: str) -> str:
        return (self.prompt + text).lower() if self.lower_case else self.prompt + text


def read_recipe(folder: Path) -> Recipe:
    """Raises `ValueError` for a model that asks for what Omethi does not do."""
    paths = {module["type"].rpartition(".")[2]: module["path"] for module in _read(folder / "modules.json")}
    if not paths:
        return Recipe()
    # Vectors are only compared by direction, so their scaling does not matter.
    if others := sorted(paths.keys() - {"Transformer", "Pooling", "Normalize"}):
        raise ValueError(f"it has a {others[0]} module")
    pooling = _read(folder / paths.get("Pooling", "1_Pooling") / "config.json")
    ticked = [POOLINGS.get(key, key) for key, on in pooling.items() if key.startswith("pooling_mode_") and on]
    modes = pooling.get("pooling_mode") or ticked
    mode = modes if isinstance(modes, str) else " and ".join(modes)
    if mode not in POOLINGS.values():
        raise ValueError(f"its pooling is {mode or 'not stated'}, and not mean, cls or max")
    model = _read(folder / "config_sentence_transformers.json")
    prompt = model.get("prompts", {}).get(model.get("default_prompt_name")) or ""
    if prompt and not pooling.get("include_prompt", True):
        raise ValueError("it leaves its prompt out of the pooling")
    reading = _read(folder / "sentence_bert_config.json")
    length = reading.get("max_seq_length") or _read(folder / "tokenizer_config.json").get("model_max_length")
    return Recipe(mode, prompt, int(length or MAX_TOKENS), bool(reading.get("do_lower_case")))


def _read(path: Path) -> Any:
    return json.loads(path.read_bytes()) if path.is_file() else {}
