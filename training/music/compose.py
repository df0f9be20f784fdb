"""Makes up music, so that tests and benchmarks have pieces that nobody has tuned to."""

from collections.abc import Sequence

import numpy as np

from scoregaze.notation.spelling import key_alteration, note_name
from training.music.score import Bar, Part, Score

PIANO = (Part("treble"), Part("bass"))
CENTRE_DEGREES = {"treble": 41, "bass": 29, "alto": 35, "tenor": 33, "treble8": 34}
BEATS = (("4",), ("4",), ("8", "8"), ("8", "8"), ("8.", "16"), ("8", "16", "16"), ("16", "16", "16", "16"))
SLOW_BEATS = BEATS[:3]


def random_bars(rng: np.random.Generator, parts: Sequence[Part], count: int, beats: int = 4) -> list[Bar]:
    """A wandering tune on the top staff, and slower notes and chords on the others."""
    staves = [
        _wander(rng, part, count, beats, is_tune=index == 0, has_chords=len(parts) == 2)
        for index, part in enumerate(parts)
    ]
    return [Bar(texts) for texts in zip(*staves, strict=True)]


def random_score(seed: int, bars: int = 20, parts: Sequence[Part] = PIANO, beats: int = 4) -> Score:
    score = Score(parts, random_bars(np.random.default_rng(seed), parts, bars, beats), (beats, 4))
    score.bars[-1].right = "end"
    return score


def _wander(rng: np.random.Generator, part: Part, count: int, beats: int, is_tune: bool, has_chords: bool) -> list[str]:
    centre = degree = CENTRE_DEGREES[part.clef]

    def name(at: int) -> str:
        alteration = int(key_alteration(np.array(at), part.sharps))
        return note_name(at, int(np.clip(alteration + (rng.random() < 0.06) * rng.choice((-1, 1)), -1, 1)))

    bars = []
    for _ in range(count):
        values: list[str] = []
        left = beats
        while left:
            is_long = left >= 2 and rng.random() < (0.12 if is_tune else 0.35)
            choices = BEATS if is_tune else SLOW_BEATS
            values += ("2",) if is_long else choices[rng.integers(len(choices))]
            left -= 1 + is_long
        words = []
        for value in values:
            degree = int(
                np.clip(
                    degree + rng.choice((-4, -2, -1, -1, 1, 1, 2, 3)) - np.sign(degree - centre) * (rng.random() < 0.3),
                    centre - 7,
                    centre + 7,
                )
            )
            size = rng.choice((1, 1, 2, 3)) if has_chords and value in ("2", "4") else 1
            is_rest = words and value in ("4", "8") and rng.random() < 0.05
            words.append(
                f"{'r' if is_rest else '+'.join(name(degree - 2 * below) for below in reversed(range(size)))}:{value}"
            )
        bars.append(" ".join(words))
    return bars
