"""Trains one network, on a GPU if there is one, with checkpoints."""

import argparse
import os
import time
from collections import defaultdict
from pathlib import Path

import torch
from torch import nn

from training.camera.scenes import SceneExamples
from training.networks.losses import MarksLosses, number_losses, staff_losses
from training.networks.notes import NoteExamples, note_losses
from training.networks.numbers import NumberExamples
from training.networks.strips import StripExamples
from training.networks.supply import CHUNK_EXAMPLES, batches
from training.networks.unet import make_network

EXAMPLES = {"staves": SceneExamples, "marks": StripExamples, "numbers": NumberExamples, "notes": NoteExamples}
NUMBERS_BATCH_FACTOR, NOTES_BATCH = 4, 64
CHECKPOINT_SEC = 30
WARM_UP_STEPS = 100
# For each kind of device: the examples in a batch, how many of them are new, and among how many chunks they are chosen.
BATCHES = {"cpu": (24, 16, 32), "cuda": (256, 20, 3000)}


def fit(
    name: str,
    folders: dict[Path, float],
    minutes: float,
    output: Path,
    start: Path | None = None,
    rate: float = 0.004,
    workers: int = 1,
) -> None:
    """Writes `output`/name.pt. `folders` gives each folder of pages its share of the examples."""
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    torch.backends.cudnn.benchmark = True
    learner = _Learner(name, output, start, device)
    done_sec = learner.done_sec
    torch.manual_seed(round(1000 * (minutes + done_sec)))
    examples = EXAMPLES[name]
    losses_of = {"staves": staff_losses, "marks": MarksLosses(device), "numbers": number_losses, "notes": note_losses}[
        name
    ]
    size, fresh, chunks = BATCHES[device.type]
    if name == "numbers":  # its examples are small
        size, chunks = NUMBERS_BATCH_FACTOR * size, NUMBERS_BATCH_FACTOR**2 * chunks
    if name == "notes":  # and these cost nothing to draw
        size = fresh = NOTES_BATCH
    began, saved_sec = None, done_sec
    for step, batch in enumerate(batches(examples, folders, size, fresh, chunks * CHUNK_EXAMPLES, workers, device), 1):
        began = began or time.monotonic() - done_sec
        done_sec = time.monotonic() - began
        left = 1 - done_sec / (60 * minutes)
        if left > 0:
            learner.learn(losses_of(learner.network, *batch), rate * min(step / WARM_UP_STEPS, 1, 0.01 + 1.4 * left))
        if left <= 0 or done_sec > saved_sec + CHECKPOINT_SEC:
            saved_sec = done_sec
            learner.save(done_sec, step)
        if left <= 0:
            break


class _Learner:
    """Muon for the convolutions, which gets further in a short training than Adam, and Adam for the rest."""

    def __init__(self, name: str, output: Path, start: Path | None, device: torch.device) -> None:
        self.network, self.path = make_network(name), output / f"{name}.pt"
        self.done_sec = 0.0
        if self.path.exists() or (start and (start / self.path.name).exists()):
            saved = torch.load(self.path if self.path.exists() or not start else start / self.path.name)
            self.network.load_state_dict(saved["weights"])
            self.done_sec = saved["seconds"] * self.path.exists()
        self.network.to(device, memory_format=torch.channels_last)
        layers = self.network.modules()
        self.kernels = [layer.weight for layer in layers if isinstance(layer, nn.Conv2d) and layer.bias is None]
        # Muon takes matrices only. These share their memory with the kernels, which are stored channels last.
        self.matrices = [kernel.detach().permute(0, 2, 3, 1).view(len(kernel), -1) for kernel in self.kernels]
        others = [one for one in self.network.parameters() if all(one is not kernel for kernel in self.kernels)]
        self.optimisers = (
            torch.optim.Muon(self.matrices, weight_decay=0.05, adjust_lr_fn="match_rms_adamw"),
            torch.optim.Adam(others, betas=(0.9, 0.98)),
        )
        self.recent: dict[str, list[torch.Tensor]] = defaultdict(list)

    def learn(self, losses: dict[str, torch.Tensor], rate: float) -> None:
        torch.stack(list(losses.values())).sum().backward()
        nn.utils.clip_grad_norm_(self.network.parameters(), 2)
        for kernel, matrix in zip(self.kernels, self.matrices, strict=True):
            matrix.grad = kernel.grad.permute(0, 2, 3, 1).reshape(matrix.shape)
        for optimiser in self.optimisers:
            optimiser.param_groups[0]["lr"] = rate
            optimiser.step()
        self.network.zero_grad()
        for part, loss in losses.items():
            self.recent[part].append(loss.detach())

    def save(self, done_sec: float, step: int) -> None:
        means = (f"{part} {1000 * torch.stack(losses).mean():.0f}" for part, losses in self.recent.items())
        print(f"{self.path.stem} step {step}, {done_sec:.0f} s:", *means, flush=True)
        self.recent.clear()
        weights = {
            name: (one.half() if one.dim() > 1 else one).cpu() for name, one in self.network.state_dict().items()
        }
        self.path.parent.mkdir(parents=True, exist_ok=True)
        torch.save({"weights": weights, "seconds": done_sec}, self.path)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("network", choices=EXAMPLES)
    parser.add_argument("--pages", nargs=2, action="append", metavar=("FOLDER", "SHARE"), required=True)
    parser.add_argument("--minutes", type=float, required=True)
    parser.add_argument("--start", type=Path, help="a folder of checkpoints to go on from")
    parser.add_argument("--rate", type=float, default=0.004)
    parser.add_argument("--workers", type=int, default=max((os.cpu_count() or 1) - 1, 1))
    given = parser.parse_args()
    shares = {Path(folder): float(share) for folder, share in given.pages}
    fit(given.network, shares, given.minutes, given.output, given.start, given.rate, given.workers)
