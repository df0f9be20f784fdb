"""Varies the shapes on a page of Verovio's, as every engraver's punches differ. No label moves."""

import functools
import re
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np
import verovio

from training.engraving.drawn import JUMP_WORDS
from training.engraving.verovio_svg import FONTS, class_of, glyphs, groups, lines, numbers

SVG = "http://www.w3.org/2000/svg"
FONT_FOLDER = Path(verovio.__file__).with_name("data")
FONT_SHARES = (0.27, 0.27, 0.2, 0.22, 0.04)
OTHER_FONT_SHARE = 0.5
QUARTER_REST, OLD_QUARTER_RESTS = "E4E5", {"E4E5": 0.74, "E4F2": 0.19, "E4F6": 0.07}
OLD_SHARE = 0.12  # of pages with round heads
BLACK_HEAD, ROUND_BREVE, SQUARE_BREVE = "E0A4", "E0A0", "E0A1"
SEGNO_AND_CODA = ("E047", "E048")
DIGIT_FAMILIES = ("C059", "Old Standard TT", "CMU Serif", "URW Bookman", "Nimbus Roman")
LETTERED_DIGITS_SHARE = 0.4
DIGIT_HEIGHT_EM = 0.7


@functools.cache
def _boxes(font: str) -> dict[str, tuple[float, ...]]:
    """Each glyph's left, bottom, width and height."""
    listed = ElementTree.parse(FONT_FOLDER / f"{font}.xml").getroot()
    return {glyph.attrib["c"]: tuple(float(glyph.attrib[name]) for name in "xywh") for glyph in listed}


def outline(font: str, code: str) -> tuple[str, tuple[float, ...]]:
    """A glyph as an SVG path, and its box. Bravura has those that another font lacks."""
    font = font if code in _boxes(font) else "Bravura"
    return ElementTree.parse(FONT_FOLDER / font / f"{code}.xml").getroot()[0].attrib["d"], _boxes(font)[code]


def restyled(root: Element, space: float, rng: np.random.Generator) -> str:
    _drop_lettering(root)
    digits = {"font-family": str(rng.choice(DIGIT_FAMILIES))} if rng.random() < LETTERED_DIGITS_SHARE else {}
    is_old = rng.random() < OLD_SHARE
    for definition in root.findall("{*}defs/{*}g"):
        _recut(definition, digits, rng)
        if is_old and definition.attrib["id"].startswith(BLACK_HEAD):
            definition[0] = Element(f"{{{SVG}}}ellipse", cx="150", rx=str(rng.uniform(138, 152)), ry="135")
            definition.attrib.pop("transform", None)
    if is_old and rng.random() < 0.6:
        _move_down_stems(root, rng.choice((0.55, 1.05, 1.05)) * space)
    _vary_beams(root, rng.uniform(0.78, 1.25))
    dot_size, dot_shift = rng.uniform(0.7, 1.45), rng.choice((0, 0.2, 0.5, 1)) * space
    for dots in groups(root, "dots"):
        shift = rng.uniform(-0.08 * space, dot_shift)
        for dot in dots.iterfind("{*}ellipse"):
            radius = str(float(dot.attrib["rx"]) * dot_size)
            cy = float(dot.attrib["cy"]) + rng.normal(0, 0.04 * space)
            dot.attrib.update(cx=str(float(dot.attrib["cx"]) + shift), cy=str(cy), rx=radius, ry=radius)
    looseness = rng.choice((0, 0.15, 0.4)) * space
    for accidental in groups(root, "accid"):
        accidental.set("transform", f"translate({rng.uniform(-looseness, 0.08 * space)} {rng.normal(0, 0.04 * space)})")
    ElementTree.register_namespace("", SVG)
    return ElementTree.tostring(root, "unicode")


def _drop_lettering(root: Element) -> None:
    for group in list(root.iter(f"{{{SVG}}}g")):
        if class_of(group) in ("mNum", "reh", "repeatMark"):
            group.clear()
        elif class_of(group) in ("dir", "tempo"):
            words = "".join(group.itertext())
            has_sign = any(glyph.code in SEGNO_AND_CODA for glyph in glyphs(group))
            if has_sign or JUMP_WORDS.search(words) or re.search("[=\ue047\ue048]", words):
                group.clear()


def _recut(definition: Element, digits: dict[str, str], rng: np.random.Generator) -> None:
    """Gives a glyph another font's outline, or a distorted one, in the same place."""
    code, path = definition.attrib["id"][:4], definition[0]
    own_font = next((font for font in FONTS if outline(font, code)[0] == path.get("d")), None)
    if own_font is None:
        return
    left, bottom, width, height = outline(own_font, code)[1]
    font = str(rng.choice(FONTS, p=FONT_SHARES)) if rng.random() < OTHER_FONT_SHARE else own_font
    if code == QUARTER_REST:
        code = str(rng.choice(list(OLD_QUARTER_RESTS), p=list(OLD_QUARTER_RESTS.values())))
    if code == ROUND_BREVE and rng.random() < 0.6:
        code = SQUARE_BREVE
    shape, (new_left, _, new_width, _) = outline(font, code)
    path.set("d", shape)
    across, down = np.exp(rng.normal(0, (0.1, 0.07)))
    turn_deg, skew_deg = rng.normal(0, (2, 3))
    middle_x, new_middle_x = left + width / 2, new_left + new_width / 2
    if code.startswith("E0A"):  # a head must still touch its stem
        across, turn_deg = width / new_width * rng.uniform(0.98, 1.08), rng.normal(0, 6)
        down = rng.uniform(0.92, 1.14)
    elif code.startswith(("E05", "E06", "E07")):
        across, down = rng.uniform(0.7, 1.15) * np.array([across, down])
    elif code.startswith("E24"):  # and so must a flag
        middle_x = new_middle_x = turn_deg = skew_deg = 0
    elif digits and re.fullmatch(r"E[08]8\d", code):
        slope = {"font-style": "italic"} if code[1] == "8" else {"font-weight": "bold"}
        placing = {"y": str(-bottom), "font-size": str(height / DIGIT_HEIGHT_EM), "text-anchor": "middle"}
        definition[0] = Element(f"{{{SVG}}}text", digits | slope | placing)
        definition[0].text, new_middle_x = code[-1], 0
    distortion = f"rotate({turn_deg}) skewX({skew_deg}) scale({across} {down})"
    definition.set("transform", f"translate({middle_x} 0) {distortion} translate({-new_middle_x} 0)")


def _move_down_stems(root: Element, shift: float) -> None:
    """Before about 1830, a stem hung from the right of its head, or from the middle."""
    goes_down = {stem: line[3] > line[1] for stem in groups(root, "stem") for line in lines(stem)}
    kept = set()
    for beam in groups(root, "beam"):
        stems = list(groups(beam, "stem"))
        if all(goes_down.get(stem) for stem in stems):
            for polygon in beam.findall("{*}polygon"):
                polygon.set("transform", f"translate({shift} 0)")
        else:
            kept.update(stems)
    for stem in (stem for stem, is_down in goes_down.items() if is_down and stem not in kept):
        stem.set("transform", f"translate({shift} 0)")


def _vary_beams(root: Element, thickness: float) -> None:
    for beam in root.iter(f"{{{SVG}}}polygon"):
        if len(corners := np.reshape(numbers(beam.get("points", "")), (-1, 2))) == 4:
            middles = (corners + corners[::-1]) / 2
            beam.set("points", " ".join(f"{x:.0f},{y:.0f}" for x, y in middles + thickness * (corners - middles)))
