"""Note names. A degree counts white keys from the C of MIDI pitch 0, so middle C is degree 35."""

import functools

import numpy as np

LETTERS = "CDEFGAB"
SEMITONES = np.array([0, 2, 4, 5, 7, 9, 11])
FIFTHS = np.array([0, 2, 4, -1, 1, 3, 5])  # of each letter from C
SIGNS = {-2: "bb", -1: "b", 0: "", 1: "#", 2: "##"}

# A clef is the degree of the middle line.
TREBLE, SOPRANO, MEZZO_SOPRANO, ALTO, TENOR, BARITONE, BASS = range(41, 28, -2)
CLEF_NAMES = {
    TREBLE: "treble",
    SOPRANO: "soprano",
    MEZZO_SOPRANO: "mezzo-soprano",
    ALTO: "alto",
    TENOR: "tenor",
    BARITONE: "baritone",
    BASS: "bass",
}


def natural_pitch(degree: np.ndarray) -> np.ndarray:
    return 12 * (degree // 7) + SEMITONES[degree % 7]


def key_alteration(degree: np.ndarray, sharps: np.ndarray | int) -> np.ndarray:
    """Semitones by which a key signature alters a degree. Flats count as negative sharps."""
    return (sharps + 5 - FIFTHS[degree % 7]) // 7


def likeliest_key(pitches: np.ndarray) -> int:
    """The signature, in sharps, whose scale holds most of the pitches."""
    counts = np.bincount(pitches % 12, minlength=12)
    return max(sorted(range(-6, 7), key=abs), key=lambda sharps: int(counts[(SEMITONES + 7 * sharps) % 12].sum()))


@functools.cache
def note_name(degree: int, alteration: int) -> str:
    return f"{LETTERS[degree % 7]}{SIGNS[alteration]}{degree // 7 - 1}"


def spelling_of(name: str) -> tuple[int, int]:
    """The degree and alteration of a name such as F#4."""
    octave = int(name[1:].lstrip("#b"))
    return 7 * (octave + 1) + LETTERS.index(name[0]), name.count("#") - name.count("b")
