"""The two networks, which are one small U-Net, and their losses."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from scoregaze.vision.vocabulary import (
    CELL_PX,
    MARK_CHANNELS,
    ON_STAFF_CHANNEL,
    STRIP_ROWS,
    TRAIT_CHANNELS,
    Field,
    Kind,
)
from training.engraving.pages import UNKNOWN

WIDTHS = (32, 48, 64)  # multiples of 16 fill ONNX Runtime's vector blocks
FIELD_LOSS_WEIGHTS = {
    Field.STAFF: 3,
    Field.OFFSET: 3,
    Field.LOG_SPACE: 6,
    Field.COS: 1,
    Field.SIN: 3,
    Field.LEAN: 8,
    Field.PAPER: 0.2,
    Field.EDGE: 2,
}
LOGIT_FIELDS = (Field.STAFF, Field.PAPER, Field.EDGE)
TRAIT_LOSS_WEIGHTS = {
    "value": 0.15,
    "dotted": 0.2,
    "accidental": 0.5,
    "tied": 0.7,
    "stroked": 0.5,
    "small": 0.4,
    "ottava": 0.3,
}


def _layer(inputs: int, outputs: int, side: int = 3, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, side, stride, side // 2, bias=False), nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)
    )


# These two are `pixel_unshuffle` and `interpolate`, as the block copies that ONNX Runtime does ten times as fast.


def _cells(pixels: Tensor) -> Tensor:
    count, _, height, width = pixels.shape
    blocks = pixels.reshape(-1, CELL_PX, width // CELL_PX, CELL_PX).transpose(1, 2)
    return blocks.reshape(count, height // CELL_PX, -1, CELL_PX**2).permute(0, 3, 1, 2)


def _doubled(features: Tensor) -> Tensor:
    count, channels, rows, _ = features.shape
    cells = features.permute(0, 2, 3, 1)
    wide = torch.cat([cells, cells], 3).reshape(count, rows, -1)
    return torch.cat([wide, wide], 2).reshape(count, 2 * rows, -1, channels).permute(0, 3, 1, 2)


class UNet(nn.Module):
    """Answers once a cell. With `rows`, it also knows which row it is in, and so which staff is its own."""

    def __init__(self, outputs: int, rows: int | None = None) -> None:
        super().__init__()
        fine, middle, coarse = WIDTHS
        self.fine = nn.Sequential(_layer(CELL_PX**2, fine), _layer(fine, fine))
        self.to_middle = _layer(fine, middle, stride=2)
        self.place = nn.Parameter(0.3 * torch.randn(1, middle, rows // 2, 1)) if rows else None
        self.middle = _layer(middle, middle)
        self.to_coarse = _layer(middle, coarse, stride=2)
        self.coarse = nn.Sequential(_layer(coarse, coarse), _layer(coarse, coarse))
        self.from_coarse = _layer(coarse, middle, side=1)
        self.middle_again = _layer(middle, middle)
        self.from_middle = _layer(middle, fine, side=1)
        self.fine_again = _layer(fine, fine)
        self.answer = nn.Conv2d(fine, outputs, 1)

    def forward(self, pixels: Tensor) -> Tensor:
        fine = self.fine(_cells(pixels))
        middle = self.to_middle(fine)
        middle = self.middle(middle if self.place is None else middle + self.place.to(middle.dtype))
        coarse = self.to_coarse(middle)
        middle = self.middle_again(middle + _doubled(self.from_coarse(coarse + self.coarse(coarse))))
        return self.answer(self.fine_again(fine + _doubled(self.from_middle(middle))))


def staff_network() -> UNet:
    return UNet(len(Field))


def marks_network() -> UNet:
    network = UNet(MARK_CHANNELS, STRIP_ROWS)
    nn.init.constant_(network.answer.bias[: len(Kind)], -7)
    return network


def staff_losses(answers: Tensor, targets: Tensor, weights: Tensor) -> dict[str, Tensor]:
    losses = {}
    for field, importance in FIELD_LOSS_WEIGHTS.items():
        said, true, weight = answers[:, field], targets[:, field], weights[:, field]
        if field in LOGIT_FIELDS:
            errors = functional.binary_cross_entropy_with_logits(said, true, reduction="none")
        else:
            errors = functional.smooth_l1_loss(said, true, reduction="none", beta=0.05)
        losses[field.name.lower()] = (
            importance * 0.3 ** (field not in LOGIT_FIELDS) * (errors * weight).sum() / (weight.sum() + 1)
        )
    return losses


def marks_losses(answers: Tensor, targets: Tensor, weights: Tensor, traits: Tensor) -> dict[str, Tensor]:
    scale = 1 / (20 * len(answers))  # about one over the number of heads
    errors = functional.binary_cross_entropy_with_logits(
        answers[:, : ON_STAFF_CHANNEL + 1], targets, weights, reduction="none"
    ).sum((0, 2, 3))
    losses = {"heads": scale * errors[Kind.HEAD], "others": scale * errors[1:].sum()}
    labelled = (traits != UNKNOWN).any(1)
    said, true = answers.permute(0, 2, 3, 1)[labelled], traits.permute(0, 2, 3, 1)[labelled].long()
    for index, (name, channels) in enumerate(TRAIT_CHANNELS.items()):
        error = functional.cross_entropy(
            functional.pad(said[:, channels], (1, 0)), true[:, index], ignore_index=UNKNOWN, reduction="sum"
        )
        losses[name] = scale * TRAIT_LOSS_WEIGHTS.get(name, 1) * error
    return losses
