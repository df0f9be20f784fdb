"""How well the practice page follows simulated players: `python -m benchmarks.app_follower [PICTURE MIDI]...`

Half of the performances run through, for the share of keys after which the cursor is on the right chord. The others
restart at random bars, for the share of restarts after whose sixth key it is. Needs Node.js.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import cv2

from scoregaze import example
from scoregaze.app.answers import describe
from scoregaze.app.pieces import Pieces
from scoregaze.app.store import Store
from training.camera.made import engrave
from training.music.compose import random_score
from training.music.score import midi_bytes


def piece_of(files: list[Path], folder: Path) -> dict:
    """As the page gets it."""
    pieces = Pieces(Store(folder))
    return describe(*pieces.read(pieces.open_files(files)), lambda page, sheet: "")


def made_up_piece(seed: int, folder: Path, bars: int = 24) -> dict:
    score = random_score(seed, bars)
    files = [folder / f"{seed}.mid"]
    files[0].write_bytes(midi_bytes(score.perform()[0]))
    for number, sheet in enumerate(engrave(score)):
        files.append(folder / f"{seed}-{number}.png")
        cv2.imwrite(str(files[-1]), sheet.pixels)
    return piece_of(files, folder)


def follow(pieces: list[dict], performances: int = 20, errors: float = 0.1) -> dict[str, float]:
    job = json.dumps({"pieces": pieces, "performances": performances, "errors": errors})
    script = Path(__file__).with_suffix(".js")
    return json.loads(subprocess.run(["node", script], input=job, text=True, stdout=subprocess.PIPE, check=True).stdout)


def main() -> None:
    paths = [Path(argument) for argument in sys.argv[1:]]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if paths:
            sets = {"given": [piece_of(paths[at : at + 2], folder) for at in range(0, len(paths), 2)]}
        else:
            made_up = [made_up_piece(seed, folder, 48) for seed in range(100, 105)]
            sets = {"made up": made_up, "example": [piece_of([example.PHOTO, example.MIDI], folder)] * 5}
    for name, pieces in sets.items():
        print(f"{name:8}", "  ".join(f"{what} {figure:.5g}" for what, figure in follow(pieces).items()))


if __name__ == "__main__":
    main()
