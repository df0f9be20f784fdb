"""The networks: a small U-Net with three levels for staves and four for marks, and a plain one for numbers."""

import itertools
from typing import NamedTuple

import torch
from torch import Tensor, nn

from scoregaze.vision.vocabulary import (
    CELL_PX,
    DIGITS,
    NUMBER_CROP_PX,
    ON_STAFF_CHANNEL,
    STRIP_ROWS,
    TRAIT_LOGITS,
    Field,
    Kind,
)
from training.networks.notes import NotesNetwork


class Level(NamedTuple):
    width: int  # multiples of 16 fill ONNX Runtime's vector blocks
    down_layers: int
    up_layers: int = 0
    rows: int = 2  # of the finer level in one of its own


MARKS = (Level(32, 1, 1), Level(48, 1, 1), Level(64, 2, 1), Level(128, 2, rows=3))
TRAITS_WIDTH = 256
STAVES = (Level(32, 1, 1), Level(48, 1, 1), Level(64, 2))


def _layer(inputs: int, outputs: int, side: int = 3, stride: tuple[int, int] = (1, 1)) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, side, stride, side // 2, bias=False), nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)
    )


class _Residual(nn.Sequential):
    def forward(self, features: Tensor) -> Tensor:
        return features + super().forward(features)


def _stage(width: int, layers: int) -> nn.Sequential:
    pairs = [_Residual(_layer(width, width), _layer(width, width)) for _ in range(layers // 2)]
    return nn.Sequential(*pairs, *[_layer(width, width) for _ in range(layers % 2)])


# These two are `pixel_unshuffle` and `interpolate`, as the block copies that ONNX Runtime does ten times as fast.


def _cells(pixels: Tensor) -> Tensor:
    count, _, height, width = pixels.shape
    blocks = pixels.reshape(-1, CELL_PX, width // CELL_PX, CELL_PX).transpose(1, 2)
    return blocks.reshape(count, height // CELL_PX, -1, CELL_PX**2).permute(0, 3, 1, 2)


def _enlarged(features: Tensor, times_down: int) -> Tensor:
    count, channels, rows, _ = features.shape
    cells = features.permute(0, 2, 3, 1)
    wide = torch.cat([cells, cells], 3).reshape(count, rows, -1)
    return torch.cat([wide] * times_down, 2).reshape(count, times_down * rows, -1, channels).permute(0, 3, 1, 2)


class UNet(nn.Module):
    """Answers once a cell. With `rows`, it also knows which row it is in, and so which staff is its own."""

    def __init__(self, levels: tuple[Level, ...], outputs: int, rows: int | None = None) -> None:
        super().__init__()
        self.levels, pairs = levels, list(itertools.pairwise(levels))
        self.enter = nn.ModuleList(
            [_layer(CELL_PX**2, levels[0].width), *(_layer(a.width, b.width, stride=(b.rows, 2)) for a, b in pairs)]
        )
        self.place = nn.Parameter(0.3 * torch.randn(1, levels[1].width, rows // 2, 1)) if rows else None
        self.down = nn.ModuleList(_stage(level.width, level.down_layers) for level in levels)
        self.leave = nn.ModuleList(_layer(b.width, a.width, side=1) for a, b in pairs)
        self.up = nn.ModuleList(_stage(level.width, level.up_layers) for level in levels[:-1])
        self.answer = nn.Conv2d(levels[0].width, outputs, 1)

    def features(self, pixels: Tensor) -> list[Tensor]:
        """At each level, the finest first."""
        found, features = [], _cells(pixels)
        for index, (enter, down) in enumerate(zip(self.enter, self.down, strict=True)):
            features = enter(features)
            features = down(features if index != 1 or self.place is None else features + self.place.to(features.dtype))
            found.append(features)
        for index in reversed(range(len(self.up))):
            coarser = _enlarged(self.leave[index](found[index + 1]), self.levels[index + 1].rows)
            found[index] = self.up[index](found[index] + coarser)
        return found

    def forward(self, pixels: Tensor) -> Tensor:
        return self.answer(self.features(pixels)[0])


class MarksNetwork(nn.Module):
    """Says in every cell what kind of symbol is there, and in chosen cells what traits it has."""

    def __init__(self) -> None:
        super().__init__()
        self.unet = UNet(MARKS, ON_STAFF_CHANNEL + 1, STRIP_ROWS)
        nn.init.constant_(self.unet.answer.bias[: len(Kind)], -7)
        seen = sum(level.width for level in MARKS[:3])
        self.describe = nn.Sequential(nn.Linear(seen, TRAITS_WIDTH), nn.ReLU(), nn.Linear(TRAITS_WIDTH, TRAIT_LOGITS))

    def traits(self, features: list[Tensor], strips: Tensor, rows: Tensor, columns: Tensor) -> Tensor:
        seen = [
            features[level].permute(0, 2, 3, 1)[strips, rows // 2**level, columns // 2**level] for level in range(3)
        ]
        return self.describe(torch.cat(seen, -1))

    def forward(self, pixels: Tensor, strips: Tensor, rows: Tensor, columns: Tensor) -> tuple[Tensor, Tensor]:
        features = self.unet.features(pixels)
        return self.unet.answer(features[0]), self.traits(features, strips, rows, columns)


class NumbersNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        halving = (2, 2)
        self.layers = nn.Sequential(
            *(_layer(1, 16, 5, halving), _layer(16, 32, stride=halving), _stage(32, 2)),
            *(
                _layer(32, 64, stride=halving),
                _layer(64, 64, stride=(2, 1)),
                _layer(64, 96, stride=(2, 1)),
                _stage(96, 2),
            ),
        )
        self.answer = nn.Conv2d(96, 10 * len(DIGITS), (1, NUMBER_CROP_PX[0] // 8))

    def forward(self, pixels: Tensor) -> Tensor:
        return self.answer(self.layers(pixels))


def make_network(name: str) -> nn.Module:
    return {
        "staves": lambda: UNet(STAVES, len(Field)),
        "marks": MarksNetwork,
        "numbers": NumbersNetwork,
        "notes": NotesNetwork,
    }[name]()
