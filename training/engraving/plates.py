"""Labels real pages for training by reading them, and trusts the bars that add up. The result is model-labelled."""

import sys
from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np

from scoregaze.io.pictures import Picture, open_documents
from scoregaze.notation.bars import SolvedBar, solve_bars
from scoregaze.notation.reading import read_score
from scoregaze.notation.rhythm.search import ALTERNATING, PLAIN, TRIPLET, Placed
from scoregaze.notation.score import PrintedScore, PrintedStaff, PrintedSystem
from scoregaze.vision.detection import detect
from scoregaze.vision.vocabulary import CLEFS, NO_STEM, TRAITS, Kind, Tuplet, Value
from training.engraving.pages import MARK, MIDDLE_POINTS, PAGE_SPACE_PX, UNKNOWN, LabelledPage, digits

SURE, FAINT = 0.8, 0.1  # a mark between the two is neither taught nor held against the network
SURE_TRAIT, SURE_LENGTH = 0.9, 0.99
CLEAN_COST, CLEAN_MARGIN = 7.0, 2.0
BARLINE_REACH_SPACES = 1.5
NUMBER = ("hundreds", "tens", "units")
LENGTH = ("value", "dotted", "double_dotted", "tuplet")
LINE = ("joined_up", "joined_down")
TRAITS_OF = dict.fromkeys((Kind.ENDING, Kind.MULTI_REST, Kind.TUPLET, Kind.BAR_NUMBER), NUMBER) | {
    Kind.HEAD: tuple(TRAITS)[: tuple(TRAITS).index(LINE[0])],
    Kind.REST: (*LENGTH, "small"),
    Kind.BARLINE: (*LINE, "double", "heavy"),
    Kind.STAFF_START: (*LINE, "braced_up", "braced_down"),
    Kind.METER: (*NUMBER, "value", "lettered"),
    Kind.METRONOME: (*NUMBER, "value", "dotted"),
    **dict.fromkeys(CLEFS, ("ottava",)),
}
# What the network misses of these must not be taught as absent.
OFTEN_MISSED = (*CLEFS, Kind.REST, Kind.METER, Kind.ENDING, Kind.TUPLET, Kind.BAR_NUMBER, Kind.METRONOME)
NO_MARK = -1  # as a kind

Labels = dict[PrintedStaff, np.ndarray]  # of MARK, one for each of the staff's own marks, with x in its spaces


def read_document(source: Path) -> tuple[list[Picture], PrintedScore, Labels]:
    (pictures,) = open_documents(source)
    score = read_score([list(map(detect, pictures))])
    labels = {staff: _as_seen(staff, system) for system in score.systems() for staff in system.staves}
    bars = solve_bars([system for system in score.systems() if not system.is_ossia])
    for bar, after in zip(bars, [*bars[1:], None], strict=False):
        if _is_clean(bar):
            _teach_rhythm(bar, labels)
        if bar.printed.signs.meters and after and _is_clean(after):
            _teach_meter(bar, labels)
    return pictures, score, labels


def _as_seen(staff: PrintedStaff, system: PrintedSystem) -> np.ndarray:
    """What the network is sure of on the clean scan, and barlines as all the staves saw them."""
    marks, labels = staff.marks, np.zeros(len(staff.marks), MARK)
    labels["x"], labels["step"], labels["sure"] = marks["x"], marks["step"], marks["belief"] > SURE
    labels["kind"] = np.where(marks["belief"] > FAINT, marks["kind"], NO_MARK)
    apart = np.abs(staff.system_x(marks["x"])[:, None] - [one.x for one in system.barlines if one.belief > 0.6])
    labels["sure"] |= (marks["kind"] == Kind.BARLINE) & (apart.min(axis=1) < BARLINE_REACH_SPACES)
    for name, classes in TRAITS.items():
        chances = marks[name] if classes > 2 else np.stack([1 - marks[name], marks[name]], axis=1)
        is_known = np.isin(marks["kind"], [kind for kind, own in TRAITS_OF.items() if name in own])
        is_known &= chances.max(axis=1) > (SURE_LENGTH if name in LENGTH else SURE_TRAIT)
        labels[name] = np.where(is_known & labels["sure"], chances.argmax(axis=1), UNKNOWN)
    return labels


def _is_clean(bar: SolvedBar) -> bool:
    return (
        bar.rhythm.quarters == bar.meter.quarters and bar.rhythm.cost < CLEAN_COST and bar.rhythm.margin > CLEAN_MARGIN
    )


def _teach_rhythm(bar: SolvedBar, labels: Labels) -> None:
    system, timed = bar.printed.system, {one.chord: one for one in bar.rhythm.placed}
    voices: dict[tuple[int, int], list[Placed]] = {}
    for chord in bar.symbols.chords:
        staff = system.staves[chord.staff]
        apart = np.abs(staff.system_x(staff.marks["x"]) - chord.x) + np.abs(staff.marks["step"] - chord.step)
        for mark in system.heads["mark"][chord.heads] if chord.heads else [apart.argmin()]:
            if chord in timed or chord.belief < 0.5:
                voices.setdefault((chord.staff, mark), []).extend([timed[chord]] if chord in timed else [])
    for (number, mark), placed in voices.items():
        label = labels[system.staves[number]][mark]
        if not placed:
            label["kind"] = label["kind"] if label["sure"] else NO_MARK
            continue
        dots, stems = max(one.dots for one in placed), {one.chord.stem: one.value for one in placed}
        label["sure"], label["value"] = True, max(stems.values())
        label["dotted"], label["double_dotted"] = dots > 0, dots > 1
        tuplets = {PLAIN: Tuplet.NONE, ALTERNATING: Tuplet.NONE, TRIPLET: Tuplet.TRIPLET}
        label["tuplet"] = max(tuplets.get(one.ratio, Tuplet.OTHER) for one in placed)
        for name, way in (("up", 1), ("down", -1)) if placed[0].chord.heads else ():
            label[name] = (
                min(stems[way], Value.SIXTY_FOURTH) if way in stems else NO_STEM if label[name] == NO_STEM else UNKNOWN
            )


def _teach_meter(bar: SolvedBar, labels: Labels) -> None:
    """The meter that the bars add up to, if the sign may be read so."""
    left, right = bar.printed.left.x, bar.printed.right.x
    known = digits(bar.meter.beats) | {"value": bar.meter.unit.bit_length() - 1, "lettered": bar.meter.lettered}
    for staff in bar.printed.system.staves if bar.meter in bar.printed.signs.meters else ():
        xs = staff.system_x(staff.marks["x"])
        for name, value in (known | {"sure": True}).items():
            labels[staff][name][(labels[staff]["kind"] == Kind.METER) & (xs > left) & (xs < right)] = value


def labelled_page(picture: Picture, systems: Iterable[PrintedSystem], labels: Labels) -> LabelledPage:
    staves = [staff for system in systems for staff in system.staves]
    spaces = np.array([staff.curve.space for staff in staves])
    scale = PAGE_SPACE_PX / float(np.median(spaces))
    size_px = (round(picture.width * scale), round(picture.height * scale))
    pixels = cv2.resize(picture.pixels(2 * scale), size_px, interpolation=cv2.INTER_AREA)
    pixels = cv2.convertScaleAbs(pixels, alpha=255 / float(np.median(pixels)))
    marks = [labels[staff][labels[staff]["kind"] != NO_MARK] for staff in staves]
    for index, (staff, own) in enumerate(zip(staves, marks, strict=True)):
        own["staff"], own["x"] = index, staff.curve.point(own["x"], own["step"])[:, 0] * scale - 0.5
    middles = np.array([staff.lines(MIDDLE_POINTS)[2] for staff in staves]) * scale - 0.5
    return LabelledPage(pixels, middles, spaces * scale, np.concatenate(marks), ~np.isin(list(Kind), OFTEN_MISSED))


def label_folder(plates: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for source in sorted(plates.glob("*.pdf")):
        pictures, score, labels = read_document(source)
        for index, (picture, page) in enumerate(zip(pictures, score.pages, strict=True)):
            if page.systems:
                labelled_page(picture, page.systems, labels).save(folder / f"{source.stem}-{index}")


if __name__ == "__main__":
    label_folder(Path(sys.argv[1]), Path(sys.argv[2]))
