"""Times every feature through every interface that it has, and prints the tables of docs/figures.md.

The inputs are made in FOLDER on the first run, which takes a few minutes.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.cases import CASES, INTERFACES

ROOT = Path(__file__).parent.parent


def _output(module: str, *arguments: object, folder: Path) -> str:
    """Of a process of its own, so that nothing is remembered and its peak memory is the case's."""
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"PYTHONPATH": str(ROOT), "XDG_CACHE_HOME": cache}
        command = [sys.executable, "-m", f"benchmarks.{module}", *map(str, arguments)]
        return subprocess.run(
            command, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True, check=True
        ).stdout


def _cell(seconds: float, megabytes: float) -> str:
    duration = f"{1000 * seconds:.0f} ms" if seconds < 1 else f"{seconds:.1f} s"
    return f"{duration}, {megabytes:.0f} MB"


def main(folder: Path, only: str) -> None:
    if not folder.exists():
        with tempfile.TemporaryDirectory(dir=folder.parent) as unfinished:
            _output("inputs", folder.name, folder=Path(unfinished))
            (Path(unfinished) / folder.name).rename(folder)
    print(f"| Case | {' | '.join(INTERFACES)} |\n|---{'|---' * len(INTERFACES)}|")
    for label, case in CASES.items():
        if only.lower() in label.lower():
            cells = [
                _cell(*json.loads(_output("interfaces", label, name, folder=folder))) if name in case.interfaces else ""
                for name in INTERFACES
            ]
            print(f"| {label} | {' | '.join(cells)} |", flush=True)
    print("\n" + _output("stages", "piece.mid", "1mp.jpg", "8mp.jpg", "48mp.jpg", "book.jpg", folder=folder), end="")


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("--only", default="", metavar="WORD", help="the cases that have this in their name")
    given = parser.parse_args()
    main(given.folder.absolute(), given.only)
