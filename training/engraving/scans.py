"""Labels real scans for training, by aligning them with their MIDI files. The result is model-labelled.

The folder holds truth files, each naming a PDF and a MIDI file and marking the beats of each system.
"""

import sys
from pathlib import Path

import cv2
import numpy as np

from scoregaze.aligning.bars.stretches import AlignedBar
from scoregaze.aligning.bars.timing import time_bars
from scoregaze.aligning.model.parameters import Parameters
from scoregaze.aligning.model.phrases import INSERTED
from scoregaze.aligning.notes.links import Links, link_heads
from scoregaze.aligning.search.locating import Search
from scoregaze.evaluation.truth import Case, TrueBeat, read_cases
from scoregaze.hints import Hints
from scoregaze.io.pictures import Picture, open_documents
from scoregaze.notation.reading import read_score
from scoregaze.notation.score import PrintedSystem
from scoregaze.notation.spelling import natural_pitch
from scoregaze.reference import load_reference
from scoregaze.reference.onsets import NO_NOTE, Onsets
from scoregaze.vision.detection import detect
from scoregaze.vision.staves import DetectedStaff
from scoregaze.vision.systems import DetectedSystem
from scoregaze.vision.vocabulary import LINE_TRAITS, Kind
from training.engraving.pages import MARK, MIDDLE_POINTS, PAGE_SPACE_PX, UNKNOWN, LabelledPage, mark

TUNING_PIECES = ("mendelssohn_op62no3", "tchaikovsky_season08")  # never trained on
SURE = 0.75
DOUBTFUL_HEAD = 0.5  # a fainter head that the file does not play is taught as no head
BEAT_AGREEMENT = 0.7
BEAT_SEC = 0.04

Mark = tuple[float, float, Kind, bool, dict[str, int]]  # x along the staff, step, kind, sure, traits


def label_folder(scans: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for case in read_cases(scans):
        if not case.name.startswith(TUNING_PIECES):
            _label_edition(case, folder)


def _label_edition(case: Case, folder: Path) -> None:
    (pictures,) = open_documents(case.source)
    detections = list(map(detect, pictures))
    score = read_score([detections])
    if not (systems := list(score.systems())):
        return
    located = Search(load_reference(case.midi), Hints(), Parameters()).locate(systems)
    onsets = located.states.onsets
    _, bars = time_bars(systems, located.verdict.placements, onsets)
    linked = link_heads(bars, located.hypotheses, located.states)
    for truth in case.pages:
        beats = [beat for system in truth.whole_systems for beat in system.beats]
        picture, staves = pictures[truth.index], []
        detected = [one for sheet in detections[truth.index].sheets for one in sheet.systems]
        for system, seen in zip(score.pages[truth.index].systems, detected, strict=True):
            links = linked.get(system)
            is_trusted = links and _keeps_the_beats(system, links, onsets, beats, truth.width / picture.width)
            for number, staff in enumerate(seen.staves):
                heads = _unaligned_heads(staff)
                if links and is_trusted:
                    heads = _aligned_heads(system, number, links)
                    heads += _implied_heads(system, number, bars[system], links, onsets)
                staves.append((staff, heads + _signs(seen, number, system.music_x)))
        if staves:
            _page(picture, staves).save(folder / f"{case.name}-{truth.index}")


def _keeps_the_beats(system: PrintedSystem, links: Links, onsets: Onsets, beats: list[TrueBeat], scale: float) -> bool:
    points = system.staves[0].curve.point(system.heads["x"]) * scale
    seconds = onsets.reference.seconds(links.reached)
    agree = []
    for beat in beats:
        corners = beat.outline
        if len(points) and corners[:, 1].min() < points[0, 1] < corners[:, 1].max():
            xs = points[np.abs(seconds - beat.times_sec[0]) < BEAT_SEC, 0]
            agree.append(bool(np.any((xs > corners[:, 0].min()) & (xs < corners[:, 0].max()))))
    return sum(agree) >= BEAT_AGREEMENT * len(agree)


def _if_sure(probabilities: np.ndarray) -> int:
    classes = probabilities if np.ndim(probabilities) else np.array([1 - probabilities, probabilities])
    return int(classes.argmax()) if classes.max() > 0.9 else UNKNOWN


def _aligned_heads(system: PrintedSystem, number: int, links: Links) -> list[Mark]:
    seen, clefs = system.head_marks(), links.hypothesis.assumed["clef"]
    found: list[Mark] = []
    for index in np.flatnonzero(system.heads["staff"] == number):
        head = system.heads[index]
        if links.notes[index] == NO_NOTE:
            found += [(head["staff_x"], head["step"], Kind.HEAD, False, {})] * bool(head["belief"] > DOUBTFUL_HEAD)
            continue
        octaves, steps = divmod(int(links.degrees[index] - clefs[index] - head["step"]) + 3, 7)
        own = seen[index]
        traits = {name: _if_sure(own[name]) for name in ("value", "dotted", "small", "accidental")}
        traits |= {
            "tied": int(links.tied[index]) if links.tied[index] or head["tied"] < 0.7 else UNKNOWN,
            "ottava": octaves % 3,
            "stroked": UNKNOWN if index in links.behind else 0,
        }
        # Within the staff, a head a step from its note is a misprint or a slip of the decoder's.
        found.append(
            (head["staff_x"], head["step"] + steps - 3, Kind.HEAD, steps == 3 or abs(head["step"]) > 6, traits)
        )
    return found


def _implied_heads(
    system: PrintedSystem, number: int, bars: list[AlignedBar], links: Links, onsets: Onsets
) -> list[Mark]:
    """Where the file has a note and nothing was seen, there may be a head all the same."""
    mine = links.hypothesis[system.heads["staff"] == number]
    shown = set(links.pitches[links.notes != NO_NOTE] + 128 * system.heads["column"][links.notes != NO_NOTE])
    found: list[Mark] = []
    for bar in bars if len(mine.heads) else []:
        for column, onset in enumerate(bar.onsets, bar.columns.start):
            near = mine.assumed[np.argmin(np.abs(mine.heads["column"] - column))]
            steps = np.arange(-14, 15)
            x = float(system.staves[number].staff_x(system.columns_x[column]))
            for pitch in np.flatnonzero(onsets.struck[:, onset]) if onset != INSERTED else []:
                step = steps[np.abs(natural_pitch(near["clef"] + 7 * near["octave"] + steps) - pitch).argmin()]
                found += [
                    (x + aside, step, Kind.HEAD, False, {}) for aside in (-1, 0, 1) if pitch + 128 * column not in shown
                ]
    return found


def _unaligned_heads(staff: DetectedStaff) -> list[Mark]:
    return [
        (head["x"], head["step"], Kind.HEAD, head["belief"] > SURE, {})
        for head in staff.of_kind(Kind.HEAD, belief=0.05)
    ]


def _signs(system: DetectedSystem, number: int, music_x: float) -> list[Mark]:
    """The other symbols as they were seen on the clean scan, and barlines as all the staves saw them."""
    staff = system.staves[number]
    found: list[Mark] = []
    barlines = system.barlines()
    for sign in staff.marks[staff.marks["kind"] != Kind.HEAD]:
        kind, is_sure = Kind(sign["kind"]), sign["belief"] > (0.4 if sign["x"] < music_x + 1 else SURE)
        if kind == Kind.BARLINE:
            shared = min(barlines, key=lambda barline: abs(system.staff_x(number, np.array(barline.x)) - sign["x"]))
            is_sure = shared.belief > 0.6
            if shared.belief < 0.4:
                continue
        traits = (
            {name: _if_sure(sign[name]) for name in LINE_TRAITS} if kind in (Kind.BARLINE, Kind.STAFF_START) else {}
        )
        found.append((sign["x"], sign["step"], kind, is_sure, traits))
    return found


def _page(picture: Picture, staves: list[tuple[DetectedStaff, list[Mark]]]) -> LabelledPage:
    scale = PAGE_SPACE_PX / float(np.median([staff.curve.space for staff, _ in staves]))
    size_px = (round(picture.width * scale), round(picture.height * scale))
    pixels = cv2.resize(picture.pixels(2 * scale), size_px, interpolation=cv2.INTER_AREA)
    pixels = cv2.convertScaleAbs(pixels, alpha=255 / float(np.median(pixels)))
    marks = [
        mark(index, staff.curve.point(x, step)[0] * scale - 0.5, step, kind, bool(sure), **traits)
        for index, (staff, own) in enumerate(staves)
        for x, step, kind, sure, traits in own
    ]
    middles = np.array([staff.line(0, MIDDLE_POINTS) for staff, _ in staves]) * scale - 0.5
    return LabelledPage(
        pixels, middles, np.array([staff.curve.space for staff, _ in staves]) * scale, np.array(marks, MARK)
    )


if __name__ == "__main__":
    label_folder(Path(sys.argv[1]), Path(sys.argv[2]))
