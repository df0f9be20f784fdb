"""Engraves with LilyPond, and reads the labels that label_grobs.ly leaves in its SVG."""

import os
import re
import subprocess
import tempfile
from fractions import Fraction
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from scoregaze.vision.vocabulary import CLEFS, Accidental, Kind, Ottava, Value
from training.engraving.drawn import (
    JUMP_WORDS,
    KEY_SIGN_HALF_WIDTH_SPACES,
    DrawnHead,
    DrawnStaff,
    add_ending,
    add_nearest,
    print_page,
    rhythm,
)
from training.engraving.pages import LabelledPage, digits

SETTINGS = Path(__file__).with_name("label_grobs.ly")
TIME_LIMIT_SEC = 90
CLEF_LETTERS = dict(zip("GFC", CLEFS, strict=True))
SCRIPTS = {"ufermata": (Kind.FERMATA, -0.6), "dfermata": (Kind.FERMATA, 0.6)}  # and how far down its middle is
SCRIPTS |= {"segno": (Kind.SEGNO, 0), "coda": (Kind.CODA, 0), "varcoda": (Kind.CODA, 0)}


def engrave_svgs(score: Path) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        options = ["--svg", "-dno-point-and-click", f"-dinclude-settings={SETTINGS}", "-o", "page"]
        subprocess.run(
            ["lilypond", *options, score.resolve()],
            cwd=folder,
            env=os.environ | {"HOUSE_STYLE": score.name},
            capture_output=True,
            timeout=TIME_LIMIT_SEC,
            check=True,
        )
        return [path.read_text(encoding="utf-8") for path in sorted(Path(folder).glob("*.svg"))]


def read_page(svg: str, typeface: str) -> LabelledPage:
    svg = re.sub(r"<tspan>(.*?)</tspan>", lambda words: "" if JUMP_WORDS.search(words[1]) else words[0], svg)
    root = ElementTree.fromstring(svg)
    groups = [group for group in root.iterfind(".//{*}g") if "class" in group.attrib]
    staves, origins = {}, {}
    for group in (g for g in groups if g.get("class") == "staff"):
        lines = _places(group)
        if len(lines) != 5:
            raise ValueError("a staff without five lines")
        left, right = _extent(group)
        origin = origins[group.get("data-staff")] = lines[0][0] - left
        staves[group.get("data-staff")] = DrawnStaff(
            origin + left, origin + right, lines[2][1], abs(lines[3][1] - lines[2][1])
        )
    if not staves:
        raise ValueError("a page without staves")
    for group in sorted((g for g in groups if _places(g)), key=lambda g: g.get("class") == "octave"):
        if (name := group.get("data-staff")) in staves:
            _read_symbol(group, staves[name], origins[name] + sum(_extent(group)) / 2)
        elif name is None:
            _read_sign(group, list(staves.values()))
    return print_page(svg, float(root.attrib["viewBox"].split()[2]), list(staves.values()), typeface)


def _read_sign(group: Element, staves: list[DrawnStaff]) -> None:
    """What stands beside the staves."""
    x, y = (min(axis) for axis in zip(*_places(group), strict=True))
    text, space = "".join(group.itertext()).strip(), staves[0].space
    match group.get("class"):
        case "ending" if text or group.find(".//{*}path") is not None:
            add_ending(staves, x, y, group.attrib["data-text"])
        case "tuplet" if text.isdecimal():
            add_nearest(staves, x + 0.5 * len(text) * space, y - 0.6 * space, Kind.TUPLET, **digits(int(text)))
        case "script" if group.get("data-glyph") in SCRIPTS:
            kind, down_spaces = SCRIPTS[group.attrib["data-glyph"]]
            add_nearest(staves, x, y + down_spaces * space, kind)


def _length_traits(data: dict[str, str], staff: DrawnStaff) -> dict[str, int]:
    value = Value.BREVE if int(data["value"]) < 0 else Value(min(int(data["value"]), Value.SIXTY_FOURTH))
    is_small = float(data["size"]) < -1.5 and staff.space > 0.9
    return rhythm(value, int(data["dots"]), Fraction(data["scale"])) | {"small": is_small}


def _read_head(data: dict[str, str], staff: DrawnStaff, x: float) -> None:
    shift = float(data["shift"])
    traits = _length_traits(data, staff) | {
        "accidental": Accidental.NATURAL + int(data["accidental"]) if data["accidental"] else Accidental.NONE,
        "ottava": Ottava.UP if shift < 0 else Ottava.DOWN if shift > 0 else Ottava.NONE,
        "tied": int(data["tied"]),
        "ties_on": int(data["tieson"]),
        "stroked": int(data["stroked"]) | int(data["alternates"]),
        "alternates": int(data["alternates"]),
    }
    staff.heads.append(
        DrawnHead(x, float(data["step"]), data["moment"], int(data["stem"]), data["beam"] or None, traits)
    )


def _read_symbol(group: Element, staff: DrawnStaff, x: float) -> None:
    data = {name.removeprefix("data-"): value for name, value in group.attrib.items()}
    step = staff.step_at(_places(group)[0][1])
    match data["class"]:
        case "head":
            _read_head(data, staff, x)
        case "rest":
            staff.add(x, step, Kind.REST, **_length_traits(data, staff))
        case "barline" if set(data["glyph"]) & set("|.") and x > staff.left + staff.space:
            glyph = data["glyph"].partition("-")[0]
            start, end = glyph.endswith(":"), glyph.startswith(":")
            x += 0.4 * (end - start)  # the extent includes the dots
            staff.add_barline(x, start, end, double=len(glyph) > 1, heavy="." in glyph)
        case "clef" if data["glyph"][6:7] in CLEF_LETTERS:
            staff.add(x, float(data["step"]), CLEF_LETTERS[data["glyph"][6]], ottava=Ottava.NONE)
        case "octave":
            for clef_x, _, kind, traits in staff.symbols:
                if kind in CLEFS and abs(clef_x - x) < 2 * staff.space:
                    traits["ottava"] = Ottava.UP if step > 0 else Ottava.DOWN
        case "key":
            sign = float(data["sign"])
            kind = Kind.KEY_SHARP if sign > 0 else Kind.KEY_FLAT if sign < 0 else Kind.KEY_NATURAL
            for left, y in _places(group):
                staff.add(left + KEY_SIGN_HALF_WIDTH_SPACES * staff.space, staff.step_at(y), kind)
        case "meter":
            beats, unit = map(int, data["fraction"].split("/"))
            staff.add_meter(x, beats, unit, lettered=len(_places(group)) == 1)
        case "silence" if int(data["bars"]) > 1:
            staff.add(x, 0, Kind.MULTI_REST, **digits(int(data["bars"])))
        case "silence":
            staff.add(x, step, Kind.REST, **rhythm(Value.WHOLE, 0, Fraction(1)), small=False)
        case "again":
            staff.add(x, 0, Kind.BAR_REPEAT)


def _extent(group: Element) -> tuple[float, float]:
    return float(group.attrib["data-left"]), float(group.attrib["data-right"])


def _places(group: Element) -> list[tuple[float, float]]:
    found = (re.match(r"translate\((\S+), (\S+)\)", child.get("transform", "")) for child in group.iterfind(".//{*}g"))
    return [(float(place[1]), float(place[2])) for place in found if place]
