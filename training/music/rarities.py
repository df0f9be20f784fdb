"""Writes into a score what the collections have too little of: changes of clef, tremolo strokes and tied chords."""

import itertools
from collections.abc import Iterator
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np

MEI = "http://www.music-encoding.org/ns/mei"
XML_ID = "{http://www.w3.org/XML/1998/namespace}id"
# Shares of the bars of one staff.
CLEF_SHARE = 0.14
STROKE_SHARE = 0.12
TIE_SHARE = 0.25
# Each clef's shape and line, and the degree of its middle line.
CLEFS = {("G", 2): 34, ("C", 1): 32, ("C", 3): 28, ("C", 4): 26, ("F", 4): 22}
CLEF_REACH_STEPS = 5


def with_rarities(mei: str, rng: np.random.Generator) -> str:
    ElementTree.register_namespace("", MEI)
    root = ElementTree.fromstring(mei)
    for head in root.findall("{*}meiHead"):  # Verovio loses the other namespaces that it may use
        root.remove(head)
    for measure in root.iterfind(".//{*}measure"):
        for layer in [staff[0] for staff in measure.iterfind("{*}staff") if len(staff)]:
            events = list(_events(layer))
            if events and rng.random() < CLEF_SHARE:
                _change_clef(*events[rng.integers(len(events))], rng)
            if rng.random() < STROKE_SHARE:
                strokes = f"{rng.choice((1, 1, 2, 3))}slash"
                for _, event in events:
                    if event.get("dur") in ("1", "2", "4", "8"):
                        event.set("stem.mod", strokes)
            for (_, held), (_, following) in itertools.pairwise(events):
                if len(_notes(held)) == len(_notes(following)) > 1 and rng.random() < TIE_SHARE:
                    _tie(held, following, measure)
                    break
    return ElementTree.tostring(root, "unicode")


def _events(parent: Element) -> Iterator[tuple[Element, Element]]:
    """Each chord or single note with its parent, without grace notes."""
    for child in parent:
        if not child.tag.endswith(("}chord", "}note")):
            yield from _events(child)
        elif "grace" not in child.attrib and _notes(child):
            yield parent, child


def _notes(event: Element) -> list[Element]:
    return [note for note in event.iter(f"{{{MEI}}}note") if note.get("pname") and note.get("oct")]


def _change_clef(parent: Element, event: Element, rng: np.random.Generator) -> None:
    degree = np.mean([7 * int(note.attrib["oct"]) + "cdefgab".index(note.attrib["pname"]) for note in _notes(event)])
    fitting = [clef for clef, middle in CLEFS.items() if abs(middle - degree) <= CLEF_REACH_STEPS]
    if fitting and parent.tag.endswith(("}layer", "}beam")):
        shape, line = fitting[rng.integers(len(fitting))]
        parent.insert(list(parent).index(event), Element(f"{{{MEI}}}clef", shape=shape, line=str(line)))


def _tie(held: Element, following: Element, measure: Element) -> None:
    """Gives the following chord the held one's pitches, and ties them."""
    ends = {f"#{note.get(XML_ID)}" for note in _notes(following)}
    if any(ends & {tie.get("startid"), tie.get("endid")} for tie in measure.iterfind("{*}tie")):
        return
    for first, second in zip(_notes(held), _notes(following), strict=True):
        second.attrib.update(pname=first.attrib["pname"], oct=first.attrib["oct"])
        for accidental in second.findall("{*}accid"):
            second.remove(accidental)
        measure.append(Element(f"{{{MEI}}}tie", startid=f"#{first.get(XML_ID)}", endid=f"#{second.get(XML_ID)}"))
