"""The YAML card that describes a model folder."""

from typing import Any, Literal

from pydantic import Field

from soundmon.config.settings import Settings

FORMAT_VERSION = 1
CARD_FILE = "card.yaml"
GRAPH_FILE = "model.onnx"
REFERENCE_FILE = "reference.safetensors"
WEIGHTS_FILE = "weights.safetensors"


class LabelCard(Settings):
    """How the scores of one label become events."""

    threshold: float = Field(default=0.5, gt=0, lt=1)
    min_duration_s: float = Field(default=0.0, ge=0)
    """How long the score must have stood at the threshold before an event opens."""

    sure_above: float = Field(default=1.0, gt=0, le=1)
    """A score above this opens an event at once. If there is no least duration, it is not even smoothed."""

    long_weight: float = Field(default=0.5, ge=0, le=1)
    """The longest window's share of the fused score; the shortest window has the rest."""

    enabled: bool = True
    nuisance: bool = True


class ModelCard(Settings):
    format_version: int = FORMAT_VERSION
    name: str
    licence: str
    data: list[str] = Field(default_factory=list)
    network: dict[str, Any]
    """The torch network's `name` and arguments."""

    sample_rate: int = Field(gt=0)
    hop_samples: int = Field(gt=0)
    windows_s: list[float] = Field(min_length=1)
    """Shortest first. Every window ends with its step."""

    look_ahead_s: float = Field(default=0.0, ge=0, le=0)
    """The detector times events as if there were none, so any other value is refused."""

    activation: Literal["sigmoid", "softmax"] = "sigmoid"
    embedding_size: int = Field(gt=0)
    labels: dict[str, LabelCard] = Field(min_length=1)

    @property
    def hop_s(self) -> float:
        return self.hop_samples / self.sample_rate
