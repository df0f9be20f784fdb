"""For `aligning/search/confidence.py`: near and far photos, against files that are right, arranged, or partly other."""

import sys
import zlib
from difflib import SequenceMatcher
from pathlib import Path

import numpy as np

from scoregaze.aligning.model.parameters import Parameters
from scoregaze.aligning.search.confidence import evidence
from scoregaze.aligning.search.locating import Search
from scoregaze.hints import Hints
from scoregaze.io.pictures import open_documents
from scoregaze.notation.reading import read_score
from scoregaze.reference import load_reference
from scoregaze.vision.detection import detect
from training.camera.scenes import photograph
from training.confidence import Cases, fit
from training.music.arranging import arranged
from training.music.score import Sound, midi_bytes
from training.views import LabelledScore

SCORES = 70
SPACES_PX = (2.3, 9)
PLAYED_PAGES = 3  # of the file, which keeps it short
ASTRAY_QUARTERS = 3
SAME_MUSIC_SHARE = 0.75
WRONG_WEIGHT = 6  # a wrong file of the same key and style is rare here, and common among users


def _sounds(score: LabelledScore, until: float) -> list[Sound]:
    notes = load_reference(score.midi()).notes[["start", "end", "pitch", "part"]].tolist()
    return [
        Sound(start, end, pitch, min(part, 8)) for start, end, pitch, part in notes if start < until and end > start
    ]


def _is_same(sounds: list[Sound], *spans: tuple[float, float]) -> bool:
    first, second = ([one.pitch for one in sounds if start <= one.start <= end] for start, end in spans)
    return SequenceMatcher(None, first, second, autojunk=False).ratio() > SAME_MUSIC_SHARE


def place_page(path: Path, other_path: Path) -> Cases:
    rng = np.random.default_rng(zlib.crc32(path.name.encode()))
    score, other = (LabelledScore(one.read_text(encoding="utf-8")) for one in (path, other_path))
    page, heads_px = score.engraving.page_with_heads(1, rng=rng)
    space_px = np.exp(rng.uniform(*np.log(SPACES_PX)))
    height, width = (16 * round(side * 1.3 * space_px / page.spaces_px.max() / 16) for side in page.pixels.shape)
    pixels, view = photograph(rng, page, (width, height), space_px)
    systems = list(read_score([[detect(open_documents(pixels)[0][0])]]).systems())
    in_quarters = load_reference(score.midi()).quarters
    spans = [in_quarters(np.array(true["spans"][0])) for true in score.systems(1, page, heads_px, view)]
    if len(spans) != len(systems):
        raise ValueError("the systems cannot be paired")
    own, strange = (_sounds(one, PLAYED_PAGES * spans[-1][1]) for one in (score, other))
    gap = spans[rng.integers(len(spans))]
    spliced = [one for one in own if not gap[0] <= one.start < gap[1]] + [
        one for one in strange if gap[0] <= one.start < gap[1]
    ]
    rows, right = [], []
    for sounds, lacking in (
        (own, []),
        (arranged(own, rng, 2), []),
        (spliced, [gap]),
        (arranged(spliced, rng), [gap]),
        (strange, spans),
    ):
        located = Search(load_reference(midi_bytes(sounds, None)), Hints(), Parameters()).locate(systems)
        times = located.states.onsets.position_times
        for system, row in evidence(located).items():
            placed = [one for phrase, one in located.verdict.placements.items() if phrase.system is system]
            there, span = (times[placed[0].start], times[placed[-1].end - 1]), spans[system.number]
            is_inside = span[0] - ASTRAY_QUARTERS < there[0] and there[1] < span[1] + ASTRAY_QUARTERS
            # The same music elsewhere is a rival reading, which lowers the confidence by itself.
            if is_inside or sounds is strange or not _is_same(own, there, (span[0], span[1])):
                rows.append(row)
                right.append(is_inside and not any(span is one for one in lacking))
    return np.array(rows), np.array(right)


if __name__ == "__main__":
    fit(Path(sys.argv[1]), SCORES, place_page, WRONG_WEIGHT)
