"""Optimisers and the learning-rate schedule."""

import torch
from torch import nn

from soundmon_train.recipe import FitSettings

WARM_UP = 0.03  # of the run
MUON_LARGEST = 1_000_000  # weights; for a larger matrix, orthogonalising costs more than the rest of the step


class Muon(torch.optim.Optimizer):
    """Momentum with each update orthogonalised (K. Jordan et al., 2024). torch's own takes no convolutions."""

    def __init__(self, weights: list[nn.Parameter], lr: float, weight_decay: float) -> None:
        super().__init__(weights, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weight in group["params"]:
                if not self.state[weight]:
                    self.state[weight]["momentum"] = torch.zeros_like(weight)
                momentum = self.state[weight]["momentum"]
                update = weight.grad.lerp(momentum.lerp_(weight.grad, 0.07), 0.93).flatten(1)
                # This scale gives updates as large as AdamW's, so that one learning rate serves both.
                scale = 0.2 * max(update.shape) ** 0.5
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                weight.addcmul_(_orthogonalise(update).reshape(weight.shape), group["lr"], value=-scale)


def _orthogonalise(matrix: torch.Tensor) -> torch.Tensor:
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalise(matrix.T).T
    x = (matrix / (matrix.norm() + 1e-7)).to(torch.bfloat16 if has_fast_bfloat16(matrix.device.type) else torch.float32)
    for _ in range(4):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x.float()


def has_fast_bfloat16(device_type: str) -> bool:
    """Without hardware for it, bfloat16 is many times slower than float32."""
    if device_type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()


def build_optimisers(model: nn.Module, settings: FitSettings) -> list[torch.optim.Optimizer]:
    rate, decay = settings.learning_rate, settings.weight_decay
    trained = [weight for weight in model.parameters() if weight.requires_grad]
    matrices = [weight for weight in trained if weight.ndim > 1]
    rest = {"params": [weight for weight in trained if weight.ndim <= 1], "weight_decay": 0.0}
    groups = [{"params": matrices, "weight_decay": decay}, rest]
    match settings.optimiser:
        case "sgd":
            return [torch.optim.SGD(groups, rate, momentum=0.9, nesterov=True, fused=True)]
        case "adam":
            return [torch.optim.Adam(groups, rate, fused=True)]
        case "adamw":
            return [torch.optim.AdamW(groups, rate, betas=(0.9, 0.99), fused=True)]
        case "muon":
            groups[0]["params"] = [weight for weight in matrices if weight.numel() > MUON_LARGEST]
            small = [weight for weight in matrices if weight.numel() <= MUON_LARGEST]
            return [Muon(small, rate, decay), torch.optim.AdamW(groups, rate, betas=(0.9, 0.99), fused=True)]


def rate_factor(settings: FitSettings, progress: float) -> float:
    if settings.schedule == "constant":
        return 1.0
    return min((progress + 1e-3) / WARM_UP, 1.0, 0.01 + (1 - progress) / 0.7)
