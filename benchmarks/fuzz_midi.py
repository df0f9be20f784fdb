"""Fuzzes the MIDI reader. Needs atheris: python -m benchmarks.fuzz_midi CORPUS_FOLDER -max_total_time=60"""

import contextlib
import sys

import atheris

with atheris.instrument_imports(include=["scoregaze"]):
    from scoregaze import ScoregazeError
    from scoregaze.hints import Hints
    from scoregaze.pipeline import Aligner


def read(data: bytes) -> None:
    with contextlib.suppress(ScoregazeError):
        Aligner(data, Hints(bars=(1, 2)))


if __name__ == "__main__":
    atheris.Setup(sys.argv, read)
    atheris.Fuzz()
