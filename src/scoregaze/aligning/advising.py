"""What an alignment with a file has settled, as help for reading the same pages."""

import statistics
from dataclasses import replace

import numpy as np

from scoregaze.notation.advice import PLAYED_BELIEF, no_advice
from scoregaze.notation.score import PrintedScore, PrintedSystem
from scoregaze.notation.spelling import CLEF_NAMES, spelling_of
from scoregaze.notation.transcription import Transcription
from scoregaze.result import Note, Page, UnmatchedHead
from scoregaze.shapes import places

SAME_HEAD_SPACES = 0.6
CLEFS_BY_NAME = {name: degree for degree, name in CLEF_NAMES.items()}


class Advisor:
    """`pages` are the alignment's, one for each of the score's."""

    def __init__(self, score: PrintedScore, pages: list[Page]) -> None:
        self.notes: dict[tuple[int, int, int], Note | UnmatchedHead] = {}  # by page, system and head
        self.advice: dict[PrintedSystem, np.ndarray] = {}
        for system in score.systems():
            reported = _reported_heads(system, pages[system.page])
            self.notes |= {(system.page, system.number, head): note for head, note in reported.items()}
            self.advice[system] = _advice(system, reported)

    def renumbered(self, transcription: Transcription) -> Transcription:
        """The bars take the numbers that their notes have in the alignment, and those without notes count on."""
        offsets = []
        for bar in transcription.bars:
            heads = (note.head for voice in bar.voices for event in voice.events for note in event.notes)
            own = (self.notes.get((bar.page, bar.system, head)) for head in heads)
            offsets.append([note.measure - bar.number for note in own if note and note.measure is not None])
        offset, bars = next(filter(None, offsets), [0])[0], []
        for bar, own_offsets in zip(transcription.bars, offsets, strict=True):
            offset = statistics.mode(own_offsets or [offset])
            bars.append(replace(bar, number=max(bar.number + offset, 0)))
        return replace(transcription, bars=tuple(bars))


def _reported_heads(system: PrintedSystem, page: Page) -> dict[int, Note | UnmatchedHead]:
    """By head, what the alignment has at its place."""
    reported: list[Note | UnmatchedHead] = []
    for one in page.systems:
        reported += [*one.notes, *one.unmatched]
    points = system.head_places()
    if not reported or not len(points):
        return {}
    apart = np.linalg.norm(points[:, None, :2] - places(reported), axis=2)
    nearest = apart.argmin(axis=1)
    is_same = (apart.min(axis=1) < SAME_HEAD_SPACES * points[:, 2]) & (
        apart.argmin(axis=0)[nearest] == np.arange(len(points))
    )
    return {head: reported[nearest[head]] for head in np.flatnonzero(is_same).tolist()}


def _advice(system: PrintedSystem, reported: dict[int, Note | UnmatchedHead]) -> np.ndarray:
    advice = no_advice(system.heads)
    if any(isinstance(note, Note) for note in reported.values()):
        advice["belief"] = 0
    for head, note in reported.items():
        beat, quarters = (note.beat, note.quarters) if note.quarters else (np.nan, np.nan)
        clef = CLEFS_BY_NAME.get(note.clef or "", system.heads["clef"][head])
        belief = max(system.heads["belief"][head], PLAYED_BELIEF * isinstance(note, Note))
        advice[head] = (belief, beat, quarters, *spelling_of(note.name), clef, isinstance(note, Note) and note.tied)
    return advice
