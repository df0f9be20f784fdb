"""Finds things in the SVG that Verovio writes. Glyphs go by their SMuFL code points."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from xml.etree.ElementTree import Element

FONTS = ("Leipzig", "Bravura", "Gootville", "Leland", "Petaluma")
GLYPH_UNITS_PER_SPACE = 250


@dataclass(frozen=True)
class Glyph:
    code: str
    x: float
    y: float
    space: float


def class_of(group: Element) -> str:
    return group.get("class", "").partition(" ")[0]


def groups(parent: Element, name: str) -> Iterator[Element]:
    return (group for group in parent.iter("{http://www.w3.org/2000/svg}g") if class_of(group) == name)


def numbers(text: str) -> list[float]:
    return [float(number) for number in re.findall(r"-?\d+\.?\d*", text)]


def lines(group: Element) -> list[list[float]]:
    """Each straight line in the group itself, as x, y, x, y."""
    return [line for path in group.findall("{*}path") if len(line := numbers(path.get("d", ""))) == 4]


def glyphs(group: Element) -> Iterator[Glyph]:
    for use in group.iter("{http://www.w3.org/2000/svg}use"):
        x, y, scale, *_ = numbers(use.get("transform", ""))
        yield Glyph(use.get("{http://www.w3.org/1999/xlink}href", "")[1:5], x, y, scale * GLYPH_UNITS_PER_SPACE)
