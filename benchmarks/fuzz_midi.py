"""Fuzzes the MIDI reader. Needs atheris: python -m benchmarks.fuzz_midi CORPUS_FOLDER -max_total_time=60"""

import contextlib
import sys

import atheris

with atheris.instrument_imports(include=["scoregaze"]):
    from scoregaze import ScoregazeError
    from scoregaze.decode.lattice import States
    from scoregaze.piece.form import bar_times
    from scoregaze.piece.onsets import Onsets
    from scoregaze.piece.piece import load_piece


def read(data: bytes) -> None:
    with contextlib.suppress(ScoregazeError):
        piece = load_piece(data)
        States(Onsets.of(piece))
        bar_times(piece, 1)


if __name__ == "__main__":
    atheris.Setup(sys.argv, read)
    atheris.Fuzz()
