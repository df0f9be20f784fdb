"""MEI: measures and notes, each tied to its zone on the picture."""

import itertools
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from scoregaze.export.job import Job, one_file
from scoregaze.piece.piece import Piece, load_piece
from scoregaze.result import Measure, Note, System
from scoregaze.shapes import head_box

ID = "{http://www.w3.org/XML/1998/namespace}id"
CLEFS = {
    "treble": ("G", 2),
    "bass": ("F", 4),
    "soprano": ("C", 1),
    "mezzo-soprano": ("C", 2),
    "alto": ("C", 3),
    "tenor": ("C", 4),
    "baritone": ("C", 5),
}
DURATIONS = {"whole": 1, "half": 2, "quarter": 4, "eighth": 8, "sixteenth": 16, "shorter": 32}
ACCIDENTALS = {"bb": "ff", "b": "f", "": "n", "#": "s", "##": "x"}
OVERLAP_SHARE = 0.4  # a triplet's notes are this much shorter than they look, at most


@one_file
def write_mei(job: Job, path: Path) -> None:
    piece = load_piece(job.midi)
    root = Element("mei", xmlns="http://www.music-encoding.org/ns/mei", meiversion="5.0")
    description = SubElement(SubElement(root, "meiHead"), "fileDesc")
    SubElement(SubElement(description, "titleStmt"), "title").text = "".join(filter(str.isprintable, job.midi.stem))
    SubElement(description, "pubStmt")
    music = SubElement(root, "music")
    facsimile = SubElement(music, "facsimile")
    score = SubElement(SubElement(SubElement(music, "body"), "mdiv"), "score")
    group, section = SubElement(SubElement(score, "scoreDef"), "staffGrp"), SubElement(score, "section")
    matched = [system for page in job.alignment.pages for system in page.systems if system.measures]
    staves = range(max(len(system.staves) for system in matched))
    clefs = [
        next((note.clef for system in matched for note in system.notes if note.staff == staff), "treble")
        for staff in staves
    ]
    for staff, clef in enumerate(clefs, 1):
        SubElement(
            group,
            "staffDef",
            {"n": str(staff), "lines": "5", "clef.shape": CLEFS[clef][0], "clef.line": str(CLEFS[clef][1])},
        )
    for p, page in enumerate(job.alignment.pages):
        surface = SubElement(
            facsimile,
            "surface",
            {ID: f"p{p}", "n": str(p + 1), "lrx": str(round(page.width)), "lry": str(round(page.height))},
        )
        SubElement(surface, "graphic", target=quote(page.source, errors="replace"))
        for s, system in ((s, system) for s, system in enumerate(page.systems) if system.measures):
            SubElement(section, "sb") if surface.find("zone") is not None else SubElement(section, "pb", facs=f"#p{p}")
            for m, (measure, notes) in enumerate(_by_measure(system)):
                box = (*np.min(measure.outline, axis=0), *np.max(measure.outline, axis=0))
                element = SubElement(
                    section,
                    "measure",
                    _zoned(surface, f"p{p}s{s}m{m}", box)
                    | ({} if measure.number is None else {"n": str(measure.number)}),
                )
                for staff in staves:
                    own = [note for note in notes if note.staff == staff]
                    clefs[staff] = _write_staff(
                        SubElement(element, "staff", n=str(staff + 1)), own, measure, clefs[staff], piece, surface
                    )
    ElementTree.indent(root)
    ElementTree.ElementTree(root).write(path, encoding="utf-8", xml_declaration=True)


def _by_measure(system: System) -> Iterator[tuple[Measure, list[Note]]]:
    """By place, since numbers may be unknown or shared, and a grace note sounds before its bar."""
    lefts = np.array([(measure.outline[0], measure.outline[-1]) for measure in system.measures[1:]]).reshape(-1, 2, 2)
    down, apart = (
        lefts[:, 1] - lefts[:, 0],
        np.array([(note.x, note.y) for note in system.notes]).reshape(-1, 1, 2) - lefts[:, 0],
    )
    passed = (apart[..., 0] * down[:, 1] > apart[..., 1] * down[:, 0]).sum(axis=1)
    for index, measure in enumerate(system.measures):
        yield measure, list(itertools.compress(system.notes, passed == index))


def _zoned(surface: Element, identifier: str, box: tuple[float, ...]) -> dict[str, str]:
    corners = {name: str(max(round(value), 0)) for name, value in zip(("ulx", "uly", "lrx", "lry"), box, strict=True)}
    SubElement(surface, "zone", {ID: f"zone-{identifier}"} | corners)
    return {ID: identifier, "facs": f"#zone-{identifier}"}


def _write_staff(staff: Element, notes: list[Note], measure: Measure, clef: str, piece: Piece, surface: Element) -> str:
    """Notes that overlap go into further layers. Returns the clef in force at the end."""

    def quarters(seconds: float) -> float:
        return float(np.interp(seconds, *piece.tempo_map[::-1]))

    def shape(note: Note) -> tuple[float, bool, str, bool]:
        return note.onset, not note.grace, note.value, note.dotted

    start = quarters(measure.start or 0)
    ends = {SubElement(staff, "layer", n="1"): start}
    signs: dict[str, str] = {}
    for (onset, is_main, value, dotted), members in itertools.groupby(sorted(notes, key=shape), shape):
        chord, at, length = list(members), quarters(onset), 4 / DURATIONS[value] * (1 + dotted / 2) * is_main
        layer = next((layer for layer, end in ends.items() if end <= at + 0.01 or not is_main), None)
        if layer is None:
            ends[layer := SubElement(staff, "layer", n=str(len(ends) + 1))] = start
        written = ends[layer] + float(layer.attrib.pop("slack", 0))
        for duration in DURATIONS.values():
            while at - written > 4 / duration - 0.01:
                SubElement(layer, "space", dur=str(duration))
                written += 4 / duration
        if chord[0].clef != clef:
            clef = chord[0].clef
            SubElement(layer, "clef", shape=CLEFS[clef][0], line=str(CLEFS[clef][1]))
        timing = (
            {"dur": str(DURATIONS[value])} | ({"dots": "1"} if dotted else {}) | ({} if is_main else {"grace": "unacc"})
        )
        parent = SubElement(layer, "chord", timing) if len(chord) > 1 else layer
        for note in chord:
            SubElement(
                parent,
                "note",
                _zoned(surface, note.id, head_box(note)) | _pitch(note, signs) | (timing if parent is layer else {}),
            )
        ends[layer] = max(at, start) + length * (1 - OVERLAP_SHARE)
        layer.set("slack", str(length * OVERLAP_SHARE))
    for layer in ends:
        layer.attrib.pop("slack", None)
    return clef


def _pitch(note: Note, signs: dict[str, str]) -> dict[str, str]:
    """There is no key signature, so an accidental is written wherever the bar needs one."""
    letter, octave = note.name[0], note.name.lstrip("ABCDEFG#b")
    sign = note.name[1 : -len(octave)]
    written = {"accid": ACCIDENTALS[sign]} if signs.get(letter + octave, "") != sign else {}
    signs[letter + octave] = sign
    return {"pname": letter.lower(), "oct": octave, "pnum": str(note.pitch)} | written
