"""Names, clefs, outlines and repeats, on made-up pieces in simulated photos: python -m benchmarks.own_pages"""

import itertools

import numpy as np

import scoregaze
from training.camera.made import engrave, sounds_right
from training.engraving.verovio_pages import FONTS
from training.music.compose import random_score
from training.music.forms import FORMS, in_form
from training.music.score import Part, Score, midi_bytes

PIECES = 40
SPACES_PX = (6, 14)
CLEF_SETS = (
    ("treble", "bass"),
    ("treble", "bass"),
    ("treble",),
    ("alto",),
    ("tenor", "bass"),
    ("treble", "treble", "alto", "bass"),
)


def _photographed(score: Score, order: list[int] | None, rng: np.random.Generator) -> list[tuple]:
    """For each page: the photo, its page of the result, and each printed head with its note."""
    sounds, heads = score.perform(order)
    space_px = rng.uniform(*SPACES_PX)
    photos = [
        sheet.photographed(int(rng.integers(2**31)), space_px, rng.uniform(0.5, 1))
        for sheet in engrave(score, font=str(rng.choice(FONTS[:4])))
    ]
    pages = scoregaze.align([photo.pixels for photo in photos], midi_bytes(sounds, score.meter)).pages
    return [
        (photo, page, [(heads[name], notes.get(name)) for name in photo.heads_px])
        for photo, page in zip(photos, pages, strict=True)
        for notes in [photo.pair(page)]
    ]


def main() -> None:
    rng = np.random.default_rng(2027)
    pages = []
    for seed in range(PIECES):
        sharps = int(rng.integers(-5, 6))
        pages += _photographed(
            random_score(1000 + seed, 16, [Part(clef, sharps) for clef in CLEF_SETS[seed % len(CLEF_SETS)]]), None, rng
        )
    pairs = [pair for *_, own in pages for pair in own]
    overlaps = [max(map(photo.overlap, page.outlines), default=0) for photo, page, _ in pages]
    print(f"{len(pages)} photos, {len(pairs)} heads")
    print(f"names right {np.mean([bool(note) and note.name == head.name for head, note in pairs]):.1%}")
    print(f"clefs right {np.mean([bool(note) and note.clef == head.clef for head, note in pairs]):.1%}")
    print(f"outline overlap: mean {np.mean(overlaps):.3f}, at least 0.9 on {np.mean(np.array(overlaps) >= 0.9):.0%}")
    right = []
    for form, played in itertools.product(FORMS, (True, False)):
        own = [
            sounds_right(note, head)
            for seed in range(4)
            for *_, heads in _photographed(*in_form(form, 2000 + seed, played), rng)
            for head, note in heads
        ]
        print(f"{form.__name__}, {'played' if played else 'unplayed'}: {np.mean(own):.1%}")
        right += own
    print(f"all soundings right {np.mean(right):.1%} of {len(right)} heads")


if __name__ == "__main__":
    main()
