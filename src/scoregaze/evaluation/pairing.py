"""Which reported system, staff and head stands for which true one. Distances are in the truth's staff spaces.

Whatever is reported inside a system that is not whole is set aside, and counts neither way.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scoregaze.evaluation.truth import TruePage, TrueSystem
from scoregaze.result import Note, Page, System

HEAD_SPACES = 0.6
STRAY_SPACES = 0.4  # of a middle line, on average
STAFF_END_SPACES = 2.5


@dataclass(frozen=True, eq=False)
class Claim:
    """A reported system, in the truth's coordinates."""

    system: System
    middles: list[np.ndarray]
    heads: np.ndarray
    around: TrueSystem | None


@dataclass(frozen=True)
class TrueStaff:
    system: TrueSystem
    index: int


@dataclass(frozen=True)
class ClaimedStaff:
    claim: Claim
    index: int


def distances_to_line(points: np.ndarray, line: np.ndarray) -> np.ndarray:
    starts, segments = line[:-1], np.diff(line, axis=0)
    offsets = points[:, None] - starts
    along = np.sum(offsets * segments, axis=2) / np.maximum(np.sum(segments**2, axis=1), 1e-12)
    return np.linalg.norm(offsets - along.clip(0, 1)[..., None] * segments, axis=2).min(axis=1)


def is_same_staff(true: np.ndarray, reported: np.ndarray, space: float) -> bool:
    return bool(
        max(np.linalg.norm(true[end] - reported[end]) for end in (0, -1)) <= STAFF_END_SPACES * space
        and distances_to_line(true[1:-1], reported).mean() <= STRAY_SPACES * space
    )


def _counts(system: TrueSystem | None) -> bool:
    return system is None or system.whole


class Pairing:
    def __init__(self, truth: TruePage, page: Page | None) -> None:
        self.truth = truth
        scale = truth.width / page.width if page else 1
        claims = [self._claim(system, scale) for system in page.systems] if page else []
        self.claims = [claim for claim in claims if claim.system.start is not None and _counts(claim.around)]
        self.staves = [
            ClaimedStaff(claim, index)
            for claim in claims
            for index, middle in enumerate(claim.middles)
            if _counts(truth.system_around(middle))
        ]
        self.notes: list[tuple[ClaimedStaff, Note]] = [
            (ClaimedStaff(claim, note.staff), note) for claim in self.claims for note in claim.system.notes
        ]
        self.true_staves = [
            TrueStaff(system, index) for system in truth.whole_systems for index in range(len(system.staves))
        ]
        self.true_notes = [(system, note) for system in truth.whole_systems for note in system.notes]

    def _claim(self, system: System, scale: float) -> Claim:
        middles = [scale * np.array(staff.lines[2]) for staff in system.staves]
        heads = scale * np.array([(note.x, note.y) for note in system.notes]).reshape(-1, 2)
        return Claim(system, middles, heads, self.truth.system_around(heads if len(heads) else np.vstack(middles)))

    def claims_on(self, system: TrueSystem) -> list[Claim]:
        """Those inside its outline. Without one, those that reading order could put in its place."""
        if system.outline is not None:
            return [claim for claim in self.claims if claim.around is system]
        place, surplus = self.truth.systems.index(system), len(self.claims) - len(self.truth.systems)
        earliest, latest = sorted((place, place + surplus))
        return self.claims[max(earliest, 0) : latest + 1]

    @cached_property
    def found_staves(self) -> dict[TrueStaff, ClaimedStaff]:
        return {
            true: staff
            for true in self.true_staves
            for staff in self.staves
            if is_same_staff(true.system.staves[true.index], staff.claim.middles[staff.index], true.system.space)
        }

    @cached_property
    def found_notes(self) -> dict[int, int]:
        """From indices of `true_notes` to those of `notes`: one to one, the nearest pairs first."""
        heads = np.vstack([np.zeros((0, 2)), *(claim.heads for claim in self.claims)])
        near = []
        for true, (system, note) in enumerate(self.true_notes):
            spaces = np.linalg.norm(heads - note[:2], axis=1) / system.space
            near += [(spaces[head], true, head) for head in np.flatnonzero(spaces <= HEAD_SPACES).tolist()]
        pairs: dict[int, int] = {}
        used = set()
        for _, true, head in sorted(near):
            if true not in pairs and head not in used:
                pairs[true] = head
                used.add(head)
        return pairs
