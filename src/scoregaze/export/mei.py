"""MEI: measures and notes, each tied to its zone on the picture."""

import itertools
import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from scoregaze.export.job import Job, one_file
from scoregaze.io.outputs import link_from
from scoregaze.io.pictures import Picture
from scoregaze.reference import Reference, load_reference
from scoregaze.result import Measure, Note, Page, System
from scoregaze.shapes import head_box, is_mirrored, places

ID = "{http://www.w3.org/XML/1998/namespace}id"
CLEFS = {
    "treble": ("G", "2"),
    "bass": ("F", "4"),
    "soprano": ("C", "1"),
    "mezzo-soprano": ("C", "2"),
    "alto": ("C", "3"),
    "tenor": ("C", "4"),
    "baritone": ("C", "5"),
}
DURATIONS = {"whole": 1, "half": 2, "quarter": 4, "eighth": 8, "sixteenth": 16, "shorter": 32}
ACCIDENTALS = {"bb": "ff", "b": "f", "": "n", "#": "s", "##": "x"}
SOUNDING_ACCIDENTALS = ACCIDENTALS | {"##": "ss"}
OVERLAP_SHARE = 0.4  # a triplet's notes are this much shorter than they look, at most
ROUNDING_QUARTERS = 0.01


@one_file
def write_mei(job: Job, path: Path) -> None:
    root = Element("mei", xmlns="http://www.music-encoding.org/ns/mei", meiversion="5.0")
    description = SubElement(SubElement(root, "meiHead"), "fileDesc")
    title = "".join(filter(str.isprintable, Path(job.midi.name).stem))
    SubElement(SubElement(description, "titleStmt"), "title").text = title
    SubElement(description, "pubStmt")
    pages = job.alignment.pages
    links = _links(path, [picture for _, picture in job.pages()]) if job.originals.pictures else [None] * len(pages)
    order = sorted(range(len(pages)), key=lambda index: _start_sec(pages[index]))  # photos come in any order
    writer = _Writer(SubElement(root, "music"), [pages[index] for index in order], load_reference(job.midi))
    for index in order:
        writer.add_page(index, pages[index], links[index])
    ElementTree.indent(root)
    ElementTree.ElementTree(root).write(path, encoding="utf-8", xml_declaration=True)


def _links(path: Path, pictures: list[Picture]) -> list[str | None]:
    """Each picture's address, as seen from the file at `path`. None if it is not on disk."""
    links: list[str | None] = []
    pages_so_far = Counter[Path | None]()
    for picture in pictures:
        pages_so_far[picture.path] += 1
        place = f"#page={pages_so_far[picture.path]}" if picture.unit == "pt" else ""
        links.append(quote(os.fsencode(link_from(path, picture.path))) + place if picture.path else None)
    return links


def _start_sec(page: Page) -> float:
    return min((system.start for system in page.systems if system.start is not None), default=np.inf)


def _ties(systems: list[System]) -> dict[str, str]:
    """By the id of the head where each tie starts, that of the head where it ends. The two share a MIDI note."""
    ties: dict[str, str] = {}
    latest: dict[tuple[int, ...], Note] = {}
    for note in sorted((note for system in systems for note in system.notes), key=lambda note: note.onset):
        for sound in map(tuple, note.midi):
            if note.tied and sound in latest and latest[sound].onset < note.onset:
                ties[latest[sound].id] = note.id
            latest[sound] = note
    return ties


class _Shape(NamedTuple):
    """What the notes of one chord share."""

    onset_sec: float
    is_main: bool  # and not a grace note
    value: str
    dotted: bool

    @classmethod
    def of(cls, note: Note) -> "_Shape":
        return cls(note.onset, not note.grace, note.value, note.dotted)

    @property
    def quarters(self) -> float:
        return 4 / DURATIONS[self.value] * (1 + self.dotted / 2) * self.is_main

    @property
    def attributes(self) -> dict[str, str]:
        extras = [("dots", "1")] * self.dotted + [("grace", "unacc")] * (not self.is_main)
        return {"dur": str(DURATIONS[self.value]), **dict(extras)}


@dataclass
class _Layer:
    element: Element
    written: float  # in quarters, as far as it is filled
    free: float  # from when it can take another note

    def fill_to(self, quarters: float) -> None:
        for duration in DURATIONS.values():
            while quarters - self.written > 4 / duration - ROUNDING_QUARTERS:
                SubElement(self.element, "space", dur=str(duration))
                self.written += 4 / duration


class _Writer:
    def __init__(self, music: Element, pages: list[Page], reference: Reference) -> None:
        self._reference, self._facsimile = reference, SubElement(music, "facsimile")
        score = SubElement(SubElement(SubElement(music, "body"), "mdiv"), "score")
        group, self._section = SubElement(SubElement(score, "scoreDef"), "staffGrp"), SubElement(score, "section")
        matched = [system for page in pages for system in page.systems if system.measures]
        self._ties = _ties(matched)
        opening = {note.staff: note.clef for system in reversed(matched) for note in reversed(system.notes)}
        self._clefs = [opening.get(staff, "treble") for staff in range(max(len(system.staves) for system in matched))]
        for number, (shape, line) in enumerate(map(CLEFS.__getitem__, self._clefs), 1):
            SubElement(group, "staffDef", {"n": str(number), "lines": "5", "clef.shape": shape, "clef.line": line})

    def add_page(self, index: int, page: Page, link: str | None) -> None:
        size = {"lrx": str(round(page.width)), "lry": str(round(page.height))}
        surface = SubElement(self._facsimile, "surface", {ID: f"p{index}", "n": str(index + 1)} | size)
        if link:
            SubElement(surface, "graphic", target=link)
        matched = [(number, system) for number, system in enumerate(page.systems) if system.measures]
        for number, system in matched:
            is_first = system is matched[0][1]
            self._section.append(Element("pb", facs=f"#p{index}") if is_first else Element("sb"))
            for place, (measure, notes) in enumerate(_by_measure(system)):
                self._add_measure(f"p{index}s{number}m{place}", measure, notes)

    def _zoned(self, identifier: str, box: tuple[float, ...]) -> dict[str, str]:
        """Adds a zone to the current page, and returns the attributes that refer to it."""
        corners = {name: str(max(round(at), 0)) for name, at in zip(("ulx", "uly", "lrx", "lry"), box, strict=True)}
        SubElement(self._facsimile[-1], "zone", {ID: f"zone-{identifier}"} | corners)
        return {ID: identifier, "facs": f"#zone-{identifier}"}

    def _add_measure(self, identifier: str, measure: Measure, notes: list[Note]) -> None:
        box = (*np.min(measure.outline, axis=0), *np.max(measure.outline, axis=0))
        element = SubElement(self._section, "measure", self._zoned(identifier, box))
        if measure.number is not None:
            element.set("n", str(measure.number))
        start = float(self._reference.quarters(measure.start or 0))
        for staff in range(len(self._clefs)):
            own = sorted((note for note in notes if note.staff == staff), key=_Shape.of)
            self._fill_staff(SubElement(element, "staff", n=str(staff + 1)), own, start)
        for note in notes:
            if note.id in self._ties:
                SubElement(element, "tie", startid=f"#{note.id}", endid=f"#{self._ties[note.id]}")

    def _fill_staff(self, staff: Element, notes: list[Note], start: float) -> None:
        """Notes that overlap go into further layers."""
        layers = [_Layer(SubElement(staff, "layer", n="1"), start, start)]
        signs: dict[str, str] = {}
        for shape, chord in itertools.groupby(notes, _Shape.of):
            at = float(self._reference.quarters(shape.onset_sec))
            layer = next((one for one in layers if one.free <= at + ROUNDING_QUARTERS or not shape.is_main), None)
            if layer is None:
                layers.append(layer := _Layer(SubElement(staff, "layer", n=str(len(layers) + 1)), start, start))
            layer.fill_to(at)
            self._add_chord(layer.element, list(chord), shape, signs)
            layer.written = max(at, start) + shape.quarters
            layer.free = layer.written - OVERLAP_SHARE * shape.quarters

    def _add_chord(self, layer: Element, notes: list[Note], shape: _Shape, signs: dict[str, str]) -> None:
        staff, clef = notes[0].staff, notes[0].clef
        if clef != self._clefs[staff]:
            self._clefs[staff] = clef
            SubElement(layer, "clef", shape=CLEFS[clef][0], line=CLEFS[clef][1])
        parent, own = (SubElement(layer, "chord", shape.attributes), {}) if notes[1:] else (layer, shape.attributes)
        for note in notes:
            SubElement(parent, "note", self._zoned(note.id, head_box(note)) | _pitch(note, signs) | own)


def _by_measure(system: System) -> Iterator[tuple[Measure, list[Note]]]:
    """By place, since numbers may be unknown or shared, and a grace note sounds before its bar."""
    barlines = np.array([(measure.outline[0], measure.outline[-1]) for measure in system.measures[1:]])
    tops, bottoms = barlines.reshape(-1, 2, 2).swapaxes(0, 1)
    down, apart = bottoms - tops, places(system.notes)[:, None] - tops
    sides = (apart[..., 0] * down[:, 1] - apart[..., 1] * down[:, 0]) * (-1 if is_mirrored(system) else 1)
    passed = (sides > 0).sum(axis=1)
    for index, measure in enumerate(system.measures):
        yield measure, list(itertools.compress(system.notes, passed == index))


def _pitch(note: Note, signs: dict[str, str]) -> dict[str, str]:
    """There is no key signature, so an accidental is printed wherever the bar needs one.

    Other programs take the pitch from each note alone, so each also says how it sounds.
    """
    letter, octave = note.name[0], note.name.lstrip("ABCDEFG#b")
    sign = note.name[1 : -len(octave)]
    pitch = {"pname": letter.lower(), "oct": octave, "pnum": str(note.pitch), "accid.ges": SOUNDING_ACCIDENTALS[sign]}
    if not note.tied and signs.get(letter + octave, "") != sign:
        pitch["accid"] = ACCIDENTALS[sign]
        signs[letter + octave] = sign
    return pitch
