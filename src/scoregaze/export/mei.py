"""MEI: the pages' transcription, with each measure and note tied to its zone on the picture."""

import os
from collections import Counter
from pathlib import Path
from urllib.parse import quote
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import numpy as np
import verovio

from scoregaze.export.job import Job, one_file
from scoregaze.export.musicxml import bar_id
from scoregaze.export.notation import Notation, notation_of
from scoregaze.io.outputs import link_from
from scoregaze.io.pictures import Picture
from scoregaze.result import Note
from scoregaze.shapes import head_box

MEI = "http://www.music-encoding.org/ns/mei"
ID = "{http://www.w3.org/XML/1998/namespace}id"
SOUNDING_ACCIDENTALS = {-2: "ff", -1: "f", 0: "n", 1: "s", 2: "ss"}


@one_file
def write_mei(job: Job, path: Path) -> None:
    notation = notation_of(job)
    verovio.enableLog(verovio.LOG_OFF)
    toolkit = verovio.toolkit()
    toolkit.setOptions({"breaks": "none", "xmlIdSeed": 1, "expandNever": True})
    toolkit.loadData(notation.musicxml())
    root = ElementTree.fromstring(toolkit.getMEI())
    for element in root.iter():
        element.tag = element.tag.removeprefix(f"{{{MEI}}}")
    root.set("xmlns", MEI)
    links = _links(path, [picture for _, picture in job.pages()]) if job.originals.pictures else None
    root.findall("music")[0].insert(0, _facsimile(notation, root, links))
    ElementTree.indent(root)
    ElementTree.ElementTree(root).write(path, encoding="utf-8", xml_declaration=True)


def _facsimile(notation: Notation, root: Element, links: list[str | None] | None) -> Element:
    """Makes a zone for each measure and note, and has them refer to it."""
    facsimile, elements = Element("facsimile"), {element.get(ID): element for element in root.iter()}
    for index, page in notation.pages.items():
        size = {"lrx": str(round(page.width)), "lry": str(round(page.height))}
        surface = SubElement(facsimile, "surface", {ID: f"p{index}", "n": str(index + 1)} | size)
        if links and (link := links[index]):
            SubElement(surface, "graphic", target=link)
    first_pages = [bar.page for bar in notation.transcription.bars]
    for page_break, number in zip(root.iter("pb"), dict.fromkeys(first_pages), strict=False):
        page_break.set("facs", f"#{facsimile[number].get(ID)}")
    for bar in notation.transcription.bars:
        for outline in notation.outlines[bar.page, bar.system][bar.place : bar.place + (bar_id(bar) in elements)]:
            box = (*np.min(outline, axis=0), *np.max(outline, axis=0))
            _add_zone(facsimile[bar.page], elements[bar_id(bar)], box)
            elements[bar_id(bar)].set("n", str(bar.number))
        for written in (note for voice in bar.voices for event in voice.events for note in event.notes):
            note = notation.notes.get((bar.page, bar.system, written.head))
            if note and note.id in elements and "facs" not in elements[note.id].attrib:
                _add_zone(facsimile[bar.page], elements[note.id], head_box(note))
                elements[note.id].set("pnum", str(note.pitch if isinstance(note, Note) else written.pitch))
                # Some programs take the pitch from each note alone.
                holder = next(elements[note.id].iter("accid"), elements[note.id])
                holder.set("accid.ges", SOUNDING_ACCIDENTALS[written.alteration])
    return facsimile


def _add_zone(surface: Element, element: Element, box: tuple[float, ...]) -> None:
    corners = {name: str(max(round(at), 0)) for name, at in zip(("ulx", "uly", "lrx", "lry"), box, strict=True)}
    SubElement(surface, "zone", {ID: f"zone-{element.get(ID)}"} | corners)
    element.set("facs", f"#zone-{element.get(ID)}")


def _links(path: Path, pictures: list[Picture]) -> list[str | None]:
    """Each picture's address, as seen from the file at `path`. None if it is not on disk."""
    links: list[str | None] = []
    pages_so_far = Counter[Path | None]()
    for picture in pictures:
        pages_so_far[picture.path] += 1
        place = f"#page={pages_so_far[picture.path]}" if picture.unit == "pt" else ""
        links.append(quote(os.fsencode(link_from(path, picture.path))) + place if picture.path else None)
    return links
