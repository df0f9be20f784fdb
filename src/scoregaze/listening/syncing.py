"""Follows a recording with hindsight."""

from collections.abc import Callable

import numpy as np

from scoregaze.errors import NotHeardError
from scoregaze.io.inputs import FileLike, InputFile
from scoregaze.io.sound import read_sound
from scoregaze.listening.chords import Chords
from scoregaze.listening.ear import Ear
from scoregaze.listening.hearing import LOOK_AHEAD_SEC, SOUNDING
from scoregaze.listening.parts import chords_of
from scoregaze.listening.spectrum import FRAME_SEC
from scoregaze.listening.trust import Hindsight
from scoregaze.result import Alignment
from scoregaze.synced import Synced

RATE_HZ = 19_200  # keeps all that the network hears, and gives windows of lengths that are quick to transform
NEARBY_CHORDS = 8  # whose tempo is a chord's
SLOWEST = 2.0  # times its length at that tempo, after which the player has stopped on a chord
SHORT_SEC = 0.01  # of the next chord, where the place waits for it
SETTLED_FRAMES = 5  # after which a first chord has told
FINDING_FRAMES = 60  # by which trust may lag the first chords, while the place is being found
FEWEST_CHORDS = 8


def sync(
    recording: FileLike, reference: FileLike | Alignment, *, progress: Callable[[int, int], None] | None = None
) -> Synced:
    """Finds the place in a piece at each moment of a recording.

    The playing may start anywhere, stop, go back, and take or skip repeats. Talk and applause get no place.

    Args:
        recording: A sound or video file in any common format, as a path or bytes.
        reference: The piece's MIDI or score file, likewise; or an `Alignment`, from `align` or `read`.
        progress: Called with the seconds done and the seconds in all.

    Returns:
        The places. With an alignment, its exports give each notehead its times in the recording.

    Raises:
        ScoregazeError: An input cannot be read, or the recording is not of this music.

    See Also:
        Listener: For live sound.
    """
    file = InputFile.of(recording, "the recording")
    if not isinstance(reference, Alignment):
        reference = InputFile.of(reference, "MIDI data")
    chords = chords_of(reference)
    ear, samples = Ear(chords, RATE_HZ), 0
    hindsight = Hindsight(ear.follower)
    for block in read_sound(file, "mono", RATE_HZ, progress):
        for keys in ear.frames(block[0]):
            hindsight.hear(keys[SOUNDING])
        samples += block.shape[1]
    path = [(entry.chord, entry.frame) for entry in hindsight.last.back()] if hindsight.last else []
    entered, frames = np.array(path[::-1], int).reshape(-1, 2).T
    goes_on = np.append((chords.onward[:, entered[:-1]] == entered[1:]).any(axis=0), False)[: len(entered)]
    trusted, duration_sec = hindsight.trusted_frames(), round(samples / RATE_HZ, 3)
    is_trusted = trusted.take(frames + SETTLED_FRAMES, mode="clip")
    for index in reversed(np.flatnonzero(goes_on & trusted.take(frames + FINDING_FRAMES, mode="clip"))):
        is_trusted[index] |= is_trusted[index + 1]
    if is_trusted.sum() < min(FEWEST_CHORDS, np.count_nonzero(chords.row == 0) // 2):
        raise NotHeardError(f"{file.label}: this music was not heard in it")
    stretches = _stretches(chords, entered, frames * FRAME_SEC - LOOK_AHEAD_SEC, is_trusted, goes_on, duration_sec)
    alignment = reference if isinstance(reference, Alignment) else Alignment(reference.name, [])
    return Synced(file.name, duration_sec, stretches, alignment, file)


def _stretches(
    chords: Chords,
    entered: np.ndarray,
    moments_sec: np.ndarray,
    is_trusted: np.ndarray,
    goes_on: np.ndarray,
    duration_sec: float,
) -> list[list[list[float]]]:
    """Each chord's place goes on towards the next at the tempo, and waits just short of it."""
    places_sec, moments_sec = chords.times_sec[entered], np.maximum(moments_sec, np.arange(len(entered)) * 0.003)
    goes_on = goes_on & np.roll(is_trusted, -1)
    gaps_sec = np.where(goes_on, np.diff(places_sec, append=0), chords.gaps_sec[0, entered])
    spare_sec = np.diff(moments_sec, append=max(duration_sec, moments_sec[-1] + FRAME_SEC))
    around = np.pad(spare_sec / gaps_sec, NEARBY_CHORDS, "reflect")
    slowness = np.median(np.lib.stride_tricks.sliding_window_view(around, 2 * NEARBY_CHORDS + 1), axis=1)
    lengths_sec = np.minimum(spare_sec - 0.002, gaps_sec * slowness * np.where(goes_on, SLOWEST, 1))
    stretches: list[list[list[float]]] = [[]]
    for index in np.flatnonzero(is_trusted).tolist():
        moment, place = moments_sec[index], places_sec[index]
        stretches[-1] += [[moment, place], [moment + lengths_sec[index], place + gaps_sec[index] - SHORT_SEC]]
        if not goes_on[index]:
            if is_trusted[index + 1 : index + 2].any():  # a stop before a jump
                stretches[-1].append([moments_sec[index + 1] - 0.001, stretches[-1][-1][1]])
            stretches.append([])
    return [np.round(stretch, 4).tolist() for stretch in stretches[:-1]]
