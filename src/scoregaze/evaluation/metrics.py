"""The figures of one page. A figure is left out where the truth has nothing to hold it against."""

from collections.abc import Iterable, Sequence

import numpy as np

from scoregaze.evaluation.counts import Count
from scoregaze.evaluation.pairing import Claim, Pairing, TrueStaff, distances_to_line
from scoregaze.evaluation.truth import ANY_PITCH, TrueBeat, TrueSystem, encloses

BEAT_SEC = 0.04
INSTANTS_PER_SEC = 50


def end_to_end(pairing: Pairing, end_sec: float) -> dict[str, Count]:
    """What one stage misses counts against every later one."""
    counts = {}
    if pairing.true_staves:
        counts["staves"] = _staves(pairing)
    if numbered := [system for system in pairing.truth.whole_systems if system.measures]:
        right = sum(any(_has_bars(claim, system) for claim in pairing.claims_on(system)) for system in numbered)
        # A system that is missed counts as a wrong answer, so that this is an accuracy at best.
        counts["measures"] = Count(right, max(len(pairing.claims), len(numbered)), len(numbered))
    if pairing.true_notes:
        counts |= _notes(pairing, range(len(pairing.true_notes)), len(pairing.notes))
    readings = range(len(pairing.truth.systems[0].spans_sec) if pairing.truth.systems else 1)
    return counts | max((_times(pairing, one, end_sec) for one in readings), key=lambda times: times["passage"].right)


def as_published(pairing: Pairing) -> dict[str, Count]:
    """Subsequences on the staves that were found, and notes on the staves whose subsequence is right."""
    if not pairing.true_staves:
        return {}
    found = {true: staff for true, staff in pairing.found_staves.items() if true.system.measures}
    matched = {true: staff for true, staff in found.items() if _has_bars(staff.claim, true.system)}
    counts = {"staves": _staves(pairing), "measures": Count(len(matched), len(found), len(found))}
    staves, systems = set(matched.values()), {true.system for true in matched}
    true_notes = []
    for index, (system, note) in enumerate(pairing.true_notes):
        if system not in systems:
            continue
        # The truth does not say which staff a head is on: that of the note reported on it, or else the nearest.
        paired = pairing.found_notes.get(index)
        if _nearest_staff(system, note[:2]) in matched if paired is None else pairing.notes[paired][0] in staves:
            true_notes.append(index)
    if pairing.true_notes:
        counts |= _notes(pairing, true_notes, sum(staff in staves for staff, _ in pairing.notes))
    return counts


def _nearest_staff(system: TrueSystem, point: np.ndarray) -> TrueStaff:
    return TrueStaff(system, int(np.argmin([distances_to_line(point[None], line) for line in system.staves])))


def _has_bars(claim: Claim, system: TrueSystem) -> bool:
    return (claim.system.first_measure, claim.system.last_measure) == system.measures


def _staves(pairing: Pairing) -> Count:
    return Count(len(pairing.found_staves), len(pairing.staves), len(pairing.true_staves))


def _notes(pairing: Pairing, true_notes: Sequence[int], reported: int) -> dict[str, Count]:
    pitches = [
        (pairing.true_notes[index][1][2], pairing.notes[pairing.found_notes[index]][1].pitch)
        for index in true_notes
        if index in pairing.found_notes
    ]
    return {
        "noteheads": Count(len(pitches), reported, len(true_notes)),
        "pitches": Count(sum(true in (ANY_PITCH, said) for true, said in pitches), reported, len(true_notes)),
    }


def _times(pairing: Pairing, reading: int, end_sec: float) -> dict[str, Count]:
    """The figures that need only times, if the page is taken for that time through the music."""
    whole = pairing.truth.whole_systems
    on_page = _instants((system.spans_sec[reading] for system in whole), end_sec)
    in_doubt = _instants((system.spans_sec[reading] for system in pairing.truth.systems), end_sec) - on_page
    reported = _instants((_span_sec(claim) for claim in pairing.claims), end_sec) - in_doubt
    placed = sum(
        any(
            np.abs(np.minimum(_span_sec(claim), (np.inf, end_sec)) - system.spans_sec[reading]).max()
            <= system.slack_sec
            for claim in pairing.claims_on(system)
        )
        for system in whole
    )
    beats = [_is_on_beat(pairing.claims_on(system), beat, reading) for system in whole for beat in system.beats]
    return {
        "passage": Count(len(reported & on_page), len(reported), len(on_page)),
        "systems": Count(placed, len(pairing.claims), len(whole)),
        "beats": Count(sum(beats), len(beats), len(beats)),
    }


def _span_sec(claim: Claim) -> np.ndarray:
    return np.array([claim.system.start, claim.system.end])


def _instants(spans_sec: Iterable[np.ndarray], end_sec: float) -> set[int]:
    limit = int(end_sec * INSTANTS_PER_SEC) + 1
    return {
        instant for span in spans_sec for instant in range(*np.rint(span * INSTANTS_PER_SEC).clip(0, limit).astype(int))
    }


def _is_on_beat(claims: list[Claim], beat: TrueBeat, reading: int) -> bool:
    """Whether at least half of the notes reported at a beat's time are where the beat is."""
    heads = [
        head
        for claim in claims
        for head, note in zip(claim.heads, claim.system.notes, strict=True)
        if abs(note.onset - beat.times_sec[reading]) <= BEAT_SEC
    ]
    return bool(heads and encloses(beat.outline, np.array(heads)).mean() >= 0.5)
