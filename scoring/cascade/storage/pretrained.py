"""Finds a pretrained model's files and names their content, without loading the model."""

import hashlib
import time
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from scoring.cascade.records import Json
from scoring.cascade.storage.recipe import RECIPE_FILES, Recipe, read_recipe
from scoring.errors import ModelUnavailable

TOKENIZER_FILES = ("tokenizer.json", "sentencepiece.bpe.model", "vocab.txt", "vocab.json")
DOWNLOADED_FILES = (
    *TOKENIZER_FILES,
    *RECIPE_FILES,
    "config.json",
    "merges.txt",
    "model*.safetensors",
    "model.safetensors.index.json",
    "special_tokens_map.json",
    "tokenizer_config.json",
)
RETRY_SECONDS = 300
"""An offline site would otherwise wait for the hub's time-out once for each subsample."""

_found: dict[str, "Pretrained"] = {}
_failed: dict[str, tuple[float, str]] = {}


@dataclass(frozen=True)
class Pretrained:
    """A model on this machine. Its identity is the same wherever the files are copied."""

    name: str
    folder: Path
    identity: str
    recipe: Recipe | None = None
    """A sentence model's. Without one, a text's vector is the plain mean over its tokens."""

    @property
    def space(self) -> str:
        """A name for the vectors that it gives."""
        if self.recipe is None:
            return f"mean-{self.identity}"
        return f"sentences-{self.identity}-{hashlib.sha256(repr(self.recipe).encode()).hexdigest()[:8]}"

    def to_json(self) -> Json:
        return {"name": self.name, "identity": self.identity} | ({"recipe": asdict(self.recipe)} if self.recipe else {})


def locate(name: str) -> Pretrained:
    """The model in a local folder or the hub's cache. Only a model in neither is downloaded."""
    if name not in _found or not _found[name].folder.is_dir():
        local = Path(name).expanduser()
        folder = local if local.is_dir() or local.is_absolute() or name.startswith(".") else _from_hub(name)
        if not _is_complete(folder):
            raise unavailable(name, f"{folder} needs a config.json, a tokenizer and safetensors weights")
        _found[name] = Pretrained(name, folder, _identity(folder))
    return _found[name]


def locate_sentence_model(name: str) -> Pretrained:
    """The model with its own pooling, prompt and length."""
    model = locate(name)
    try:
        return replace(model, recipe=read_recipe(model.folder))
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise ModelUnavailable(f"The sentence model '{name}' cannot be used: {error}. Choose another.") from error


def locate_saved(saved: Json, configured: str) -> Pretrained:
    """The model that a saved component was built on: the configured one if it is the same, else by its old name."""
    failure = None
    for name in dict.fromkeys((configured, saved["name"])):
        try:
            model = locate(name)
        except ModelUnavailable as error:
            failure = error
        else:
            if model.identity == saved["identity"]:
                return replace(model, recipe=Recipe(**saved["recipe"])) if "recipe" in saved else model
    raise failure or ModelUnavailable(
        f"The model '{saved['name']}' has changed since this classifier was trained on it. Train the item again."
    )


def unavailable(name: str, cause: object) -> ModelUnavailable:
    first_line = str(cause).strip().partition("\n")[0].rstrip(".")
    return ModelUnavailable(
        f"The model '{name}' cannot be loaded: {first_line}. Check its name and the connection to the model hub, "
        "or set the model to a local folder that holds it."
    )


def _from_hub(name: str) -> Path:
    from huggingface_hub import snapshot_download, try_to_load_from_cache

    failed_at, cause = _failed.get(name, (-RETRY_SECONDS, ""))
    try:
        config = try_to_load_from_cache(name, "config.json")
        if isinstance(config, str) and _is_complete(Path(config).parent):
            return Path(config).parent
        if time.monotonic() - failed_at >= RETRY_SECONDS:
            return Path(snapshot_download(name, allow_patterns=list(DOWNLOADED_FILES)))
    except Exception as error:  # The hub's client raises its own errors, its HTTP library's and the system's.
        cause = str(error)
        _failed[name] = (time.monotonic(), cause)
    raise unavailable(name, cause)


def _is_complete(folder: Path) -> bool:
    has_tokenizer = any((folder / name).is_file() for name in TOKENIZER_FILES)
    return has_tokenizer and (folder / "config.json").is_file() and any(folder.glob("*.safetensors"))


def _identity(folder: Path) -> str:
    """Hashes the configuration and 64 samples of each weights file: reading a gigabyte would delay every process."""
    digest = hashlib.sha256((folder / "config.json").read_bytes())
    for path in sorted(folder.glob("*.safetensors")):
        size = path.stat().st_size
        with path.open("rb") as file:
            for sample in range(64):
                file.seek(size * sample // 64)
                digest.update(file.read(16_384))
        digest.update(str(size).encode())
    return digest.hexdigest()[:16]
