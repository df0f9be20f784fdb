"""Runs the two networks. Each call uses one core, and `workers` spreads calls over the others."""

import contextlib
import functools
import os
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import cv2
import numpy as np
import threadpoolctl

if TYPE_CHECKING:
    import onnxruntime

WORKERS = max(int(os.environ.get("SCOREGAZE_THREADS") or min(os.cpu_count() or 1, 4)), 1)


@functools.cache
def _session(name: str) -> "onnxruntime.InferenceSession":
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read when the library loads
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = False  # no two inputs have one size
    folder = Path(os.environ.get("SCOREGAZE_WEIGHTS") or Path(__file__).parent)
    return onnxruntime.InferenceSession(folder / f"{name}.onnx", options, providers=["CPUExecutionProvider"])


def run(name: Literal["staves", "marks"], pixels: np.ndarray) -> np.ndarray:
    """From (height, width) to (channels, rows, columns). Sides are multiples of 16."""
    answers: np.ndarray = _session(name).run(None, {"pixels": pixels[None, None]})[0][0]
    return answers


@functools.cache
def workers() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(WORKERS, "scoregaze")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=workers.cache_clear)  # a forked child has none of the threads


@functools.cache
def _libraries() -> threadpoolctl.ThreadpoolController:
    return threadpoolctl.ThreadpoolController()


_limits_lock = threading.Lock()
_limits = contextlib.ExitStack()
_limit_users = 0


@contextlib.contextmanager
def without_library_threads() -> Iterator[None]:
    """Keeps NumPy and OpenCV to one thread meanwhile. Their idle threads spin, and take cores from the networks."""
    global _limit_users
    with _limits_lock:
        if not _limit_users:
            _limits.enter_context(_libraries().limit(limits=1, user_api="blas"))
            _limits.callback(cv2.setNumThreads, cv2.getNumThreads())
            cv2.setNumThreads(1)
        _limit_users += 1
    try:
        yield
    finally:
        with _limits_lock:
            _limit_users -= 1
            if not _limit_users:
                _limits.close()


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(logits / 2)
