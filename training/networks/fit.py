"""Trains one network on one core, with checkpoints, and exports it."""

import argparse
import time
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
import torch

from training.camera.scenes import SceneExamples
from training.engraving.pages import LabelledPage
from training.networks import unet
from training.networks.deploy import deploy
from training.networks.strips import StripExamples

RECIPES = {
    "staves": (unet.staff_network, SceneExamples, unet.staff_losses, 8),
    "marks": (unet.marks_network, StripExamples, unet.marks_losses, 12),
}
CHECKPOINT_STEPS = 500
WARM_UP_STEPS = 100
CALIBRATION_EXAMPLES = 200


def fit(
    name: str, folders: dict[Path, float], steps: int, output: Path, start: Path | None = None, rate: float = 0.004
) -> None:
    """Writes `output`.pt and `output`.onnx. `folders` gives each folder of pages its share of the examples."""
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    torch.manual_seed(0)
    make_network, make_examples, losses_of, batch_size = RECIPES[name]
    network = make_network().to(memory_format=torch.channels_last)
    checkpoint, done = output.with_suffix(".pt"), 0
    if source := checkpoint if checkpoint.exists() else start:
        saved = torch.load(source)
        network.load_state_dict(saved["weights"])
        done = saved["steps"] if source == checkpoint else 0
    examples = make_examples(np.random.default_rng([done, steps]), *_load_pages(folders))
    optimiser = _Optimiser(network)
    totals: dict[str, float] = defaultdict(float)
    began = time.monotonic()
    for step in range(done + 1, steps + 1):
        pixels, *truth = (
            torch.from_numpy(np.stack(part)) for part in zip(*(examples.draw() for _ in range(batch_size)), strict=True)
        )
        with torch.autocast("cpu", torch.bfloat16):
            answers = network(pixels)
        losses = losses_of(answers.float().contiguous(), *truth)
        torch.stack(list(losses.values())).sum().backward()
        optimiser.step(rate * min((step - done) / WARM_UP_STEPS, 1, 0.01 + 1.4 * (1 - step / steps)))
        for part, loss in losses.items():
            totals[part] += loss.item() / CHECKPOINT_STEPS
        if step % CHECKPOINT_STEPS == 0 or step == steps:
            print(
                f"{name} {step}/{steps} {time.monotonic() - began:.0f}s",
                *(f"{part} {total:.3f}" for part, total in totals.items()),
                flush=True,
            )
            totals.clear()
            torch.save({"weights": network.state_dict(), "steps": step}, checkpoint)
    samples = np.stack([examples.draw()[0] for _ in range(min(CALIBRATION_EXAMPLES, steps * batch_size))])
    deploy(network, samples, output.with_suffix(".onnx"))


def _load_pages(folders: dict[Path, float]) -> tuple[list[LabelledPage], np.ndarray]:
    pages, shares = [], []
    for folder, share in folders.items():
        found = [LabelledPage.load(path) for path in sorted(folder.glob("*.npz"))]
        sizes = np.sqrt([len(page.marks) for page in found])
        pages += found
        shares += list(share * sizes / sizes.sum())
    return pages, np.array(shares) / sum(shares)


class _Optimiser:
    """Muon for the convolutions, which gets further in a short training than Adam, and Adam for the rest."""

    def __init__(self, network: unet.UNet) -> None:
        self.network = network
        self.kernels = [
            layer.weight
            for layer in network.modules()
            if isinstance(layer, torch.nn.Conv2d) and layer is not network.answer
        ]
        # Muon takes matrices only. These share their memory with the kernels, which are stored channels last.
        self.matrices = [kernel.detach().permute(0, 2, 3, 1).view(len(kernel), -1) for kernel in self.kernels]
        others = [
            parameter for parameter in network.parameters() if all(parameter is not kernel for kernel in self.kernels)
        ]
        self.parts = (
            torch.optim.Muon(self.matrices, weight_decay=0.05, adjust_lr_fn="match_rms_adamw"),
            torch.optim.Adam(others, betas=(0.9, 0.98)),
        )

    def step(self, rate: float) -> None:
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 2)
        for kernel, matrix in zip(self.kernels, self.matrices, strict=True):
            matrix.grad = kernel.grad.permute(0, 2, 3, 1).reshape(matrix.shape)
        for part in self.parts:
            part.param_groups[0]["lr"] = rate
            part.step()
        self.network.zero_grad()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("network", choices=RECIPES)
    parser.add_argument("output", type=Path)
    parser.add_argument("--pages", nargs=2, action="append", metavar=("FOLDER", "SHARE"), required=True)
    parser.add_argument("--steps", type=int, required=True)
    parser.add_argument("--start", type=Path, help="a checkpoint to go on from")
    parser.add_argument("--rate", type=float, default=0.004)
    given = parser.parse_args()
    fit(
        given.network,
        {Path(folder): float(share) for folder, share in given.pages},
        given.steps,
        given.output,
        given.start,
        given.rate,
    )
