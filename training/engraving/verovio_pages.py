"""Engraves Humdrum, MusicXML, MEI or ABC with Verovio, and reads the labels out of its SVG."""

import itertools
from collections.abc import Iterator
from fractions import Fraction
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np
import verovio

from scoregaze.vision.vocabulary import Accidental, Kind, Ottava, Value
from training.engraving import restyling
from training.engraving.drawn import (
    KEY_SIGN_HALF_WIDTH_SPACES,
    DrawnHead,
    DrawnStaff,
    add_ending,
    add_nearest,
    print_page,
    rhythm,
)
from training.engraving.encoding import Encoding
from training.engraving.pages import PAGE_SPACE_PX, UNKNOWN, LabelledPage, digits
from training.engraving.verovio_svg import FONTS, Glyph, class_of, glyphs, groups, lines, numbers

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
CLEF_OCTAVES = {"E052": Ottava.DOWN, "E053": Ottava.UP, "E05D": Ottava.DOWN, "E064": Ottava.DOWN, "E065": Ottava.UP}
RESTS = {f"E4E{3 + value:X}": value for value in Value if value != Value.BREVE} | {"E4E2": Value.BREVE}
LETTERED_METERS = {"E08A": 4, "E08B": 2}
WIDE_HEAD_SPACES = {"E0A0": 2.3, "E0A1": 1.9, "E0A2": 1.66}
HEAD_SPACES = 1.22
REST_SPACES = 1.15
HEAVY_SPACES = 0.42


def house_style(rng: np.random.Generator) -> dict[str, object]:
    """Verovio options for one imagined publisher."""
    width = int(rng.uniform(1500, 2500))
    return {
        "font": str(rng.choice(FONTS, p=(0.32, 0.26, 0.16, 0.2, 0.06))),
        "pageWidth": width,
        "pageHeight": int(width * 1.35),
        **{f"pageMargin{side}": int(rng.uniform(50, 170)) for side in ("Left", "Right", "Top", "Bottom")},
        "spacingLinear": rng.uniform(0.1, 0.3),
        "spacingNonLinear": rng.uniform(0.45, 0.62),
        "spacingStaff": int(rng.uniform(6, 15)),
        "spacingSystem": int(rng.uniform(2, 12)),
        "staffLineWidth": rng.uniform(0.12, 0.3),
        "stemWidth": rng.uniform(0.14, 0.32),
        "barLineWidth": rng.uniform(0.18, 0.6),
        "ledgerLineThickness": rng.uniform(0.2, 0.45),
        "graceFactor": rng.uniform(0.58, 0.75),
        "beamMaxSlope": int(rng.uniform(6, 20)),
        "slurMidpointThickness": rng.uniform(0.3, 0.7),
        "tieMidpointThickness": rng.uniform(0.3, 0.6),
        "thickBarlineThickness": rng.uniform(0.9, 1.6),
        "multiRestStyle": str(rng.choice(("block", "symbols"), p=(0.8, 0.2))),
        "ledgerLineExtension": rng.uniform(0.35, 0.8),
        "tupletNumHead": bool(rng.random() < 0.4),
    }


def _loaded(source: str, options: dict[str, object]) -> verovio.toolkit:
    verovio.enableLog(verovio.LOG_OFF)
    toolkit = verovio.toolkit()
    toolkit.setOptions(options)
    if not toolkit.loadData(source):
        raise ValueError("Verovio cannot read this score")
    return toolkit


def as_mei(source: str, semitones: int = 0) -> str:
    return _loaded(source, {"breaks": "none", "transpose": str(semitones or "")}).getMEI()


class Engraving:
    """One score, laid out in pages."""

    def __init__(self, source: str, style: dict[str, object]) -> None:
        self.toolkit = _loaded(
            source, {"breaks": "auto", "footer": "none", "svgAdditionalAttribute": ["staff@n"], **style}
        )
        self.page_count: int = self.toolkit.getPageCount()
        self.encoding = Encoding(self.toolkit.getMEI())

    def page(self, number: int, typeface: str = "DejaVu Serif", rng: np.random.Generator | None = None) -> LabelledPage:
        """Page `number`, from 1. With `rng`, its shapes are varied as another engraver's punches would be."""
        return self.page_with_heads(number, typeface, rng=rng)[0]

    def page_with_heads(
        self,
        number: int,
        typeface: str = "DejaVu Serif",
        space_px: float = PAGE_SPACE_PX,
        rng: np.random.Generator | None = None,
    ) -> tuple[LabelledPage, dict[str, np.ndarray]]:
        """The page, and where on it each head is, by its note's identifier."""
        self._heads: dict[str, tuple[float, float]] = {}
        svg = self.toolkit.renderToSVG(number)
        root = ElementTree.fromstring(svg)
        staves = [staff for system in groups(root, "system") for staff in self._read_system(system)]
        if not staves:
            raise ValueError("a page without staves")
        _read_signs(root, staves)
        dx, dy = numbers(next(groups(root, "page-margin")).get("transform", ""))
        for staff in staves:
            staff.left, staff.right, staff.y = staff.left + dx, staff.right + dx, staff.y + dy
            staff.symbols = [(x + dx, *rest) for x, *rest in staff.symbols]
            for head in staff.heads:
                head.x += dx
        width = numbers(root.findall("{*}svg")[0].get("viewBox", ""))[2]
        svg = restyling.restyled(root, staves[0].space, rng) if rng else svg
        page = print_page(svg, width, staves, typeface, space_px)
        return page, {
            name: np.add(place, (dx, dy)) * page.pixels.shape[1] / width for name, place in self._heads.items()
        }

    def _read_system(self, system: Element) -> list[DrawnStaff]:
        staves: dict[str, DrawnStaff] = {}
        for group in groups(system, "staff"):
            five = lines(group)
            if len(five) != 5:
                raise ValueError("a staff without five lines")
            left, y, right, _ = five[2]
            staves.setdefault(group.get("data-n", ""), DrawnStaff(left, right, y, five[3][1] - y)).right = right
        ottavas = list(self._ottavas(system))
        for group in groups(system, "staff"):
            home = group.get("data-n", "")
            _read_signatures(group, staves[home])
            chords = {note: chord for chord in groups(group, "chord") for note in groups(chord, "note")}
            for note in groups(group, "note"):
                number = self.encoding.inherited(note.attrib["id"], "staff") or home
                own = [way for way in ottavas if way[0] == number]
                self._read_note(note, chords.get(note, note), staves.get(number, staves[home]), own)
            for rest in (*groups(group, "rest"), *groups(group, "mRest")):
                number = self.encoding.inherited(rest.attrib["id"], "staff") or home
                self._read_rest(rest, staves.get(number, staves[home]))
        for group in groups(system, "barLine"):
            for staff in staves.values():
                _read_barline(group, staff)
        _read_braces(system, list(staves.values()))
        return list(staves.values())

    def _ottavas(self, system: Element) -> Iterator[tuple[str, float, float, Ottava]]:
        for group in groups(system, "octave"):
            encoded = self.encoding.elements.get(group.get("id") or group.get("class", "").split()[1][3:])
            xs = [g.x for g in glyphs(group)] + [line[2] for line in lines(group)]
            if encoded is not None and xs:
                way = Ottava.UP if encoded.get("dis.place") == "above" else Ottava.DOWN
                yield encoded.get("staff", ""), min(xs), max(xs), way

    def _read_rest(self, rest: Element, staff: DrawnStaff) -> None:
        for glyph in (glyph for glyph in glyphs(rest) if glyph.code in RESTS):
            dots = int(self.encoding.inherited(rest.attrib["id"], "dots") or 0)
            traits = rhythm(RESTS[glyph.code], dots, self.encoding.scale(rest.attrib["id"]))
            x = glyph.x + REST_SPACES * glyph.space / 2
            staff.add(x, staff.step_at(glyph.y), Kind.REST, small=glyph.space < 0.9 * staff.space, **traits)

    def _read_note(
        self, note: Element, chord: Element, staff: DrawnStaff, ottavas: list[tuple[str, float, float, Ottava]]
    ) -> None:
        heads = [glyph for group in groups(note, "notehead") for glyph in glyphs(group) if glyph.code.startswith("E0")]
        if not heads or note.get("visibility") == "hidden":
            return
        head, name, encoding = heads[0], note.attrib["id"], self.encoding
        x = head.x + WIDE_HEAD_SPACES.get(head.code, HEAD_SPACES) * head.space / 2
        self._heads[name] = (x, head.y)
        signs = [ACCIDENTALS[g.code] for group in groups(note, "accid") for g in glyphs(group) if g.code in ACCIDENTALS]
        ways = (way for _, left, right, way in ottavas if left - staff.space < x < right)
        traits = rhythm(encoding.value(name), int(encoding.inherited(name, "dots") or 0), encoding.scale(name)) | {
            "accidental": signs[-1] if signs else Accidental.NONE,
            "ottava": next(ways, Ottava.NONE),
            "small": head.space < 0.9 * staff.space,
            "tied": name in encoding.tie_ends,
            "ties_on": name in encoding.tie_starts,
            "stroked": encoding.is_tremolo(name),
            "alternates": encoding.around(name, "fTrem") is not None,
        }
        stems = [line for stem in groups(chord, "stem") for line in lines(stem)]
        beam = encoding.around(name, "beam")
        if next(groups(chord, "flag"), None) is not None or traits["value"] < Value.EIGHTH:
            beam = None
        elif beam is None:  # it is under a beam that is encoded apart from its notes
            beam = UNKNOWN
        way = int(np.sign(stems[0][1] - stems[0][3])) if stems else 0
        staff.heads.append(DrawnHead(x, staff.step_at(head.y), encoding.moments.get(name, name), way, beam, traits))


def _number(figures: list[Glyph]) -> int | None:
    """Meters, rests and tuplets have digits of their own, whose code points end in the digit."""
    text = "".join(glyph.code[-1] for glyph in sorted(figures, key=lambda glyph: glyph.x))
    return int(text) if text.isdecimal() else None


def _read_braces(system: Element, staves: list[DrawnStaff]) -> None:
    """A brace is drawn as curves, and a bracket as lines and glyphs."""
    curves = [
        [y for path in group.findall("{*}path") if "C" in path.attrib["d"] for y in numbers(path.attrib["d"])[1::2]]
        for group in groups(system, "grpSym")
    ]
    braced = [any(ys and min(ys) < a.y and b.y < max(ys) for ys in curves) for a, b in itertools.pairwise(staves)]
    for staff, up, down in zip(staves, [False, *braced], [*braced, False], strict=False):
        staff.braces = {"braced_up": up, "braced_down": down}


def _read_signs(root: Element, staves: list[DrawnStaff]) -> None:
    """What stands beside the staves."""
    for group in root.iterfind(".//{*}g"):
        match class_of(group):
            case "voltaBracket" if group.find("{*}text") is not None:
                add_ending(staves, *lines(group)[0][:2], "".join(group.itertext()))
            case "tupletNum" if figures := list(glyphs(group)):
                x, space = float(np.mean([glyph.x for glyph in figures])), figures[0].space
                add_nearest(
                    staves, x + 0.6 * space, figures[0].y - 0.7 * space, Kind.TUPLET, **digits(_number(figures))
                )
            case "fermata":
                for glyph in glyphs(group):
                    down_spaces = 0.6 if int(glyph.code, 16) % 2 else -0.6
                    add_nearest(staves, glyph.x + 1.2 * glyph.space, glyph.y + down_spaces * glyph.space, Kind.FERMATA)


def _read_signatures(group: Element, staff: DrawnStaff) -> None:
    for glyph in (g for clef in groups(group, "clef") for g in glyphs(clef) if g.code in CLEFS):
        x = glyph.x + (0.95 if glyph.code.startswith("E07") else 1.3) * glyph.space
        staff.add(x, staff.step_at(glyph.y), CLEFS[glyph.code], ottava=CLEF_OCTAVES.get(glyph.code, Ottava.NONE))
    for glyph in (g for key in groups(group, "keySig") for g in glyphs(key) if g.code in KEY_SIGNS):
        staff.add(glyph.x + KEY_SIGN_HALF_WIDTH_SPACES * staff.space, staff.step_at(glyph.y), KEY_SIGNS[glyph.code])
    for meter in groups(group, "meterSig"):
        if figures := list(glyphs(meter)):
            x = (min(g.x for g in figures) + max(g.x for g in figures)) / 2 + 0.85 * staff.space
            beats, unit = (_number([g for g in figures if side * (g.y - staff.y) > 0]) for side in (-1, 1))
            if count := LETTERED_METERS.get(figures[0].code):
                beats = unit = count
            staff.add_meter(x, beats, unit or 0, lettered=bool(count))
    for rest in groups(group, "multiRest"):
        if figures := [glyph for glyph in glyphs(rest) if glyph.code.startswith("E08")]:
            x = float(np.mean([glyph.x for glyph in figures])) + 0.8 * staff.space
            if _number(figures) == 1:
                staff.add(x, 2, Kind.REST, **rhythm(Value.WHOLE, 0, Fraction(1)))
            else:
                staff.add(x, 0, Kind.MULTI_REST, **digits(_number(figures)))
    for glyph in (g for again in groups(group, "mRpt") for g in glyphs(again) if g.code == "E500"):
        staff.add(glyph.x + 1.05 * staff.space, 0, Kind.BAR_REPEAT)


def _read_barline(group: Element, staff: DrawnStaff) -> None:
    strokes = [
        (line[0], float(path.get("stroke-width", 0)))
        for path in group.findall("{*}path")
        if len(line := numbers(path.get("d", ""))) == 4 and min(line[1::2]) < staff.y < max(line[1::2])
    ]
    if strokes and max(strokes)[0] > staff.left + staff.space:
        x = (min(strokes)[0] + max(strokes)[0]) / 2
        dots = [glyph.x for glyph in glyphs(group) if glyph.code == "E044"]
        starts, ends = any(dot > x for dot in dots), any(dot < x for dot in dots)
        is_heavy = any(width > HEAVY_SPACES * staff.space for _, width in strokes)
        staff.add_barline(x, starts, ends, double=len(strokes) > 1, heavy=is_heavy)
