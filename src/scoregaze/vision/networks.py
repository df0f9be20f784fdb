"""Runs the networks. Each call uses one core."""

import functools
import os
import threading
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np

from scoregaze.errors import ScoregazeError
from scoregaze.processes import telemetry_off
from scoregaze.vision.vocabulary import DIGITS, TRAIT_LOGITS, Field

if TYPE_CHECKING:
    import onnxruntime

OUTPUTS = {"staves": len(Field), "marks": TRAIT_LOGITS, "numbers": 10 * len(DIGITS)}

_loading = threading.Lock()


def load() -> None:
    """Otherwise each is loaded when it is first run."""
    for name in OUTPUTS:
        with _loading:
            _session(name)


@functools.cache
def _session(name: str) -> onnxruntime.InferenceSession:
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
    if loaded.get_outputs()[-1].shape[1] != OUTPUTS[name]:
        raise ScoregazeError(f"{path}: was trained for another version of scoregaze")
    return loaded


def run(name: Literal["staves", "marks", "numbers"], pixels: np.ndarray) -> list[np.ndarray]:
    """From (height, width) to (channels, rows, columns), and for marks the traits of some cells."""
    with _loading:
        session = _session(name)
    answers, *others = session.run(None, {"pixels": pixels[None, None]})
    return [answers[0], *others]


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(logits / 2)
