"""What the benchmarks share."""

import re
from pathlib import Path


def peak_mb() -> float:
    """This process's peak memory on Linux. `resource` would count its parent's too."""
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024 / 1e6
