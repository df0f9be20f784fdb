"""Lists the notes and bars of a score, with Verovio. It reads scores as a JSON list on its input, and prints JSON.

It is a program of its own, and imports nothing of the package, because a damaged score can crash Verovio.
"""

import json
import re
import sys
from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import verovio

ID = "{http://www.w3.org/XML/1998/namespace}id"
LETTERS, SEMITONES, SHARPS = "cdefgab", (0, 2, 4, 5, 7, 9, 11), "fcgdaeb"
ACCIDENTALS = {"s": 1, "f": -1, "ss": 2, "x": 2, "ff": -2, "ns": 1, "nf": -1}
JUMPS = {
    "da_capo": r"^daCapo$|\bD\. ?C\b|(?i:\bda capo)",
    "dal_segno": r"^dalSegno$|\bD\. ?S\b|(?i:\bdal segno)",
    "fine": r"(?i)^\W*fine\W*$",
    "to_coda": r"(?i)^\W*to coda",
    "segno": "^segno$|^\ue047$",
    "coda": "(?i)^coda$|^\ue048$",
}


class _Staff:
    def __init__(self) -> None:
        self.name, self.sharps, self.transposition = "", 0, 0
        self.in_force: dict[tuple[str, int], int] = {}


class _Score:
    """What the MEI says of each note and bar, by id."""

    def __init__(self, music: Element, has_every_accidental: bool, own_ids: set[str] | None) -> None:
        self.staves: dict[str, _Staff] = {}
        self.notes: dict[str, dict[str, Any]] = {}
        self.bars: dict[str, dict[str, Any]] = {}
        self._has_every_accidental, self._own_ids, self._meter = has_every_accidental, own_ids, (4, 4)
        self._tied = {tie.get("endid", "")[1:]: tie.get("startid", "")[1:] for tie in music.iter("tie")}
        self._endings = {
            bar: one.get("n") or one.get("label", "") for one in music.iter("ending") for bar in one.iter("measure")
        }
        self._openings = {next(piece.iter("measure"), None) for piece in music.iter("score")}
        self._last = Element("measure")
        for element in music.iter():
            if element.tag == "scoreDef":
                self._define(element)
            elif element.tag == "measure":
                self._read_bar(element)

    def _define(self, definition: Element) -> None:
        parents = {child: parent for parent in definition.iter() for child in parent}
        for own in definition.iter("staffDef"):
            staff = self.staves.setdefault(own.get("n", ""), _Staff())
            labels = (
                one.get("label") or "".join(next(iter(one.findall("label")), Element("")).itertext())
                for one in (own, parents[own])
            )
            staff.name = staff.name or next(filter(None, (" ".join(label.split()) for label in labels)), "")
            staff.transposition = int(float(own.get("trans.semi", staff.transposition)))
        for own in (definition, *definition.iter("staffDef")):
            key, meter = (next(iter(own.findall(tag)), Element(tag)) for tag in ("keySig", "meterSig"))
            if signs := re.fullmatch(r"(\d)([sf]?)", own.get("keysig") or own.get("key.sig") or key.get("sig", "")):
                for staff in self.staves.values() if own is definition else [self.staves[own.get("n", "")]]:
                    staff.sharps = int(signs[1]) * (-1 if signs[2] == "f" else 1)
            count, unit, symbol = (own.get(f"meter.{name}") or meter.get(name, "") for name in ("count", "unit", "sym"))
            if unit.isdecimal() and int(unit) and (beats := sum(map(int, re.findall(r"\d+", count)))):
                self._meter = (beats, int(unit))
            elif symbol:
                self._meter = (2, 2) if symbol == "cut" else (4, 4)

    def _read_bar(self, bar: Element) -> None:
        number = bar.get("n", "")
        self.bars[bar.attrib[ID]] = {"number": int(number) if number.isdecimal() else None, "meter": self._meter}
        self._read_signs(bar)
        for own in bar.iter("staff"):
            staff = self.staves.setdefault(own.get("n", ""), _Staff())
            staff.in_force, place = {}, list(self.staves).index(own.get("n", ""))
            for voice, layer in enumerate(own.iter("layer")):
                for index, (note, is_grace) in enumerate(_notes(layer)):
                    name = note.attrib[ID]
                    is_own = self._own_ids is None or name in self._own_ids
                    self.notes[name] = self._pitch(note, staff) | {
                        "id": name if is_own else f"m{len(self.bars)}s{place + 1}v{voice + 1}n{index + 1}",
                        "staff": place,
                        "voice": voice,
                        "tied": name in self._tied or note.get("tie") in ("m", "t"),
                        "grace": is_grace,
                    }

    def _read_signs(self, bar: Element) -> None:
        """A repeat sign between two bars may belong to either. An ABC ending comes as a chord symbol."""
        words = [
            " ".join("".join(one.itertext()).split()) or one.get("func", "")
            for one in bar
            if one.tag in ("dir", "repeatMark", "harm")
        ]
        ending = self._endings.get(bar) or next((word for word in words if word.startswith("ending ")), "")
        before, own = self.bars.get(self._last.get(ID, ""), {}), self.bars[bar.attrib[ID]]
        goes_on = not self._endings and before.get("ending") == 1 and self._last.get("right", "single") == "single"
        own["ending"] = int(digit[0]) if (digit := re.search(r"\d", ending)) else int(goes_on)
        own["starts_piece"] = bar in self._openings
        own["repeat_start"] = not {bar.get("left"), self._last.get("right")}.isdisjoint(("rptstart", "rptboth"))
        own["repeat_end"] = bar.get("right") in ("rptend", "rptboth")
        own["signs"] = [jump for jump, sign in JUMPS.items() if any(re.search(sign, word) for word in words)]
        before["repeat_end"] = before.get("repeat_end") or bar.get("left") in ("rptend", "rptboth")
        self._last = bar

    def _pitch(self, note: Element, staff: _Staff) -> dict[str, int]:
        letter, octave = note.attrib["pname"], int(note.get("oct.ges") or note.attrib["oct"])
        signs = [one.get(name) for name in ("accid.ges", "accid") for one in (note, *note.iter("accid"))]
        sharps = SHARPS[: staff.sharps] if staff.sharps >= 0 else SHARPS[staff.sharps :]
        implied = staff.in_force.get((letter, octave), (letter in sharps) * (1 if staff.sharps > 0 else -1))
        implied = self.notes.get(self._tied.get(note.attrib[ID], ""), {}).get("alteration", implied)
        if sign := next(filter(None, signs), None):
            staff.in_force[letter, octave] = implied = ACCIDENTALS.get(sign, 0)
        alteration = implied if sign or not self._has_every_accidental else 0
        pitch = 12 * (octave + 1) + SEMITONES[LETTERS.index(letter)] + alteration + staff.transposition
        return {
            "pitch": pitch,
            "letter": -1 if staff.transposition % 12 else LETTERS.index(letter),
            "alteration": alteration,
        }


def _notes(parent: Element, is_grace: bool = False) -> Iterator[tuple[Element, bool]]:
    """Those with a pitch, which drums have not."""
    for child in parent:
        is_own_grace = is_grace or "grace" in child.attrib or child.tag == "graceGrp"
        if child.tag != "note":
            yield from _notes(child, is_own_grace)
        elif child.get("pname", "?") in LETTERS and "oct" in child.attrib:
            yield child, is_own_grace


def read(toolkit: verovio.toolkit, text: str, kind: str) -> dict[str, Any]:
    """Times are in quarter notes, straight through."""
    toolkit.setInputFrom(kind)
    if not toolkit.loadData(text):
        sys.exit(1)
    mei = toolkit.getMEI()
    music = mei[mei.index("<music") : mei.rindex("</mei>")]
    root = ElementTree.fromstring(re.sub(r' (xlink:\w+|type)="[^"]*"', "", music))  # Verovio may write these twice
    own_ids = None if kind == "humdrum" else {name for _, name in re.findall(r"""\bid=(["'])(.*?)\1""", text)}
    score = _Score(root, kind in ("xml", "humdrum"), own_ids)
    notes, bars, tempos, sounding = [], [], [], {}
    for moment in toolkit.renderToTimemap({"includeMeasures": True, "includeRests": True}):
        now = moment["qstamp"]
        tempos += [(now, float(moment["tempo"]))] if "tempo" in moment else []
        if bar := score.bars.get(moment.get("measureOn", "")):
            bars.append(bar | {"start": now})
        for name in moment.get("on", ()):
            if note := score.notes.get(name):
                notes.append(note | {"start": now, "end": now})
                sounding[name] = notes[-1]
        for name in moment.get("off", ()):
            sounding.pop(name, {})["end"] = now
    return {"staves": [staff.name for staff in score.staves.values()], "notes": notes, "bars": bars, "tempos": tempos}


if __name__ == "__main__":
    verovio.enableLog(verovio.LOG_OFF)
    shared = verovio.toolkit()
    shared.setOptions(
        {"breaks": "none", "header": "none", "footer": "none", "xmlIdSeed": 1, "mdivAll": True, "expandNever": True}
    )
    listings = [[read(shared, text, sys.argv[1]) for text in voices] for voices in json.load(sys.stdin)]
    print("\n" + json.dumps(listings))  # on a line of its own, since Verovio's parsers print too
