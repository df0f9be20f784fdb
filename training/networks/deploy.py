"""From a trained network to the ONNX file that ships: eight bits a number, which runs three times as fast."""

import logging
import tempfile
from pathlib import Path

import numpy as np
import torch
from onnxruntime import quantization

from training.networks.unet import UNet

# The rarest, largest activations are clipped, so that the usual ones get finer steps.
RANGE_PERCENTILE = 99.999


class _Samples(quantization.CalibrationDataReader):
    def __init__(self, samples: np.ndarray) -> None:
        self._samples = iter(samples)

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(({"pixels": pixels[None]} for pixels in self._samples), None)


def deploy(network: UNet, samples: np.ndarray, path: Path) -> None:
    """`samples` (n, 1, height, width) are typical inputs, which set the range of each layer's numbers."""
    free_axes = {3: "width"} | ({2: "height"} if network.place is None else {})
    logging.disable(logging.WARNING)  # the quantiser advises steps that a network this plain does not need
    with tempfile.TemporaryDirectory() as folder:
        exact = Path(folder) / "exact.onnx"
        torch.onnx.export(
            network.eval(),
            (torch.from_numpy(samples[:1]),),
            exact,
            input_names=["pixels"],
            output_names=["answers"],
            dynamic_axes={"pixels": free_axes},
            dynamo=False,
        )
        quantization.quantize_static(
            exact,
            path,
            _Samples(samples),
            activation_type=quantization.QuantType.QUInt8,
            per_channel=True,
            reduce_range=True,  # weights of seven bits cannot overflow on processors without VNNI
            nodes_to_exclude=["/answer/Conv"],  # logits need finer steps
            calibrate_method=quantization.CalibrationMethod.Percentile,
            extra_options={"CalibPercentile": RANGE_PERCENTILE},
        )
