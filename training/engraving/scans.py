"""Labels real scans for training, by aligning them with their MIDI files. The result is model-labelled.

The folder holds truth files, each naming a PDF and a MIDI file and marking the beats of each system.
"""

import sys
from pathlib import Path

import numpy as np

from scoregaze.aligning.bars.stretches import AlignedBar
from scoregaze.aligning.bars.timing import time_bars
from scoregaze.aligning.model.parameters import Parameters
from scoregaze.aligning.model.phrases import INSERTED
from scoregaze.aligning.notes.links import Links, link_heads
from scoregaze.aligning.search.locating import Search
from scoregaze.evaluation.truth import Case, TrueBeat, read_cases
from scoregaze.hints import Hints
from scoregaze.notation.pitches import plain_pitches
from scoregaze.notation.score import PrintedSystem
from scoregaze.notation.spelling import natural_pitch
from scoregaze.reference import load_reference
from scoregaze.reference.onsets import NO_NOTE, Onsets
from scoregaze.vision.vocabulary import Kind
from training.engraving.pages import MARK, UNKNOWN, mark
from training.engraving.plates import NO_MARK, Labels, labelled_page, read_document

TUNING_PIECES = ("mendelssohn_op62no3", "tchaikovsky_season08")  # never trained on
DOUBTFUL_HEAD = 0.5  # a fainter head that the file does not play is taught as no head
BEAT_AGREEMENT = 0.7
BEAT_SEC = 0.04


def label_folder(scans: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for case in read_cases(scans):
        if not case.name.startswith(TUNING_PIECES):
            _label_edition(case, folder)


def _label_edition(case: Case, folder: Path) -> None:
    pictures, score, labels = read_document(case.source)
    if not (systems := list(score.systems())):
        return
    located = Search(load_reference(case.midi), Hints(), Parameters()).locate(systems)
    onsets = located.states.onsets
    _, bars = time_bars(systems, located.verdict.placements, onsets)
    linked = link_heads(bars, located.hypotheses, located.states)
    for truth in case.pages:
        beats = [beat for system in truth.whole_systems for beat in system.beats]
        picture, own = pictures[truth.index], score.pages[truth.index].systems
        for system in own:
            links = linked.get(system)
            if links and _keeps_the_beats(system, links, onsets, beats, truth.width / picture.width):
                _confirm_heads(system, links, labels)
                for number, staff in enumerate(system.staves):
                    implied = np.array(_implied_heads(system, number, bars[system], links, onsets), MARK)
                    labels[staff] = np.concatenate([labels[staff], implied])
        if own:
            labelled_page(picture, own, labels).save(folder / f"{case.name}-{truth.index}")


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


def _confirm_heads(system: PrintedSystem, links: Links, labels: Labels) -> None:
    """A head that the file plays is sure, however faint, and the file says where it stands."""
    clefs = links.hypothesis.assumed["clef"]
    is_as_printed = (links.pitches - links.hypothesis.assumed["transposition"] - plain_pitches(system.heads)) % 12 == 0
    for index, head in enumerate(system.heads):
        label = labels[system.staves[head["staff"]]][head["mark"]]
        if links.notes[index] == NO_NOTE:
            label["kind"] = Kind.HEAD if head["belief"] > DOUBTFUL_HEAD or label["sure"] else NO_MARK
            continue
        octaves, steps = divmod(int(links.degrees[index] - clefs[index] - head["step"]) + 3, 7)
        # Within the staff, a head a step from its note is a misprint or a slip of the decoder's.
        label["kind"], label["sure"] = Kind.HEAD, steps == 3 or abs(head["step"]) > 6
        label["step"], label["ottava"] = head["step"] + steps - 3, octaves % 3
        label["accidental"] = label["accidental"] if is_as_printed[index] else UNKNOWN
        label["tied"] = int(links.tied[index]) if links.tied[index] or head["tied"] < 0.7 else UNKNOWN


def _implied_heads(
    system: PrintedSystem, number: int, bars: list[AlignedBar], links: Links, onsets: Onsets
) -> list[tuple[float, ...]]:
    """Where the file has a note and nothing was seen, there may be a head all the same."""
    mine = links.hypothesis[system.heads["staff"] == number]
    shown = set(links.pitches[links.notes != NO_NOTE] + 128 * system.heads["column"][links.notes != NO_NOTE])
    found: list[tuple[float, ...]] = []
    for bar in bars if len(mine.heads) else []:
        for column, onset in enumerate(bar.onsets, bar.columns.start):
            near = mine.assumed[np.argmin(np.abs(mine.heads["column"] - column))]
            steps = np.arange(-14, 15)
            x = float(system.staves[number].staff_x(system.columns_x[column]))
            for pitch in np.flatnonzero(onsets.struck[:, onset]) if onset != INSERTED else []:
                step = steps[np.abs(natural_pitch(near["clef"] + 7 * near["octave"] + steps) - pitch).argmin()]
                found += [
                    mark(0, x + aside, step, Kind.HEAD, False)
                    for aside in (-1, 0, 1)
                    if pitch + 128 * column not in shown
                ]
    return found


if __name__ == "__main__":
    label_folder(Path(sys.argv[1]), Path(sys.argv[2]))
