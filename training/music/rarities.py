"""Writes into a score what the collections have too little of. It is for looks: the bars need not add up."""

import itertools
from collections.abc import Iterator
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np

MEI = "http://www.music-encoding.org/ns/mei"
XML_ID = "{http://www.w3.org/XML/1998/namespace}id"
# Shares of the bars of one staff.
CLEF_SHARE = 0.14
STROKE_SHARE = 0.06
TIE_SHARE = 0.25
STACCATO_SHARE = 0.08
BAR_REPEAT_SHARE = 0.01
HELD_VOICE_SHARE = 0.12
# Shares of notes.
DOT_SHARE, DOUBLE_DOT_SHARE, REST_SHARE = 0.06, 0.008, 0.03
ACCIDENTAL_SHARE = 0.07
# Shares of whole bars.
QUICKER_SHARE, SLOWER_SHARE = 0.12, 0.1
METER_SHARE = 0.1
KEY_SHARE = 0.04
MULTI_REST_SHARE = 0.025
ENDING_SHARE = 0.04
BARLINE_SHARE = 0.1
BEATS = (1, 2, 2, 2, 3, 3, 3, 3, 4, 4, 5, 6, 6, 7, 8, 9, 9, 10, 11, 12, 12, 15, 18, 24)
UNITS = (1, 2, 2, 4, 4, 4, 4, 8, 8, 8, 16, 32)
# Each clef's shape and line, and the degree of its middle line.
CLEFS = {("G", 2): 34, ("C", 1): 32, ("C", 3): 28, ("C", 4): 26, ("F", 4): 22}
CLEF_REACH_STEPS = 5
KNEE_STEPS, KNEE_SHARE = 5, 0.35


def with_rarities(mei: str, rng: np.random.Generator) -> str:
    ElementTree.register_namespace("", MEI)
    root = ElementTree.fromstring(mei)
    for head in root.findall("{*}meiHead"):  # Verovio loses the other namespaces that it may use
        root.remove(head)
    for section in root.findall(".//{*}section"):
        for measure in section.findall("{*}measure"):
            _vary_bar(measure, section, rng)
    for beam in root.iterfind(".//{*}beam"):
        _knee(beam, rng)
    for tuplet in root.iterfind(".//{*}tuplet"):
        tuplet.attrib.update({"num.visible": str(rng.random() < 0.6).lower(), "num.format": "count"})
    for staff in root.findall(".//{*}measure/{*}staff"):
        if len(staff) == 1 and staff.find(".//{*}tuplet") is None and rng.random() < HELD_VOICE_SHARE:
            _add_held_voice(staff, rng)
    for measure in root.iterfind(".//{*}measure"):
        for layer in [staff[0] for staff in measure.iterfind("{*}staff") if len(staff)]:
            events = list(_events(layer))
            if events and rng.random() < CLEF_SHARE:
                _change_clef(*events[rng.integers(len(events))], rng)
            _add_accidentals(events, rng)
            _vary_lengths(events, rng)
            if rng.random() < STACCATO_SHARE:
                for _, event in events:
                    event.append(_element("artic", artic=str(rng.choice(("stacc", "stacc", "stacc", "stacciss")))))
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


def _element(tag: str, **attributes: str) -> Element:
    return Element(f"{{{MEI}}}{tag}", {name.replace("_", "."): value for name, value in attributes.items()})


def _is(element: Element, tag: str) -> bool:
    return element.tag.endswith(f"}}{tag}")


def _vary_bar(measure: Element, section: Element, rng: np.random.Generator) -> None:
    staves = measure.findall("{*}staff")
    if (chance := rng.random()) < QUICKER_SHARE:
        for event in measure.iterfind(".//*[@dur]"):
            event.attrib.pop("dur.ppq", None)
            event.set("dur", str(min(2 * int(event.attrib["dur"]), 64)) if event.attrib["dur"].isdecimal() else "1")
    elif chance > 1 - SLOWER_SHARE:
        for layer in measure.iterfind("{*}staff/{*}layer"):
            _slow_down(layer, rng)
    if rng.random() < BARLINE_SHARE:
        measure.set("right", str(rng.choice(("dbl", "end", "rptend", "rptstart", "rptboth"))))
    count = str(int(np.exp(rng.uniform(0.7, 4.2)))) if rng.random() < MULTI_REST_SHARE else None
    for staff in staves:
        if count or rng.random() < BAR_REPEAT_SHARE:
            staff[:] = [_element("layer", n="1")]
            staff[0].append(_element("multiRest", num=count) if count else _element("mRpt"))
    signs = {}
    if rng.random() < METER_SHARE:
        signs = {"meter_count": str(rng.choice(BEATS)), "meter_unit": str(rng.choice(UNITS))}
        signs = {"meter_sym": str(rng.choice(("common", "cut")))} if rng.random() < 0.2 else signs
    if rng.random() < KEY_SHARE:
        signs["keysig"] = f"{rng.integers(1, 8)}{rng.choice(('s', 'f'))}"
    place = list(section).index(measure)
    if rng.random() < ENDING_SHARE:
        number = str(rng.choice((1, 1, 2, 2, 3, 4)))
        section[place] = _element("ending", n=number, label=number + str(rng.choice((".", ".", "", "a", "ª volta"))))
        section[place].append(measure)
    if signs:
        section.insert(place, _element("scoreDef", **signs))


def _slow_down(layer: Element, rng: np.random.Generator) -> None:
    """Makes hollow heads, down to breves, of what has no beam."""
    for event in (event for event in layer if event.get("dur") in ("1", "2", "4")):
        event.attrib.pop("dur.ppq", None)
        event.set("dur", {"1": "breve", "2": str(rng.choice(("1", "breve"))), "4": "2"}[event.attrib["dur"]])


def _add_held_voice(staff: Element, rng: np.random.Generator) -> None:
    """Gives some notes under beams a second stem, in a voice that holds them."""
    own, held = rng.permutation(("up", "down")).tolist()
    voice = _element("layer", n="9")
    for parent, event in ((child, one) for child in staff[0] for one in (child if _is(child, "beam") else [child])):
        if "dur" not in event.attrib or "grace" in event.attrib:
            continue
        length = {name: value for name, value in event.attrib.items() if name in ("dur", "dots")}
        if _is(parent, "beam") and _is(event, "note") and _notes(event) and rng.random() < 0.3:
            # Drawn as a quarter, but timed as the note that it shares.
            pitch = {name: event.attrib[name] for name in ("pname", "oct")}
            voice.append(
                _element("tuplet", num=str(max(int(event.attrib["dur"]) // 4, 1)), numbase="1", num_visible="false")
            )
            voice[-1].append(_element("note", dur="4", stem_dir=held, **pitch))
        else:
            voice.append(_element("space", **length))
        event.set("stem.dir", own)
    staff.extend([voice] * (voice.find("{*}tuplet") is not None))


def _knee(beam: Element, rng: np.random.Generator) -> None:
    """Old editions put the beam between notes that leap."""
    events = [event for _, event in _events(beam)]
    degrees = np.array(list(map(_degree, events)))
    if len(events) > 1 and np.diff(np.sort(degrees)).max() >= KNEE_STEPS and rng.random() < KNEE_SHARE:
        for event, degree in zip(events, degrees, strict=True):
            event.set("stem.dir", "down" if degree > (degrees.min() + degrees.max()) / 2 else "up")


def _degree(event: Element) -> float:
    return np.mean([7 * int(note.attrib["oct"]) + "cdefgab".index(note.attrib["pname"]) for note in _notes(event)])


def _add_accidentals(events: list[tuple[Element, Element]], rng: np.random.Generator) -> None:
    for note in (note for _, event in events for note in _notes(event) if rng.random() < ACCIDENTAL_SHARE):
        note[:] = [child for child in note if not child.tag.endswith("}accid")]
        note.append(_element("accid", accid=str(rng.choice(("n", "n", "s", "f", "ff", "x")))))


def _vary_lengths(events: list[tuple[Element, Element]], rng: np.random.Generator) -> None:
    for parent, event in events:
        chance = rng.random()
        if chance < DOT_SHARE:
            event.set("dots", "2" if chance < DOUBLE_DOT_SHARE else "1")
        elif chance > 1 - REST_SHARE and "dur" in event.attrib and not parent.tag.endswith("Trem"):
            length = {name: value for name, value in event.attrib.items() if name in ("dur", "dots")}
            parent[list(parent).index(event)] = _element("rest", **length)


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
    degree = _degree(event)
    fitting = [clef for clef, middle in CLEFS.items() if abs(middle - degree) <= CLEF_REACH_STEPS]
    fitting += 2 * [clef for clef in fitting if clef[0] != "C"]
    if fitting and parent.tag.endswith(("}layer", "}beam")):
        shape, line = fitting[rng.integers(len(fitting))]
        octave = {"dis": "8", "dis_place": "below"} if shape == "G" and rng.random() < 0.25 else {}
        parent.insert(list(parent).index(event), _element("clef", shape=shape, line=str(line), **octave))


def _tie(held: Element, following: Element, measure: Element) -> None:
    """Gives the following chord the held one's pitches, and ties them."""
    ends = {f"#{note.get(XML_ID)}" for note in _notes(following)}
    if any(ends & {tie.get("startid"), tie.get("endid")} for tie in measure.iterfind("{*}tie")):
        return
    for first, second in zip(_notes(held), _notes(following), strict=True):
        second.attrib.update(pname=first.attrib["pname"], oct=first.attrib["oct"])
        for accidental in second.findall("{*}accid"):
            second.remove(accidental)
        measure.append(_element("tie", startid=f"#{first.get(XML_ID)}", endid=f"#{second.get(XML_ID)}"))
