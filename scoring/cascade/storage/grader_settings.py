"""The encoders and the embeddings service that grading against a reference may use."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class EmbeddingsService:
    """An OpenAI-compatible service to which the administrator allows response text to be sent."""

    url: str
    model: str = "text-embedding-ada-002"
    key: str = field(default="", repr=False)


@dataclass(frozen=True)
class GraderSettings:
    """English has stronger encoders than the multilingual ones, which serve wherever a name here is empty."""

    english_bert_model: str = ""
    english_sentence_model: str = ""
    english_entailment_model: str = ""
    embeddings: EmbeddingsService | None = None


ENGLISH = GraderSettings(
    english_bert_model="google-bert/bert-base-uncased",
    english_sentence_model="sentence-transformers/all-mpnet-base-v2",
    english_entailment_model="cross-encoder/nli-MiniLM2-L6-H768",
)
"""The site's defaults."""
