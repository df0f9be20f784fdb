"""What the benchmarks share. Memory is read as Linux gives it."""

import contextlib
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

MOST_RUNS = 7
ENOUGH_SEC = 2


def median_sec(work: Callable[[], object]) -> float:
    seconds: list[float] = []
    while len(seconds) < MOST_RUNS and sum(seconds) < ENOUGH_SEC:
        began = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - began)
    return statistics.median(seconds)


def peak_mb(process: int | str = "self") -> float:
    """`resource` would count the parent's memory too."""
    return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{process}/status").read_text())[0]) * 1024 / 1e6


@contextlib.contextmanager
def server(*arguments: str) -> Iterator[tuple[str, int]]:
    """The address and process of a `scoregaze serve` with no pieces."""
    command = [sys.executable, "-m", "scoregaze", "serve", "--port", "0", "--no-browser", *arguments]
    with (
        tempfile.TemporaryDirectory() as data,
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=os.environ | {"SCOREGAZE_DATA": data}) as run,
    ):
        try:
            yield re.search(r"http://\S+", run.stdout.readline())[0], run.pid
        finally:
            run.terminate()
