"""One step of training: loss, gradients and new weights."""

from collections import Counter
from typing import Any

import torch
from torch import Tensor, distributed, nn
from torch.nn.parallel import DistributedDataParallel

STEPS_BEFORE_CAPTURE = 3  # optimisers and cuDNN set themselves up in their first steps


class Stepper:
    """On one GPU the step is captured as a CUDA graph, since launching its kernels takes longer than running them."""

    def __init__(
        self, task: nn.Module, optimisers: list[torch.optim.Optimizer], device: str, *, low_precision: bool
    ) -> None:
        self._model = DistributedDataParallel(task) if distributed.is_initialized() else task
        self._optimisers, self._low_precision = optimisers, low_precision
        self._rate = torch.zeros((), device=device)
        self._set("lr", self._rate)
        self._stream = torch.cuda.Stream() if self._rate.is_cuda and not distributed.is_initialized() else None
        self._steps: Counter[int] = Counter()
        self._graphs: dict[int, tuple[torch.cuda.CUDAGraph, Any, Tensor]] = {}

    def __call__(self, batch: Any, rate: float) -> Tensor:
        """`batch` is a tuple of tensors. Returns the loss."""
        self._rate.fill_(rate)
        if self._stream is None:
            return self._step(batch)
        size = len(batch[0])
        self._steps[size] += 1
        if self._steps[size] <= STEPS_BEFORE_CAPTURE:
            self._stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(self._stream):
                loss = self._step(batch)
            self._stream.synchronize()
            return loss
        if size not in self._graphs:
            graph = torch.cuda.CUDAGraph()
            self._set("capturable", True)
            with torch.cuda.graph(graph, stream=self._stream):
                self._graphs[size] = graph, batch, self._step(batch)
            self._set("capturable", False)
        graph, inputs, loss = self._graphs[size]
        for captured, part in zip(inputs, batch, strict=True):
            captured.copy_(part)
        graph.replay()
        return loss.clone()

    def _step(self, batch: Any) -> Tensor:
        with torch.autocast(self._rate.device.type, torch.bfloat16, enabled=self._low_precision, cache_enabled=False):
            loss: Tensor = self._model(batch)
        loss.backward()
        for optimiser in self._optimisers:
            optimiser.step()
            optimiser.zero_grad()
        return loss.detach()

    def _set(self, name: str, value: object) -> None:
        for optimiser in self._optimisers:
            for group in optimiser.param_groups:
                group[name] = value
