"""Engraves Humdrum, MusicXML, MEI or ABC with Verovio, and reads the labels out of its SVG."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np
import verovio

from scoregaze.vision.vocabulary import Accidental, Kind, Ottava, Value
from training.engraving.drawn import KEY_SIGN_HALF_WIDTH_SPACES, DrawnStaff, add_ending, print_page
from training.engraving.pages import PAGE_SPACE_PX, LabelledPage
from training.music.rarities import XML_ID

FONTS = ("Leipzig", "Bravura", "Gootville", "Leland", "Petaluma")
GLYPH_UNITS_PER_SPACE = 250
VALUES = {
    "long": Value.WHOLE,
    "breve": Value.WHOLE,
    "1": Value.WHOLE,
    "2": Value.HALF,
    "4": Value.QUARTER,
    "8": Value.EIGHTH,
    "16": Value.SIXTEENTH,
}
# Glyphs go by their SMuFL code points.
ACCIDENTALS = {
    "E260": Accidental.FLAT,
    "E261": Accidental.NATURAL,
    "E262": Accidental.SHARP,
    "E263": Accidental.DOUBLE_SHARP,
    "E264": Accidental.DOUBLE_FLAT,
}
KEY_SIGNS = {"E260": Kind.KEY_FLAT, "E261": Kind.KEY_NATURAL, "E262": Kind.KEY_SHARP}
CLEFS = (
    dict.fromkeys(("E050", "E051", "E052", "E053", "E054", "E055", "E07A"), Kind.G_CLEF)
    | dict.fromkeys(("E062", "E063", "E064", "E065", "E07C"), Kind.F_CLEF)
    | dict.fromkeys(("E05C", "E05D", "E07B"), Kind.C_CLEF)
)
WIDE_HEAD_SPACES = {"E0A0": 2.3, "E0A1": 1.9, "E0A2": 1.66}
HEAD_SPACES = 1.22


@dataclass(frozen=True)
class Glyph:
    code: str
    x: float
    y: float
    space: float


def house_style(rng: np.random.Generator) -> dict[str, object]:
    """Verovio options for one imagined publisher."""
    width = int(rng.uniform(1500, 2500))
    return {
        "font": str(rng.choice(FONTS, p=(0.32, 0.26, 0.16, 0.2, 0.06))),
        "pageWidth": width,
        "pageHeight": int(width * 1.35),
        **{f"pageMargin{side}": int(rng.uniform(50, 170)) for side in ("Left", "Right", "Top", "Bottom")},
        "spacingLinear": rng.uniform(0.13, 0.33),
        "spacingNonLinear": rng.uniform(0.45, 0.62),
        "spacingStaff": int(rng.uniform(6, 15)),
        "spacingSystem": int(rng.uniform(2, 12)),
        "staffLineWidth": rng.uniform(0.12, 0.3),
        "stemWidth": rng.uniform(0.14, 0.32),
        "barLineWidth": rng.uniform(0.18, 0.5),
        "ledgerLineThickness": rng.uniform(0.2, 0.45),
        "graceFactor": rng.uniform(0.58, 0.75),
        "beamMaxSlope": int(rng.uniform(6, 20)),
        "slurMidpointThickness": rng.uniform(0.3, 0.7),
        "tieMidpointThickness": rng.uniform(0.3, 0.6),
        "multiRestStyle": "block",
    }


def _loaded(source: str, options: dict[str, object]) -> verovio.toolkit:
    verovio.enableLog(verovio.LOG_OFF)
    toolkit = verovio.toolkit()
    toolkit.setOptions(options)
    if not toolkit.loadData(source):
        raise ValueError("Verovio cannot read this score")
    return toolkit


def as_mei(source: str) -> str:
    return _loaded(source, {"breaks": "none"}).getMEI()


class Engraving:
    """One score, laid out in pages."""

    def __init__(self, source: str, style: dict[str, object]) -> None:
        self.toolkit = _loaded(
            source, {"breaks": "auto", "footer": "none", "svgAdditionalAttribute": ["staff@n"], **style}
        )
        self.page_count: int = self.toolkit.getPageCount()
        mei = ElementTree.fromstring(self.toolkit.getMEI())
        self._elements = {element.get(XML_ID): element for element in mei.iter()}
        self._parents = {child: parent for parent in mei.iter() for child in parent}
        self._tied_over = {tie.get("endid", "")[1:] for tie in mei.iterfind(".//{*}tie")}

    def page(self, number: int, typeface: str = "DejaVu Serif", space_px: float = PAGE_SPACE_PX) -> LabelledPage:
        """Page `number`, from 1."""
        return self.page_with_heads(number, typeface, space_px)[0]

    def page_with_heads(
        self, number: int, typeface: str = "DejaVu Serif", space_px: float = PAGE_SPACE_PX
    ) -> tuple[LabelledPage, dict[str, np.ndarray]]:
        """The page, and where on it each head is, by its note's identifier."""
        self._heads: dict[str, tuple[float, float]] = {}
        svg = self.toolkit.renderToSVG(number)
        root = ElementTree.fromstring(svg)
        staves = [staff for system in _groups(root, "system") for staff in self._read_system(system)]
        for bracket in _groups(root, "voltaBracket"):
            if bracket.find("{*}text") is not None:
                add_ending(staves, *_lines(bracket)[0][:2])
        dx, dy = _numbers(next(_groups(root, "page-margin")).get("transform", ""))
        for staff in staves:
            staff.left, staff.right, staff.y = staff.left + dx, staff.right + dx, staff.y + dy
            staff.symbols = [(x + dx, *rest) for x, *rest in staff.symbols]
        width = _numbers(root.findall("{*}svg")[0].get("viewBox", ""))[2]
        page = print_page(svg, width, staves, typeface, space_px)
        return page, {
            name: np.add(place, (dx, dy)) * page.pixels.shape[1] / width for name, place in self._heads.items()
        }

    def _read_system(self, system: Element) -> list[DrawnStaff]:
        staves: dict[str, DrawnStaff] = {}
        for group in _groups(system, "staff"):
            lines = _lines(group)
            if len(lines) != 5:
                raise ValueError("a staff without five lines")
            left, y, right, _ = lines[2]
            staves.setdefault(group.get("data-n", ""), DrawnStaff(left, right, y, lines[3][1] - y)).right = right
        ottavas = list(self._ottavas(system))
        for group in _groups(system, "staff"):
            _read_signatures(group, staves[group.get("data-n", "")])
            for note in _groups(group, "note"):
                self._read_note(note, group.get("data-n", ""), staves, ottavas)
        for group in _groups(system, "barLine"):
            for staff in staves.values():
                _read_barline(group, staff)
        return list(staves.values())

    def _ottavas(self, system: Element) -> Iterator[tuple[str, float, float, Ottava]]:
        for group in _groups(system, "octave"):
            encoded = self._elements.get(group.get("id") or group.get("class", "").split()[1][3:])
            xs = [g.x for g in _glyphs(group)] + [line[2] for line in _lines(group)]
            if encoded is not None and xs:
                yield (
                    encoded.get("staff", ""),
                    min(xs),
                    max(xs),
                    Ottava.UP if encoded.get("dis.place") == "above" else Ottava.DOWN,
                )

    def _ancestry(self, identifier: str | None) -> Iterator[Element]:
        """A note, and the chord, beam and so on around it."""
        element = self._elements.get(identifier)
        while element is not None and not element.tag.endswith("layer"):
            yield element
            element = self._parents.get(element)

    def _inherited(self, identifier: str | None, attribute: str) -> str | None:
        return next((one.get(attribute) for one in self._ancestry(identifier) if attribute in one.attrib), None)

    def _is_tremolo(self, identifier: str) -> bool:
        return any(
            one.tag.endswith("Trem") or (one.get("stem.mod", "").endswith("slash") and "grace" not in one.attrib)
            for one in self._ancestry(identifier)
        )

    def _read_note(
        self, note: Element, home: str, staves: dict[str, DrawnStaff], ottavas: list[tuple[str, float, float, Ottava]]
    ) -> None:
        heads = [
            glyph for group in _groups(note, "notehead") for glyph in _glyphs(group) if glyph.code.startswith("E0")
        ]
        if not heads or note.get("visibility") == "hidden":
            return
        head, identifier = heads[0], note.attrib["id"]
        number = self._inherited(identifier, "staff") or home
        staff = staves.get(number, staves[home])
        x = head.x + WIDE_HEAD_SPACES.get(head.code, HEAD_SPACES) * head.space / 2
        self._heads[identifier] = (x, head.y)
        signs = [
            ACCIDENTALS[g.code] for group in _groups(note, "accid") for g in _glyphs(group) if g.code in ACCIDENTALS
        ]
        staff.add(
            x,
            staff.step_at(head.y),
            Kind.HEAD,
            value=VALUES.get(self._inherited(identifier, "dur") or "4", Value.SHORTER),
            accidental=signs[-1] if signs else Accidental.NONE,
            ottava=next(
                (way for n, left, right, way in ottavas if n == number and left - staff.space < x < right), Ottava.NONE
            ),
            dotted=self._inherited(identifier, "dots") not in (None, "0"),
            small=head.space < 0.9 * staff.space,
            tied=identifier in self._tied_over,
            stroked=self._is_tremolo(identifier),
        )


def _read_signatures(group: Element, staff: DrawnStaff) -> None:
    for glyph in (g for clef in _groups(group, "clef") for g in _glyphs(clef) if g.code in CLEFS):
        half_width_spaces = 0.95 if glyph.code.startswith("E07") else 1.3
        staff.add(glyph.x + half_width_spaces * glyph.space, staff.step_at(glyph.y), CLEFS[glyph.code])
    for glyph in (g for key in _groups(group, "keySig") for g in _glyphs(key) if g.code in KEY_SIGNS):
        staff.add(glyph.x + KEY_SIGN_HALF_WIDTH_SPACES * staff.space, staff.step_at(glyph.y), KEY_SIGNS[glyph.code])
    for meter in _groups(group, "meterSig"):
        if xs := [glyph.x for glyph in _glyphs(meter)]:
            staff.add((min(xs) + max(xs)) / 2 + 0.85 * staff.space, 0, Kind.METER)
    for rest in _groups(group, "multiRest"):
        if xs := [glyph.x for glyph in _glyphs(rest)]:
            staff.add(float(np.mean(xs)) + 0.8 * staff.space, 0, Kind.MULTI_REST)


def _read_barline(group: Element, staff: DrawnStaff) -> None:
    xs = [x for x, top, _, bottom in _lines(group) if min(top, bottom) < staff.y < max(top, bottom)]
    if xs and max(xs) > staff.left + staff.space:
        x = (min(xs) + max(xs)) / 2
        dots = [glyph.x for glyph in _glyphs(group) if glyph.code == "E044"]
        staff.add_barline(x, len(xs) > 1, any(dot > x for dot in dots), any(dot < x for dot in dots))


def _groups(parent: Element, name: str) -> Iterator[Element]:
    return (g for g in parent.iterfind(".//{*}g") if g.get("class", "").partition(" ")[0] == name)


def _numbers(text: str) -> list[float]:
    return [float(number) for number in re.findall(r"-?\d+\.?\d*", text)]


def _lines(group: Element) -> list[list[float]]:
    return [line for path in group.findall("{*}path") if len(line := _numbers(path.get("d", ""))) == 4]


def _glyphs(group: Element) -> Iterator[Glyph]:
    for use in group.iterfind(".//{*}use"):
        x, y, scale, *_ = _numbers(use.get("transform", ""))
        yield Glyph(use.get("{http://www.w3.org/1999/xlink}href", "")[1:5], x, y, scale * GLYPH_UNITS_PER_SPACE)
