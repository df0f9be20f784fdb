"""From a trained network to the ONNX file that ships: eight bits a number, which runs three times as fast."""

import argparse
import logging
import tempfile
from pathlib import Path

import numpy as np
import onnx
import torch
from onnxruntime import quantization
from torch import Tensor, nn

from scoregaze.listening.hearing import LAGS
from scoregaze.listening.spectrum import BINS, WINDOWS_SEC
from scoregaze.vision.marks import FAINTEST_LOGIT
from scoregaze.vision.vocabulary import Kind
from training.engraving.pages import LabelledPage
from training.networks.fit import EXAMPLES
from training.networks.losses import as_ink
from training.networks.unet import MarksNetwork, make_network

# The rarest, largest activations are clipped, so that the usual ones get finer steps.
RANGE_PERCENTILE = 99.999
CALIBRATION_EXAMPLES = 96


class _Samples(quantization.CalibrationDataReader):
    def __init__(self, samples: Tensor) -> None:
        self._all = samples.numpy()

    def __len__(self) -> int:
        return len(self._all)

    def set_range(self, start_index: int, end_index: int) -> None:
        self._samples = iter(self._all[start_index:end_index])

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(({"pixels": pixels[None]} for pixels in self._samples), None)


class _DescribedMarks(nn.Module):
    """Gives traits only for the cells that may hold a symbol, which are one in fifty."""

    def __init__(self, network: MarksNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        features = self.network.unet.features(pixels)
        kinds = self.network.unet.answer(features[0])
        best = kinds[0, : len(Kind)].amax(0).flatten()
        cells = (best >= best.max().clamp(max=FAINTEST_LOGIT)).nonzero()[:, 0]  # never none, which the quantiser needs
        rows, columns = cells // kinds.shape[3], cells % kinds.shape[3]
        seen = []
        for level, own in enumerate(features[:3]):
            by_cell = own.permute(0, 2, 3, 1).flatten(0, 2)
            seen.append(by_cell.index_select(0, rows // 2**level * own.shape[3] + columns // 2**level))
        return kinds, cells, self.network.describe(torch.cat(seen, 1))


def deploy(checkpoint: Path, folders: list[Path], path: Path) -> None:
    """Examples from the folders of pages set the range of each layer's numbers."""
    network = make_network(checkpoint.stem)
    network.load_state_dict(torch.load(checkpoint)["weights"])
    if checkpoint.stem == "notes":  # it is too small to gain by fewer bits
        frames = torch.zeros(1, len(LAGS) * len(WINDOWS_SEC), BINS)
        whole = nn.Sequential(network, nn.Sigmoid()).eval()
        torch.onnx.export(
            whole, (frames,), path, input_names=["frames"], dynamic_axes={"frames": {0: "count"}}, dynamo=False
        )
        return
    rng, is_marks = np.random.default_rng(0), isinstance(network, MarksNetwork)
    examples = EXAMPLES[checkpoint.stem](rng)
    listed = [found for folder in folders if (found := sorted(folder.glob("*.npz")))]
    pages = (LabelledPage.load(rng.choice(listed[index % len(listed)])) for index in range(CALIBRATION_EXAMPLES))
    samples = torch.from_numpy(np.stack([examples.draw(page, page)[0] for page in pages]))
    samples = samples.float() if checkpoint.stem == "staves" else as_ink(samples)
    logging.disable(logging.WARNING)  # the quantiser advises steps that a network this plain does not need
    with tempfile.TemporaryDirectory() as folder:
        exact = Path(folder) / "exact.onnx"
        torch.onnx.export(
            (_DescribedMarks(network) if is_marks else network).eval(),
            (samples[:1],),
            exact,
            input_names=["pixels"],
            output_names=["answers", "cells", "traits"] if is_marks else ["answers"],
            dynamic_axes={"pixels": {3: "width"} | ({} if is_marks else {2: "height"})},
            dynamo=False,
        )
        nodes = onnx.load(exact).graph.node
        last = next(index for index, node in enumerate(nodes) if node.name.endswith("/answer/Conv"))
        quantization.quantize_static(
            exact,
            path,
            _Samples(samples),
            activation_type=quantization.QuantType.QUInt8,
            per_channel=True,
            reduce_range=True,  # weights of seven bits cannot overflow on processors without VNNI
            nodes_to_exclude=[node.name for node in nodes[last:]],  # logits need finer steps
            calibrate_method=quantization.CalibrationMethod.Percentile,
            extra_options={
                "CalibPercentile": RANGE_PERCENTILE,
                "CalibStridedMinMax": 1,
            },  # one at a time: outputs differ in size
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint", type=Path)
    parser.add_argument("pages", type=Path, nargs="+")
    given = parser.parse_args()
    deploy(given.checkpoint, given.pages, given.checkpoint.with_suffix(".onnx"))
