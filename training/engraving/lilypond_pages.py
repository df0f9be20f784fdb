"""Engraves with LilyPond, and reads the labels that label_grobs.ly leaves in its SVG."""

import re
import subprocess
import tempfile
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from scoregaze.vision.vocabulary import Accidental, Kind, Ottava, Value
from training.engraving.drawn import KEY_SIGN_HALF_WIDTH_SPACES, DrawnStaff, add_ending, print_page
from training.engraving.pages import LabelledPage

SETTINGS = Path(__file__).with_name("label_grobs.ly")
TIME_LIMIT_SEC = 40
CLEFS = {"G": Kind.G_CLEF, "F": Kind.F_CLEF, "C": Kind.C_CLEF}


def engrave_svgs(score: Path) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        command = [
            "lilypond",
            "--svg",
            "-dno-point-and-click",
            f"-dinclude-settings={SETTINGS}",
            "-o",
            "page",
            str(score.resolve()),
        ]
        subprocess.run(command, cwd=folder, capture_output=True, timeout=TIME_LIMIT_SEC, check=True)
        return [path.read_text(encoding="utf-8") for path in sorted(Path(folder).glob("*.svg"))]


def read_page(svg: str, typeface: str) -> LabelledPage:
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
    for group in (g for g in groups if len(g)):
        if group.get("class") == "ending":
            if group.find(".//{*}path") is not None or group.find(".//{*}text") is not None:
                add_ending(list(staves.values()), *(min(axis) for axis in zip(*_places(group), strict=True)))
        elif (name := group.get("data-staff")) in staves:
            _read_symbol(group, staves[name], origins[name] + sum(_extent(group)) / 2)
    return print_page(svg, float(root.attrib["viewBox"].split()[2]), list(staves.values()), typeface)


def _read_symbol(group: Element, staff: DrawnStaff, x: float) -> None:
    data = {name.removeprefix("data-"): value for name, value in group.attrib.items()}
    match data["class"]:
        case "head":
            shift = float(data["shift"])
            staff.add(
                x,
                float(data["step"]),
                Kind.HEAD,
                value=min(max(int(data["value"]), Value.WHOLE), Value.SHORTER),
                accidental=Accidental.NATURAL + int(data["accidental"]) if data["accidental"] else Accidental.NONE,
                ottava=Ottava.UP if shift < 0 else Ottava.DOWN if shift > 0 else Ottava.NONE,
                dotted=data["dots"] != "0",
                small=float(data["size"]) < -1.5 and staff.space > 0.9,
                tied=data["tied"] == "1",
                stroked=data["stroked"] == "1",
            )
        case "barline" if set(data["glyph"]) & set("|.") and x > staff.left + staff.space:
            glyph = data["glyph"].partition("-")[0]
            start, end = glyph.endswith(":"), glyph.startswith(":")
            staff.add_barline(x + 0.4 * (end - start), len(glyph) > 1, start, end)  # the extent includes the dots
        case "clef" if data["glyph"][6:7] in CLEFS:
            staff.add(x, float(data["step"]), CLEFS[data["glyph"][6]])
        case "key":
            sign = float(data["sign"])
            kind = Kind.KEY_SHARP if sign > 0 else Kind.KEY_FLAT if sign < 0 else Kind.KEY_NATURAL
            for left, y in _places(group):
                staff.add(left + KEY_SIGN_HALF_WIDTH_SPACES * staff.space, staff.step_at(y), kind)
        case "meter":
            staff.add(x, 0, Kind.METER)
        case "rest" if int(data["bars"]) > 1:
            staff.add(x, 0, Kind.MULTI_REST)


def _extent(group: Element) -> tuple[float, float]:
    return float(group.attrib["data-left"]), float(group.attrib["data-right"])


def _places(group: Element) -> list[tuple[float, float]]:
    found = (re.match(r"translate\((\S+), (\S+)\)", child.get("transform", "")) for child in group.iterfind(".//{*}g"))
    return [(float(place[1]), float(place[2])) for place in found if place]
