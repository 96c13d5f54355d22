"""K. Piczak, "Environmental sound classification with convolutional neural networks" (MLSP 2015)."""

import torch
from torch import Tensor, nn
from torchaudio.functional import melscale_fbanks

from soundmon.model.networks.carry import Carry
from soundmon.model.networks.classifier import Classifier
from soundmon.model.networks.spectrum import BandEnergies

FRAME = 1024
BANDS = 60
FILTERS = 80
RANGE_DB = 80
SILENT_DB = -70


class TallConv(nn.Conv2d):
    """Filters that span nearly all the bands. As written they are slow, so each band is taken as a channel."""

    def forward(self, x: Tensor) -> Tensor:
        assert self.bias is not None
        spare = BANDS - self.kernel_size[0]
        shifted = [nn.functional.pad(self.weight, (0, 0, shift, spare - shift)) for shift in range(spare + 1)]
        weight = torch.stack(shifted).reshape(-1, self.in_channels * BANDS, 1, self.kernel_size[1])
        rows = x.flatten(1, 2)[:, :, None].contiguous(memory_format=torch.channels_last)
        y = nn.functional.conv2d(rows, weight, self.bias.repeat(spare + 1))
        y = y.reshape(x.shape[0], spare + 1, self.out_channels, -1).transpose(1, 2)
        return y.contiguous(memory_format=torch.channels_last)


class Piczak(Classifier):
    sample_rate = 22_050
    frame_samples = 512
    hop_samples = 10 * frame_samples
    mean: Tensor
    deviation: Tensor
    delta: Tensor

    def __init__(self, labels: int, *, frames: int = 41, units: int = 5000, dropout: float = 0.5) -> None:
        """`frames` is 41 for the short segments of 950 ms, and 101 for the long ones of 2.3 s."""
        super().__init__()
        self.segment_frames, self.embedding_size = frames, units
        filter_bank = melscale_fbanks(
            FRAME // 2 + 1, 0, self.sample_rate / 2, BANDS, self.sample_rate, "slaney", "slaney"
        )
        self.bands = BandEnergies(frame=FRAME, hop=self.frame_samples, filter_bank=filter_bank)
        self.register_buffer("mean", torch.tensor(0.0))
        self.register_buffer("deviation", torch.tensor(1.0))
        self.register_buffer("delta", _delta_matrix(frames), persistent=False)
        first, second = TallConv(2, FILTERS, (57, 6)), nn.Conv2d(FILTERS, FILTERS, (1, 3))
        dense = [nn.Linear(FILTERS * (((frames - 5) // 3 - 2) // 3), units), nn.Linear(units, units)]
        self.body = nn.Sequential(
            *(first, nn.ReLU(), nn.MaxPool2d((4, 3), (1, 3)), nn.Dropout(dropout)),
            *(second, nn.ReLU(), nn.MaxPool2d((1, 3)), nn.Flatten()),
            *(dense[0], nn.ReLU(), nn.Dropout(dropout)),
            *(dense[1], nn.ReLU(), nn.Dropout(dropout)),
        )
        self.head = nn.Linear(units, labels)
        nn.init.uniform_(first.weight, -0.001, 0.001)
        nn.init.uniform_(second.weight, -0.1, 0.1)
        for layer in (*dense, self.head):
            nn.init.normal_(layer.weight, std=0.01)
        for name, value in self.named_parameters():
            if name.endswith("bias"):
                nn.init.constant_(value, 0.1 if value is first.bias else 0)

    def features(self, waveforms: Tensor) -> Tensor:
        return 10 * self.bands(waveforms, Carry()).clamp(min=1e-10).log10()

    def is_silent(self, segments: Tensor) -> Tensor:
        return _floored(segments).mean((1, 2)) <= SILENT_DB

    def standardise_on(self, segments: Tensor) -> None:
        self.deviation, self.mean = torch.std_mean(_floored(segments))

    def channels(self, segments: Tensor) -> Tensor:
        """(segments, 2, bands, frames): standardised levels, and their deltas."""
        levels = ((_floored(segments) - self.mean) / self.deviation).transpose(1, 2)
        return torch.stack([levels, levels @ self.delta], 1)

    def forward(self, segments: Tensor) -> tuple[Tensor, Tensor]:
        embeddings = self.body(self.channels(segments))
        return self.head(embeddings), embeddings


def _delta_matrix(frames: int) -> Tensor:
    """Deltas of width 9 as librosa 0.3.1 took them: 60 times today's, and four frames late. The recipes need that."""
    padded = torch.cat([torch.zeros(3, frames), torch.eye(frames)[[0] * 5], torch.eye(frames)])
    return (padded.unfold(0, 9, 1) @ torch.arange(-4.0, 5)).T


def _floored(segments: Tensor) -> Tensor:
    return torch.maximum(segments, segments.amax((1, 2), keepdim=True) - RANGE_DB)
