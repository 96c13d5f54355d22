"""Cuts a stream into the whole steps that a back end takes, and carries its state."""

from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from soundmon.model.card import ModelCard

Array = NDArray[np.float32]


class Steps(NamedTuple):
    scores: Array
    """(steps, windows, labels)"""

    embeddings: Array
    """(steps, size)"""


class Backend(Protocol):
    name: str
    steps_per_call: int

    def initial_state(self) -> list[Any]: ...

    def run(self, samples: Array, state: list[Any]) -> tuple[Steps, list[Any]]: ...


class ScoreStream:
    def __init__(self, card: ModelCard, backend: Backend) -> None:
        self._backend = backend
        self._hop = card.hop_samples
        self._state = backend.initial_state()
        self._waiting = np.zeros(0, np.float32)
        self._nothing = Steps(
            np.zeros((0, len(card.windows_s), len(card.labels)), np.float32),
            np.zeros((0, card.embedding_size), np.float32),
        )

    def push(self, samples: Array) -> Steps:
        """Takes any number of samples at the model's rate, and scores the steps that they complete."""
        if len(self._waiting):
            samples = np.concatenate([self._waiting, samples])
        samples = np.ascontiguousarray(samples, np.float32)
        whole = len(samples) - len(samples) % self._hop
        self._waiting = samples[whole:].copy()
        stride = self._backend.steps_per_call * self._hop
        parts = []
        for start in range(0, whole, stride):
            steps, self._state = self._backend.run(samples[start : min(start + stride, whole)], self._state)
            parts.append(steps)
        if len(parts) > 1:
            return Steps(*map(np.concatenate, zip(*parts, strict=True)))
        return parts[0] if parts else self._nothing

    def finish(self, *, silence_frames: int = 0) -> Steps:
        """Scores the last, incomplete step, and any silence that is to follow it."""
        rest, self._waiting = self._waiting, self._waiting[:0]
        if len(rest):
            # Zeros would end every long file in a sudden silence, which sounds like an event.
            rest = np.pad(rest, (0, -len(rest) % self._hop), "symmetric")
        return self.push(np.pad(rest, (0, silence_frames)))
