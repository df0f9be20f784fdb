"""What a player may be playing from a reference: all of it, one part, one hand, or a tune an octave lower."""

import numpy as np

from scoregaze.errors import ScoregazeError
from scoregaze.io.inputs import FileLike
from scoregaze.listening.chords import SOUNDED, Chords
from scoregaze.reference import load_reference
from scoregaze.result import Alignment

MOST_PARTS = 6  # that may be played alone
HAND_NOTES = 8  # the hands meet halfway between the highest and lowest of so many notes on either side
LINE_SHARE = 0.9  # of a single line's notes, which start alone
LOWEST_TUNE = 62  # a line around this pitch or above may be sung an octave lower


def chords_of(reference: FileLike | Alignment) -> Chords:
    """An alignment adds its staves, as printed, to its file's parts."""
    if not isinstance(reference, Alignment):
        notes, bars_sec = _file_notes(reference)
        return Chords(_rows(notes), bars_sec)
    printed, file = _printed_notes(reference), reference.originals and reference.originals.midi
    rows = _rows(printed) if len(printed) else []
    if file and not reference.transcribed:
        rows = [*_rows(_file_notes(file)[0]), *rows]
    if not rows:
        raise ScoregazeError("nothing matched in this alignment, so there is nothing to listen for")
    return Chords(rows, np.array([one.start for one in reference.order]))


def chords_of_notes(notes: np.ndarray, bars_sec: np.ndarray) -> Chords:
    """`notes` are SOUNDED."""
    return Chords(_rows(np.sort(notes, order="start_sec")), np.sort(bars_sec))


def _file_notes(file: FileLike) -> tuple[np.ndarray, np.ndarray]:
    reference = load_reference(file)
    return reference.notes[list(SOUNDED.names)].astype(SOUNDED), reference.seconds(reference.bar_starts)


def _printed_notes(alignment: Alignment) -> np.ndarray:
    notes = [
        (start, end, note.pitch - system.transposition, note.staff - len(system.staves))  # a voice may rest unprinted
        for page in alignment.pages
        for system in page.systems
        for note in system.notes
        if not note.tied
        for start, end in note.plays
    ]
    return np.unique(np.array(notes, SOUNDED))


def _rows(notes: np.ndarray) -> list[np.ndarray]:
    """All parts first."""
    numbers, counts = np.unique(notes["part"], return_counts=True)
    parts = [notes[notes["part"] == number] for number in numbers[np.argsort(-counts)[:MOST_PARTS]]]
    tunes = [part.copy() for part in parts if _is_line(part) and np.median(part["pitch"]) >= LOWEST_TUNE]
    for tune in tunes:
        tune["pitch"] -= 12
    if len(parts) == 1:
        parts = [] if _is_line(notes) else _hands(notes)
    return [notes, *parts, *tunes]


def _is_line(notes: np.ndarray) -> bool:
    return len(np.unique(notes["start_sec"].round(2))) >= LINE_SHARE * len(notes)


def _hands(notes: np.ndarray) -> list[np.ndarray]:
    around = np.lib.stride_tricks.sliding_window_view(np.pad(notes["pitch"], HAND_NOTES, "edge"), 2 * HAND_NOTES + 1)
    is_right = 2 * notes["pitch"] >= around.min(axis=1) + around.max(axis=1)
    return [hand for hand in (notes[is_right], notes[~is_right]) if len(hand)]
