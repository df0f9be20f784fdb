"""Runs the two networks. Each call uses one core."""

import functools
import os
import threading
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np

from scoregaze.errors import ScoregazeError
from scoregaze.processes import telemetry_off
from scoregaze.vision.vocabulary import MARK_CHANNELS, Field

if TYPE_CHECKING:
    import onnxruntime

CHANNELS = {"staves": len(Field), "marks": MARK_CHANNELS}


_loading = threading.Lock()


def load() -> None:
    """Otherwise each is loaded when it is first run."""
    for name in CHANNELS:
        with _loading:
            _session(name)


@functools.cache
def _session(name: str) -> "onnxruntime.InferenceSession":
    with telemetry_off():
        import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = False  # no two inputs have one size
    path = Path(os.environ.get("SCOREGAZE_WEIGHTS") or Path(__file__).parent) / f"{name}.onnx"
    if not path.is_file():
        raise ScoregazeError(f"{path}: there is no such network")
    loaded = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    if loaded.get_outputs()[0].shape[1] != CHANNELS[name]:
        raise ScoregazeError(f"{path}: was trained for another version of scoregaze")
    return loaded


def run(name: Literal["staves", "marks"], pixels: np.ndarray) -> np.ndarray:
    """From (height, width) to (channels, rows, columns). Sides are multiples of SIDE_MULTIPLE_PX."""
    with _loading:
        session = _session(name)
    return session.run(None, {"pixels": pixels[None, None]})[0][0]


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(logits / 2)
