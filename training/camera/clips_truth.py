"""Prints to film, and how a tracker's answers compare with a clip's truth."""

import itertools
from dataclasses import dataclass, field

import cv2
import numpy as np

from scoregaze.result import Page
from training.camera.clips import FPS, Print, Truth
from training.camera.made import HEAD_SPACES, engrave
from training.music.compose import random_score
from training.music.score import midi_bytes

SMEARED_SPACES = 1.5  # in a frame with more motion blur nothing need be found, though nothing may be wrong
IN_VIEW_SHARE = 0.8  # a page is in view with this many of its heads, and found with this many of those


def made_up_piece(seed: int, bars: int, **style: object) -> tuple[list[Print], bytes]:
    """The pages and the MIDI file of a random piano piece."""
    score = random_score(seed, bars)
    sounds, heads = score.perform()
    prints = [
        Print(
            cv2.convertScaleAbs(sheet.pixels, alpha=0.8, beta=30),
            sheet.space_px,
            np.array(list(sheet.heads_px.values())) + 0.5,
            np.array([heads[identifier].pitch for identifier in sheet.heads_px]),
        )
        for sheet in engrave(score, **style)
    ]
    return prints, midi_bytes(sounds)


@dataclass
class Tally:
    """What a tracker said, frame by frame."""

    seen: list[int] = field(default_factory=list)  # heads in plain sight
    right: list[int] = field(default_factory=list)  # of those, with a note of their pitch
    wrong: list[int] = field(default_factory=list)  # notes on no head, or of another pitch, or on a hidden head
    in_view: list[bool] = field(default_factory=list)
    errors_spaces: list[dict[int, np.ndarray]] = field(default_factory=list)  # by head
    latencies_sec: list[float] = field(default_factory=list)
    relabelled: int = 0  # times that a note's pitch or onset changed
    flickered: int = 0  # of those, back to one that it had before
    renamed: int = 0  # times that a head got another id
    _ids: dict[int, set[str]] = field(default_factory=dict)
    _labels: dict[str, list[tuple[int, float]]] = field(default_factory=dict)

    def add(self, truth: Truth, page: Page, latency_sec: float = 0) -> None:
        notes = [note for system in page.systems for note in system.notes]
        is_sharp = truth.smear_spaces < SMEARED_SPACES
        places = np.array([(note.x, note.y) for note in notes]).reshape(-1, 2)
        offsets = (places[:, None] - truth.heads_px) / truth.spaces_px[:, None]
        distances = np.where(truth.hidden, np.inf, np.linalg.norm(offsets, axis=2))
        fitting = np.where(truth.pitches == np.array([note.pitch for note in notes])[:, None], distances, np.inf)
        errors = {}
        for head in np.flatnonzero(truth.seen & is_sharp & (fitting.min(axis=0, initial=np.inf) < HEAD_SPACES)):
            key, on_head = int(truth.keys[head]), np.flatnonzero(fitting[:, head] < HEAD_SPACES)
            errors[key], ids = offsets[on_head[0], head], {notes[index].id for index in on_head}
            self.renamed += not self._ids.get(key, ids) & ids
            self._ids[key] = ids
        for note in notes:
            label = (note.pitch, note.onset)
            if (labels := self._labels.setdefault(note.id, [label]))[-1] != label:
                self.relabelled += 1
                self.flickered += label in labels
                labels.append(label)
        wrong = int(np.sum(fitting.min(axis=1) > HEAD_SPACES + truth.smear_spaces / 2))
        self.seen.append(int(truth.seen.sum()) * is_sharp)
        self.right.append(len(errors))
        self.wrong.append(wrong)
        self.latencies_sec.append(latency_sec)
        self.in_view.append(bool(is_sharp and truth.seen.mean() >= IN_VIEW_SHARE))
        self.errors_spaces.append(errors)

    def recall(self, start_sec: float = 0, end_sec: float = 1e6) -> float:
        frames = slice(round(start_sec * FPS), round(end_sec * FPS))
        return sum(self.right[frames]) / sum(self.seen[frames])

    @property
    def precision(self) -> float:
        return sum(self.right) / max(sum(self.right) + sum(self.wrong), 1)

    @property
    def error_spaces(self) -> float:
        """The mean distance of a note from its head."""
        return float(np.mean([np.hypot(*error) for errors in self.errors_spaces for error in errors.values()]))

    @property
    def jitter_spaces(self) -> float:
        """The mean distance that a note moves on the paper from one frame to the next."""
        pairs = itertools.pairwise(self.errors_spaces)
        return float(
            np.mean([np.hypot(*after[key] - before[key]) for before, after in pairs for key in before.keys() & after])
        )

    def delay_sec(self, after_sec: float) -> float:
        """From the first frame after this time that has a page in view, until most of its notes are right."""
        first = self.in_view.index(True, round(after_sec * FPS))
        for index in range(first, len(self.seen)):
            if self.right[index] > IN_VIEW_SHARE * self.seen[index] > 0:
                return (index - first) / FPS + self.latencies_sec[index]
        return np.inf
