"""MusicXML: the pages as printed, with their line breaks, beams and stems."""

import itertools
import math
from collections.abc import Mapping, Sequence
from fractions import Fraction
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from scoregaze.export.musicxml_form import add_closing, add_opening, element
from scoregaze.notation.rhythm.search import ALTERNATING, PLAIN
from scoregaze.notation.spelling import ALTO, BASS, LETTERS, TREBLE
from scoregaze.notation.transcription import Bar, Clef, Event, Transcription, Voice, WrittenNote
from scoregaze.vision.vocabulary import Beam, Value

PROLOGUE = (
    '<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE score-partwise PUBLIC '
    '"-//Recordare//DTD MusicXML 4.0 Partwise//EN" "http://www.musicxml.org/dtds/partwise.dtd">\n'
)
TYPES = dict(zip(Value, ("whole", "half", "quarter", "eighth", "16th", "32nd", "64th", "breve"), strict=True))
ACCIDENTALS = {-2: "flat-flat", -1: "flat", 0: "natural", 1: "sharp", 2: "double-sharp"}
VOICES_PER_STAFF = 4

HeadIds = Mapping[tuple[int, int, int], str]  # by page, system and head


def musicxml(transcription: Transcription, title: str, ids: HeadIds, names: Mapping[int, str]) -> str:
    """Partwise. A note has the id of its head, once, if `ids` has one. `names` has that of some staves' parts."""
    root = Element("score-partwise", version="4.0")
    root.append(element("work", element("work-title", "".join(filter(str.isprintable, title)))))
    breaks = [
        element("supports", element="print", attribute=name, type="yes", value="yes")
        for name in ("new-system", "new-page")
    ]
    root.append(element("identification", element("encoding", element("software", "scoregaze"), *breaks)))
    listed, unused_ids = SubElement(root, "part-list"), dict(ids)
    for number, staves in enumerate(transcription.parts, 1):
        usual = "Piano" if len(staves) == 2 else f"Part {number}"
        name = "".join(filter(str.isprintable, names.get(staves.start, usual)))
        instrument = element("score-instrument", element("instrument-name", name), id=f"P{number}-I1")
        listed.append(element("score-part", element("part-name", name, print_object="no"), instrument, id=f"P{number}"))
        root.append(_PartWriter(transcription.bars, staves, unused_ids).part(f"P{number}"))
    ElementTree.indent(root, " ")
    return PROLOGUE + ElementTree.tostring(root, "unicode") + "\n"


def bar_id(bar: Bar) -> str:
    return f"p{bar.page}s{bar.system}m{bar.place}"


class _PartWriter:
    def __init__(self, bars: Sequence[Bar], staves: range, ids: dict[tuple[int, int, int], str]) -> None:
        self.bars, self.staves, self.ids = bars, staves, ids
        events = [event for bar in bars for voice in self._voices(bar) for event in voice.events]
        times = [time for event in events for time in (event.onset, event.quarters)] + [bar.quarters for bar in bars]
        self.divisions = math.lcm(*{time.denominator for time in times})
        self.numbers: set[int] = set()
        self.keys: dict[int, int] = {}
        self.clefs: dict[int, Clef] = {}
        self.octave_lines = dict.fromkeys(staves, 0)

    def _voices(self, bar: Bar) -> list[Voice]:
        return [voice for voice in bar.voices if voice.staff in self.staves]

    def _duration(self, quarters: Fraction) -> Element:
        return element("duration", int(quarters * self.divisions))

    def _staff(self, staff: int) -> int:
        return staff - self.staves.start + 1

    def part(self, identifier: str) -> Element:
        part = Element("part", id=identifier)
        for before, bar, after in zip([None, *self.bars], self.bars, [*self.bars[1:], None], strict=False):
            measures = [self._measure(part, bar.number + more) for more in range(bar.count)]
            if not self.staves.start:
                measures[0].set("id", bar_id(bar))
            if (
                bar.adds_up
                and bar.quarters < bar.meter.quarters
                and (bar.starts_piece or (before and before.number == bar.number))
            ):
                measures[0].set("implicit", "yes")
            if before and not bar.place:
                measures[0].append(element("print", **{"new_page" if before.page != bar.page else "new_system": "yes"}))
            if len(attributes := self._attributes(before, bar)):
                measures[0].append(attributes)
            add_opening(measures[0], before, bar, is_top=not self.staves.start)
            for measure in measures:
                self._add_voices(measure, bar)
            add_closing(measures[-1], bar, after, is_top=not self.staves.start)
        return part

    def _measure(self, part: Element, number: int) -> Element:
        """Other programs match the parts' measures by `number`, so none comes twice."""
        again = {"number": f"X{len(part)}", "text": str(number)} if number in self.numbers else {}
        self.numbers.add(number)
        return SubElement(part, "measure", {"number": str(number)} | again)

    def _attributes(self, before: Bar | None, bar: Bar) -> Element:
        attributes = element("attributes", *[element("divisions", self.divisions)] * (not before))
        # A part that enters later opens with the key and clef that it will have.
        shown = next(one for one in ([bar] if before else self.bars) if before or self.staves.start in one.staves)
        own = [row for row in zip(shown.staves, shown.keys, shown.clefs, strict=True) if row[0] in self.staves]
        keys = {staff: key for staff, key, _ in own}
        if keys.items() - self.keys.items():
            is_one = len(set(keys.values())) == 1
            for staff, key in itertools.islice(keys.items(), 1 if is_one else None):
                attributes.append(element("key", element("fifths", key), number=None if is_one else self._staff(staff)))
        self.keys |= keys
        if not before or before.meter != bar.meter or bar.starts_piece:
            symbol = {4: "common", 2: "cut"}.get(bar.meter.beats) if bar.meter.lettered else None
            attributes.append(
                element("time", element("beats", bar.meter.beats), element("beat-type", bar.meter.unit), symbol=symbol)
            )
        attributes.extend([element("staves", len(self.staves))] * (not before))
        attributes.extend(self._clef(staff, clef) for staff, _, clef in own if self.clefs.get(staff) != clef)
        attributes.extend([element("measure-style", element("multiple-rest", bar.count))] * (bar.count > 1))
        return attributes

    def _clef(self, staff: int, clef: Clef) -> Element:
        self.clefs[staff] = clef
        sign, line = {TREBLE: ("G", 2), BASS: ("F", 4)}.get(clef.middle, ("C", 3 + (ALTO - clef.middle) // 2))
        octave = [element("clef-octave-change", clef.octave)] * bool(clef.octave)
        return element("clef", element("sign", sign), element("line", line), *octave, number=self._staff(staff))

    def _changes(self, voices: list[Voice]) -> dict[int, list[Element]]:
        """New clefs and octave lines, by the id of the event that they stand before."""
        changes: dict[int, list[Element]] = {}
        for event in sorted((event for voice in voices for event in voice.events), key=lambda event: event.onset):
            own, staff = changes.setdefault(id(event), []), event.staff
            if event.clef and event.clef != self.clefs.get(staff):
                own.append(element("attributes", self._clef(staff, event.clef)))
            if event.notes and event.octave_line != self.octave_lines[staff]:
                ways = ["stop"] * bool(self.octave_lines[staff])
                ways += ["down" if event.octave_line > 0 else "up"] * bool(event.octave_line)
                for way in ways:
                    line = element(
                        "direction-type", element("octave-shift", type=way, size=8, number=self._staff(staff))
                    )
                    own.append(element("direction", line, element("staff", self._staff(staff))))
                self.octave_lines[staff] = event.octave_line
        return changes

    def _add_voices(self, measure: Element, bar: Bar) -> None:
        voices = self._voices(bar)
        changes, now = self._changes(voices), Fraction(0)
        busy = {event.staff for voice in voices for event in voice.events}
        voices += [Voice(staff, 0, ()) for staff in self.staves if staff not in busy]
        for voice in sorted(voices, key=lambda voice: (voice.staff, voice.number)):
            number = (voice.staff - self.staves.start) * VOICES_PER_STAFF + voice.number + 1
            number += (len(self.staves) - 1) * VOICES_PER_STAFF * (voice.number >= VOICES_PER_STAFF) * len(self.staves)
            place = [element("voice", number), element("staff", self._staff(voice.staff))]
            measure.extend([element("backup", self._duration(now))] * bool(now))
            now = Fraction(0)
            for event, bracket, beams in zip(voice.events, _brackets(voice.events), _beams(voice.events), strict=True):
                measure.extend([element("forward", self._duration(event.onset - now), *place)] * (event.onset > now))
                measure.extend(changes[id(event)])
                for index, note in enumerate(event.notes or [None]):
                    measure.append(
                        self._note(bar, event, note, place[0], *((bracket, beams) if not index else ("", None)))
                    )
                now = event.onset + event.quarters
            if not voice.events:
                measure.append(element("note", element("rest", measure="yes"), self._duration(bar.quarters), *place))
            elif now < bar.quarters:
                measure.append(element("forward", self._duration(bar.quarters - now), *place))
            now = max(now, bar.quarters)

    def _note(
        self, bar: Bar, event: Event, note: WrittenNote | None, voice: Element, bracket: str, beams: list[str] | None
    ) -> Element:
        """`beams` is None for all but the first note of a chord."""
        written = element("note", id=self.ids.pop((bar.page, bar.system, note.head), None) if note else None)
        written.extend([element("grace")] * (not event.quarters) + [element("chord")] * (beams is None))
        if note:
            pitch = [("step", LETTERS[note.degree % 7]), ("alter", note.alteration), ("octave", note.degree // 7 - 1)]
            written.append(
                element("pitch", *(element(name, value) for name, value in pitch if value or name != "alter"))
            )
        else:
            written.append(element("rest"))
        ties = ["stop"] * note.is_tied + ["start"] * note.ties_on if note else []
        written.extend([self._duration(event.quarters)] * bool(event.quarters) + [element("tie", type=t) for t in ties])
        written.extend([voice, element("type", TYPES[event.value]), *(element("dot") for _ in range(event.dots))])
        if note and note.has_accidental:
            written.append(element("accidental", ACCIDENTALS[note.alteration]))
        if event.ratio != PLAIN:
            ratio = map(element, ("actual-notes", "normal-notes"), event.ratio, strict=True)
            written.append(element("time-modification", *ratio))
        written.extend([element("stem", "up" if event.stem > 0 else "down")] * bool(event.stem))
        written.append(element("staff", self._staff(event.staff)))
        written.extend(element("beam", way, number=level) for level, way in enumerate(beams or (), 1))
        notations = [element("tied", type=tie) for tie in ties]
        notations += [element("tuplet", type=way) for way in bracket.split()]
        written.extend([element("notations", *notations)] * bool(notations))
        return written


def _brackets(events: Sequence[Event]) -> list[str]:
    """Where tuplets start and stop. One is whole when it has taken a plain length of time."""
    marks, start = [""] * len(events), None
    timed = [(index, event) for index, event in enumerate(events) if event.quarters]
    for (index, event), (_, after) in zip(timed, [*timed[1:], (0, None)], strict=False):
        if event.ratio in (PLAIN, ALTERNATING):
            continue
        if start is None:
            marks[index], start = "start", event.onset
        end = event.onset + event.quarters
        is_whole = not marks[index] and ((end - start) / event.ratio[1]).denominator.bit_count() == 1
        if is_whole or not after or after.ratio != event.ratio or after.onset != end:
            marks[index], start = f"{marks[index]} stop", None
    return marks


def _beams(events: Sequence[Event]) -> list[list[str]]:
    """For each event, what each of its beams does there."""
    found: list[list[str]] = [[] for _ in events]
    for is_grace in (False, True):
        beamed = [index for index, event in enumerate(events) if event.beam and is_grace != bool(event.quarters)]
        levels = [events[index].value - Value.QUARTER for index in beamed]
        for index, before, own, after in zip(beamed, [0, *levels], levels, [*levels[1:], 0], strict=False):
            place = events[index].beam
            for level in range(1, own + 1):
                joins = (place != Beam.BEGIN and before >= level, place != Beam.END and after >= level)
                hook = "forward hook" if place == Beam.BEGIN else "backward hook"
                found[index].append({(1, 1): "continue", (1, 0): "end", (0, 1): "begin"}.get(joins, hook))
    return found
