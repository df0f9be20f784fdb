"""What each network is scored on."""

import itertools

import torch
from torch import Tensor, nn
from torch.nn import functional

from scoregaze.vision.vocabulary import (
    CLEFS,
    ON_STAFF_CHANNEL,
    STRIP_ROWS,
    TOP_STEP,
    TRAIT_CHANNELS,
    TRAITS,
    Field,
    Kind,
)
from training.engraving.pages import UNKNOWN
from training.networks.strips import COLUMNS, INK_LEVELS, PAPER_LEVEL, Label

FIELD_WEIGHTS = {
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
TRAIT_WEIGHTS = {
    "value": 0.25,
    "dotted": 0.6,
    "tuplet": 0.15,
    "small": 0.4,
    "ottava": 0.3,
    "ties_on": 0.3,
    "up": 0.25,
    "down": 0.25,
    "beam_up": 0.15,
    "beam_down": 0.15,
    "with_left": 0.3,
    "with_right": 0.3,
}
USUAL_TRAIT_WEIGHT = 0.6
CLEF_TRAITS_WEIGHT = 15  # its 8 is tiny and rare, and moves a whole staff
ON_STAFF_WEIGHT = 0.15
HEADS_PER_STRIP = 20


def _quickest_numbers(device: torch.device) -> torch.autocast:
    """Sixteen bits are far slower than thirty-two on a processor that has no instructions for them."""
    return torch.autocast(
        device.type, torch.bfloat16, device.type == "cuda" or torch.cpu.get_capabilities().get("avx512_bf16", False)
    )


def staff_losses(network: nn.Module, pixels: Tensor, targets: Tensor, weights: Tensor) -> dict[str, Tensor]:
    with _quickest_numbers(pixels.device):
        answers = network(pixels.float())
    losses = {}
    for field, importance in FIELD_WEIGHTS.items():
        said, true, weight = answers[:, field].float(), targets[:, field].float(), weights[:, field].float()
        if field in LOGIT_FIELDS:
            errors = functional.binary_cross_entropy_with_logits(said, true, reduction="none")
        else:
            errors = 0.3 * functional.smooth_l1_loss(said, true, reduction="none", beta=0.05)
        losses[field.name.lower()] = importance * (errors * weight).sum() / (weight.sum() + 1)
    return losses


def as_ink(strips: Tensor) -> Tensor:
    return (strips.float() - PAPER_LEVEL) / INK_LEVELS


def number_losses(network: nn.Module, crops: Tensor, digits: Tensor) -> dict[str, Tensor]:
    with _quickest_numbers(crops.device):
        logits = network(as_ink(crops))
    return {"digits": functional.cross_entropy(logits.float().reshape(digits.numel(), -1), digits.flatten())}


def _dense_targets(labels: Tensor, complete: Tensor, on_staff: Tensor) -> tuple[Tensor, Tensor]:
    """Targets and weights for every cell. A label is one of the two columns that share a mark."""
    shape = (len(labels), ON_STAFF_CHANNEL + 1, STRIP_ROWS, COLUMNS)
    kinds, rows, columns, shares, states = labels[..., : Label.TRAITS].long().unbind(-1)
    cells = (kinds * STRIP_ROWS + rows) * COLUMNS + columns

    targets = torch.zeros(shape, device=labels.device)
    targets.flatten(1).scatter_add_(1, cells, shares / 100 * (states > 0)).clamp_(max=1)
    weights = functional.pad(complete, (0, 1)).float()[..., None, None].repeat(1, 1, STRIP_ROWS, COLUMNS)
    doubted, sure = (torch.nonzero(chosen, as_tuple=True) for chosen in (states < 0, states > 0))
    for down, across in itertools.product((-1, 0, 1), repeat=2):
        around = (rows[doubted] + down).clamp(0, STRIP_ROWS - 1), (columns[doubted] + across).clamp(0, COLUMNS - 1)
        weights[doubted[0], kinds[doubted], *around] = 0
    weights.flatten(1)[sure[0], cells[sure]] = 1
    weights[..., 0] = weights[..., -1] = 0
    targets[:, ON_STAFF_CHANNEL, TOP_STEP], weights[:, ON_STAFF_CHANNEL, TOP_STEP] = on_staff, ON_STAFF_WEIGHT
    return targets, weights


class MarksLosses:
    """All traits are scored at once, as one table of classes, since a GPU waits on many small steps."""

    def __init__(self, device: torch.device) -> None:
        channels = torch.ones((len(TRAITS), max(TRAITS.values())), dtype=torch.long)
        for row, own in zip(channels, TRAIT_CHANNELS.values(), strict=True):
            row[0], row[1 : own.stop - own.start + 1] = 0, torch.arange(own.start, own.stop) + 2
        self._channels = channels.to(device)  # 0 is class 0, and 1 is no class
        self._weights = torch.tensor([TRAIT_WEIGHTS.get(name, USUAL_TRAIT_WEIGHT) for name in TRAITS], device=device)
        self._kind_weights = torch.tensor(
            [CLEF_TRAITS_WEIGHT if kind in CLEFS else 1.0 for kind in Kind], device=device
        )

    def __call__(
        self, network: nn.Module, strips: Tensor, labels: Tensor, complete: Tensor, on_staff: Tensor
    ) -> dict[str, Tensor]:
        owners, places = torch.nonzero(labels[..., Label.STATE], as_tuple=True)
        own = labels[owners, places].long()
        with _quickest_numbers(strips.device):
            kinds, traits = network(as_ink(strips), owners, own[:, Label.ROW], own[:, Label.COLUMN])
        errors = functional.binary_cross_entropy_with_logits(
            kinds.float(), *_dense_targets(labels, complete, on_staff), reduction="none"
        ).sum((0, 2, 3))
        classes = functional.pad(functional.pad(traits.float(), (1, 0), value=-1e4), (1, 0))
        chances = classes.T[self._channels].log_softmax(1)  # (traits, classes, labels), which is the quickest order
        true = own[:, Label.TRAITS :].T
        wrong = (
            -(chances.gather(1, true.clamp(min=0)[:, None])[:, 0] * (true != UNKNOWN))
            @ self._kind_weights[own[:, Label.KIND]]
        )
        parts = torch.cat([errors[:1], errors[1:].sum(0, keepdim=True), self._weights * wrong])
        return dict(zip(("heads", "others", *TRAITS), parts / (HEADS_PER_STRIP * len(strips)), strict=True))
