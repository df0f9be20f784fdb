"""Adds up the readings of one sheet. Everything here is on the paper, where x runs along the staves."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from scoregaze.result import Measure, Note, Staff, System, UnmatchedHead
from scoregaze.shapes import band, places
from scoregaze.tracking.warp import SPACE

SAME_HEAD = 0.7 * SPACE
SAME_ONSET_SEC = 0.03
FURTHER = 1.5 * SPACE  # a bar that reaches this far beyond a system adds to it
FIRST_CREDIT = 1.5  # so that one reading never overturns another as good
MOST_CREDIT = 4.0
FULLER = 1.05
MUCH_FULLER = 1.5
FAIR_CONTEST = 0.8  # a reading with fewer of a system's notes than this cannot overturn it


@dataclass(frozen=True)
class KnownSystem:
    """A system, with the credit of its place in the file and of each note's label, in good readings."""

    name: str
    system: System
    credit: float
    note_credits: list[float]
    fullest: int  # notes in the reading that gave the staves and bars


def add_reading(
    known_systems: list[KnownSystem], systems: list[System], name: str, serials: Iterator[int]
) -> list[KnownSystem]:
    """The systems of the sheet `name` after one more reading, from the top. `serials` numbers new systems and notes."""
    for system in systems:
        rivals = [one for one in known_systems if overlap(one.system, system)]
        others = [one for one in known_systems if not any(one is rival for rival in rivals)]
        known_systems = others + _settle(rivals, system, name, serials)
    ordered = sorted(known_systems, key=lambda one: band(one.system)[:, 0].min())
    return sorted(ordered, key=lambda one: sum(_is_above(other.system, one.system) for other in known_systems))


def discredited(known: KnownSystem) -> KnownSystem:
    """So that a better reading overrules it wherever the two differ."""
    return replace(known, credit=0, note_credits=[0] * len(known.note_credits), fullest=0)


def overlap(one: System, other: System) -> bool:
    (left, right), (other_left, other_right) = _ends(one), _ends(other)
    return min(right, other_right) > max(left, other_left) and not (_is_above(one, other) or _is_above(other, one))


def agree(one: System, other: System) -> bool:
    """Whether two readings put the heads that they share at the same time."""
    pairs = _pairs(one.notes, other.notes)
    same = sum(
        abs(one.notes[mine].onset - other.notes[theirs].onset) < SAME_ONSET_SEC for theirs, mine in pairs.items()
    )
    return 2 * same > len(pairs)


def _ends(system: System) -> tuple[float, float]:
    line = system.staves[0].lines[2]
    return line[0][0], line[-1][0]


def _is_above(one: System, other: System) -> bool:
    x = np.median([*_ends(one), *_ends(other)])
    bottom, top = (np.interp(x, *np.array(line).T) for line in (one.staves[-1].lines[4], other.staves[0].lines[0]))
    return bool(bottom < top + SPACE)


def _weight(system: System) -> float:
    """About 1 for a clean reading."""
    return system.confidence * (len(system.notes) / max(len(system.notes) + len(system.unmatched), 1)) ** 3


def _pairs(known: list[Note], read: Sequence[Note | UnmatchedHead]) -> dict[int, int]:
    """For each head that was read, the known one at its place."""
    distances = np.linalg.norm(places(read)[:, None] - places(known), axis=2)
    pairs: dict[int, int] = {}
    for new, old in sorted(np.argwhere(distances < SAME_HEAD).tolist(), key=lambda pair: distances[*pair]):
        if new not in pairs and old not in pairs.values():
            pairs[new] = old
    return pairs


def _settle(rivals: list[KnownSystem], system: System, name: str, serials: Iterator[int]) -> list[KnownSystem]:
    """What is known of a place after `system` was read where `rivals` are."""
    weight, known = _weight(system), [note for one in rivals for note in one.system.notes]
    if rivals and all(len(one.system.staves) == len(system.staves) and agree(one.system, system) for one in rivals):
        system = replace(system, notes=[replace(note, id="") for note in system.notes])
        for one in rivals:  # more than one if parts of the system were seen apart
            joined = _joined(one, system, serials)
            system = joined.system
        return [joined]
    if known and len(system.notes) < MUCH_FULLER * len(known):
        if len(system.notes) < FAIR_CONTEST * len(known):
            return rivals
        if max(one.credit for one in rivals if one.system.notes) >= weight:
            return [replace(one, credit=one.credit - weight) for one in rivals]
    name = rivals[0].name if rivals else f"{name}s{next(serials)}"
    pairs = _pairs(known, system.notes)
    notes = [
        replace(note, id=known[pairs[index]].id if index in pairs else f"{name}n{next(serials)}")
        for index, note in enumerate(system.notes)
    ]
    credit = FIRST_CREDIT * weight
    return [KnownSystem(name, replace(system, notes=notes), credit, [credit] * len(notes), len(notes))]


def _label(note: Note) -> tuple[int, float, int]:
    return note.pitch, note.onset, note.staff


def _joined(known: KnownSystem, read: System, serials: Iterator[int]) -> KnownSystem:
    weight, notes, credits = _weight(read), list(known.system.notes), list(known.note_credits)
    pairs = _pairs(notes, read.notes)
    # One note of the file, put on two different heads, is a dispute too.
    elsewhere = {_label(note): index for index, note in enumerate(notes) if index not in pairs.values()}
    for index, note in enumerate(read.notes):
        old = pairs[index] if index in pairs else elsewhere.pop(_label(note), None)
        if old is None:
            notes.append(replace(note, id=note.id or f"{known.name}n{next(serials)}"))
            credits.append(FIRST_CREDIT * weight)
        elif index in pairs and _label(note) == _label(notes[old]):
            credits[old] = min(credits[old] + weight, MOST_CREDIT)
        elif credits[old] >= weight:
            credits[old] -= weight
        else:
            notes[old], credits[old] = replace(note, id=notes[old].id), FIRST_CREDIT * weight
    order = sorted(range(len(notes)), key=lambda index: (notes[index].onset, notes[index].x))
    is_fuller = len(read.notes) > FULLER * known.fullest
    system = _extended(read, known.system) if is_fuller else _extended(known.system, read)
    explained = _pairs(notes, system.unmatched)
    system = replace(
        system,
        notes=[notes[index] for index in order],
        unmatched=[head for index, head in enumerate(system.unmatched) if index not in explained],
        confidence=max(known.system.confidence, read.confidence),
    )
    credit, fullest = min(known.credit + weight, MOST_CREDIT), len(read.notes) if is_fuller else known.fullest
    return KnownSystem(known.name, system, credit, [credits[index] for index in order], fullest)


def _extended(system: System, other: System) -> System:
    """`system`, with the staves and bars of `other` where that has notes beyond its ends: one may be a speck."""
    (left, right), xs = _ends(system), places(other.notes)[:, 0]
    before = [bar for bar in other.measures if _span(bar)[0] < left - FURTHER] if np.sum(xs < left) > 1 else []
    after = [bar for bar in other.measures if _span(bar)[1] > right + FURTHER] if np.sum(xs > right) > 1 else []
    if not before and not after:
        return system
    first, last = _span(before[-1])[1] if before else -np.inf, _span(after[0])[0] if after else np.inf
    between = [bar for bar in system.measures if first < np.mean(_span(bar)) < last]
    opening, closing = other if before else system, other if after else system
    return replace(
        system,
        staves=[_spliced(*staves) for staves in zip(system.staves, other.staves, strict=True)],
        measures=before + between + [bar for bar in after if bar not in before],
        start=opening.start,
        first_measure=opening.first_measure,
        end=closing.end,
        last_measure=closing.last_measure,
    )


def _span(bar: Measure) -> tuple[float, float]:
    return bar.outline[0][0], bar.outline[len(bar.outline) // 2 - 1][0]


def _spliced(staff: Staff, other: Staff) -> Staff:
    lines = []
    for mine, theirs in zip(staff.lines, other.lines, strict=True):
        points = np.array(sorted(mine + [point for point in theirs if not mine[0][0] <= point[0] <= mine[-1][0]]))
        xs = np.linspace(points[0, 0], points[-1, 0], len(mine))
        lines.append(np.c_[xs, np.interp(xs, *points.T)].tolist())
    return Staff(lines, staff.part)
