"""The geometry of a result's parts, as arrays."""

from collections.abc import Iterable

import numpy as np

from scoregaze.result import Note, System, UnmatchedHead

HEAD_ASPECT, WHOLE_HEAD_ASPECT = 1.25, 1.7
SMALL_HEAD_SPACES = 0.7


def staff_space(system: System) -> float:
    lines = np.array(system.staves[-1].lines)
    return float(np.linalg.norm(lines[4] - lines[0], axis=1).mean() / 4)


def is_mirrored(system: System) -> bool:
    """Whether the picture shows it as a mirror would."""
    top, *_, bottom = np.array(system.staves[0].lines)
    return bool(np.linalg.det([top[-1] - top[0], np.sum(bottom - top, axis=0)]) < 0)


def band(system: System) -> np.ndarray:
    """The outline of a system's staves."""
    return np.array(system.staves[0].lines[0] + system.staves[-1].lines[4][::-1])


def head_box(head: Note | UnmatchedHead) -> tuple[float, float, float, float]:
    """Left, top, right, bottom."""
    half_height = (head.size or 0) / 2
    half_width = half_height * (WHOLE_HEAD_ASPECT if head.value == "whole" else HEAD_ASPECT)
    return head.x - half_width, head.y - half_height, head.x + half_width, head.y + half_height


def places(heads: Iterable[Note | UnmatchedHead]) -> np.ndarray:
    return np.array([(head.x, head.y) for head in heads]).reshape(-1, 2)


def note_places(systems: Iterable[System]) -> np.ndarray:
    return places(note for system in systems for note in system.notes)
