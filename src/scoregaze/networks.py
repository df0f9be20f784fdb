"""Opens the networks that ship in the package. Each call to one uses one core."""

import functools
import os
import threading
from pathlib import Path
from typing import TYPE_CHECKING

from scoregaze.errors import ScoregazeError
from scoregaze.processes import telemetry_off

if TYPE_CHECKING:
    import onnxruntime

FOLDERS = {"staves": "vision", "marks": "vision", "numbers": "vision", "notes": "listening"}

_opening = threading.Lock()


def shipped(name: str) -> Path:
    return Path(__file__).with_name(FOLDERS[name]) / f"{name}.onnx"


def session(name: str, outputs: int) -> onnxruntime.InferenceSession:
    """`outputs` is the size that its last output must have."""
    with _opening:
        return _opened(name, outputs)


@functools.cache
def _opened(name: str, outputs: int) -> onnxruntime.InferenceSession:
    with telemetry_off():
        import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = name == "notes"  # no two pictures have one size
    folder = os.environ.get("SCOREGAZE_WEIGHTS")
    if not (path := Path(folder, f"{name}.onnx") if folder else shipped(name)).is_file():
        raise ScoregazeError(f"{path}: there is no such network")
    opened = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    if opened.get_outputs()[-1].shape[1] != outputs:
        raise ScoregazeError(f"{path}: was trained for another version of scoregaze")
    return opened
