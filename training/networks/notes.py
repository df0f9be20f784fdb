"""The notes network, and its examples: frames of rendered clips."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from scoregaze.listening.hearing import LAGS, ONSET, stacked
from scoregaze.listening.spectrum import KEY_BINS, KEYS, WINDOWS_SEC
from training.sound.clips import UNKNOWN

OVERTONES = (1 / 2, 1, 2, 3, 4, 5, 6, 7)
RELATIVES = (1 / 6, 1 / 5, 1 / 4, 1 / 3, 1 / 2, 2 / 3, 3 / 2, 2)  # the notes that share a bin's overtones
KEY_BIN_COUNT = KEYS * KEY_BINS
AT_ONSET_SHARE = 0.3
ONSET_WEIGHT, SOUNDING_WEIGHT = 1.0, 0.25


def _layer(inputs: int, outputs: int, side: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, (1, side), padding=(0, side // 2), bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


def _gathered(features: Tensor, ratios: tuple[float, ...]) -> Tensor:
    """For each key's bin, the features at these multiples of its frequency."""
    shifts = [round(12 * KEY_BINS * np.log2(ratio)) for ratio in ratios]
    padded = functional.pad(features, (-shifts[0], shifts[-1]))
    return torch.cat([padded.narrow(3, shift - shifts[0], KEY_BIN_COUNT) for shift in shifts], 1)


class NotesNetwork(nn.Module):
    """The same weights serve every pitch.

    Each bin sees how its own overtones have just changed, and then what the notes that could explain them have seen.
    """

    def __init__(self) -> None:
        super().__init__()
        self.changes = nn.Sequential(_layer(len(LAGS) * len(WINDOWS_SEC), 24, 3), _layer(24, 8, 1))
        self.overtones = _layer(8 * len(OVERTONES), 32, 1)
        self.register = nn.Parameter(torch.zeros(1, 32, 1, KEY_BIN_COUNT))
        self.context = nn.Linear(32, 32)
        self.neighbours = _layer(32, 16, 5)
        self.claims = _layer(16, 4, 1)
        self.relatives = nn.Sequential(_layer(16 + 4 * len(RELATIVES), 24, 1), _layer(24, 16, 3))
        self.answer = nn.Conv2d(16, 2, 1)
        nn.init.constant_(self.answer.bias, -5)

    def forward(self, frames: Tensor) -> Tensor:
        """Logits (frames, onset and sounding, bins)."""
        frames = (4 * frames[:, :, None] - 2).contiguous(memory_format=torch.channels_last)
        own = self.overtones(_gathered(self.changes(frames), OVERTONES))
        own = self.neighbours(own + self.register + self.context(own.mean((2, 3)))[:, :, None, None])
        return self.answer(self.relatives(torch.cat([own, _gathered(self.claims(own), RELATIVES)], 1)))[:, :, 0]


@dataclass
class LabelledClip:
    frames: np.ndarray
    labels: np.ndarray

    @classmethod
    def load(cls, path: Path) -> LabelledClip:
        with np.load(path) as arrays:
            # A listener begins with empty frames too.
            return cls(*(np.pad(arrays[name], ((LAGS[-1], 0), (0, 0), (0, 0))) for name in ("frames", "labels")))

    @cached_property
    def marks(self) -> np.ndarray:
        """The frames with an onset."""
        return LAGS[-1] + np.flatnonzero(self.labels[LAGS[-1] :, ONSET].max(axis=1) > 50)


class NoteExamples:
    """Draws (frames, labels)."""

    source = LabelledClip

    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng

    def draw(self, clip: LabelledClip, _other: LabelledClip) -> tuple[np.ndarray, ...]:
        chance, place = self.rng.random(2)
        frame = (
            clip.marks[int(place * len(clip.marks))]
            if chance < AT_ONSET_SHARE
            else LAGS[-1] + int(place * (len(clip.frames) - LAGS[-1]))
        )
        return stacked(clip.frames, np.array([frame]))[0], clip.labels[frame]


def note_losses(network: nn.Module, frames: Tensor, labels: Tensor) -> dict[str, Tensor]:
    is_known = labels != UNKNOWN
    errors = functional.binary_cross_entropy_with_logits(
        network(frames / 255), labels * is_known / 100, is_known.float(), reduction="none"
    )
    onset, sounding = errors.sum(2).mean(0)
    return {"onset": ONSET_WEIGHT * onset, "sounding": SOUNDING_WEIGHT * sounding}
