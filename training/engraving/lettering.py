"""The words and numbers that stand around staves, in many styles: those that are read, and their look-alikes."""

import functools
from typing import NamedTuple

import cv2
import numpy as np
import resvg_py

from scoregaze.vision.vocabulary import Kind, Value
from training.camera.ageing import TYPEFACES, lettering
from training.engraving.pages import PAGE_SPACE_PX, digits
from training.engraving.restyling import outline
from training.engraving.verovio_svg import FONTS, GLYPH_UNITS_PER_SPACE

STYLES = 250  # of each kind
JUMPS = {
    Kind.DA_CAPO: ("D.C.", "D.C.", "D. C.", "D.C", "Da Capo", "Da capo", "da Capo", "da capo", "DA CAPO", "d. C."),
    Kind.DAL_SEGNO: ("D.S.", "D.S.", "D. S.", "Dal Segno", "Dal segno", "dal segno", "dal Segno", "Dal S."),
    Kind.FINE: ("Fine", "Fine", "Fine.", "FINE", "FINE.", "fine", "(Fine)", "(Fine.)", "Fin"),
    Kind.TO_CODA: ("To Coda", "To Coda", "to Coda", "TO CODA", "to coda"),
}
BEFORE_JUMPS = ("", "", "", "", "Menuetto ", "Men. ", "Scherzo ", "Allegretto ", "Gavotte I. ")
AFTER_JUMPS = ("", "", ".", " al Fine", " al Fine", " al fine.", " al Coda", " senza replica", " sin' al Fine")
TEMPO_WORDS = ("", "", "", "Allegro ", "Andante. ", "Moderato ", "Presto ", "Lento. ", "M.M. ", "Allegretto ")
OTHER_WORDS = (
    *("cresc.", "dim.", "dolce", "rit.", "ritard.", "a tempo", "Ped.", "legato", "sempre", "ten.", "Trio", "TRIO."),
    *("Allegro.", "Andante", "poco a poco", "decresc.", "m.d.", "m.s.", "R.H.", "L.H.", "con forza", "Finale", "Solo"),
    *(
        "Dm",
        "D7",
        "C7",
        "F",
        "G/B",
        "Cm",
        "F#m",
        "Dsus4",
        "Am7",
        "Op. 12",
        "No. 3",
        "Var. 2",
        "a)",
        "II",
        "pizz.",
        "tr",
    ),
)
SIGN_CODES = {Kind.SEGNO: ("E047", "E047", "E04A"), Kind.CODA: ("E048", "E048", "E049")}
BEAT_CODES = {Value.HALF: "E1D3", Value.QUARTER: "E1D5", Value.EIGHTH: "E1D7", Value.SIXTEENTH: "E1D9"}
BEAT_SHARES = (0.22, 0.55, 0.2, 0.03)


class Stamp(NamedTuple):
    ink: np.ndarray
    anchor_px: tuple[float, float]  # where its label is
    kind: Kind | None
    traits: dict[str, int]


def _glyph(rng: np.random.Generator, code: str, space_px: float, slant: float = 0) -> np.ndarray:
    shape, (left, bottom, width, height) = outline(str(rng.choice(FONTS)), code)
    svg = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="{left - 60} {-bottom - height} {width + 120} {height}">'
        f'<path transform="scale(1,-1) rotate({slant} {left + width / 2} {bottom + height / 2})" d="{shape}"/></svg>'
    )
    height_px = round(height * space_px / GLYPH_UNITS_PER_SPACE)
    png = resvg_py.svg_to_bytes(svg_string=svg, height=height_px, background="white", skip_system_fonts=True)
    return 1 - np.asarray(cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_GRAYSCALE), np.float32) / 255


def _in_a_row(parts: list[np.ndarray], anchored: int, gap_px: int) -> tuple[np.ndarray, tuple[float, float]]:
    """The parts on one baseline, and the middle of the anchored one."""
    height = max(len(part) for part in parts)
    padded = [np.pad(part, ((height - len(part), 0), (0, gap_px))) for part in parts]
    x_px = sum(part.shape[1] for part in padded[:anchored]) + parts[anchored].shape[1] / 2
    return np.hstack(padded), (x_px, height - len(parts[anchored]) / 2)


def stamp(rng: np.random.Generator, kind: Kind | None) -> Stamp:
    size_px, traits = rng.uniform(1.7, 2.9) * PAGE_SPACE_PX, {}
    write = functools.partial(lettering, typeface=str(rng.choice(TYPEFACES)), size_px=size_px)
    parts, anchored = [], 0
    if kind is None:
        parts = [write(str(rng.choice(OTHER_WORDS)))]
    elif kind in SIGN_CODES:
        parts = [
            _glyph(rng, str(rng.choice(SIGN_CODES[kind])), rng.uniform(0.6, 1.1) * PAGE_SPACE_PX, rng.normal(0, 8))
        ]
    elif kind == Kind.BAR_NUMBER:
        number = int(rng.integers(1, rng.choice((10, 30, 100, 100, 250, 600))))
        parts, traits = [_framed(rng, write(str(number), size_px=size_px * rng.uniform(0.7, 1)))], digits(number)
    elif kind == Kind.METRONOME:
        number, value = int(rng.integers(36, 220)), Value(rng.choice(list(BEAT_CODES), p=BEAT_SHARES))
        is_dotted, (opening, closing) = rng.random() < 0.3, rng.choice(("()", "  ", " ."))
        before = rng.choice(TEMPO_WORDS) + opening
        note = _glyph(rng, BEAT_CODES[value], rng.uniform(0.55, 0.9) * PAGE_SPACE_PX)
        equals = np.pad(write("="), ((0, 2), (0, 0)))
        dot = [np.pad(write("."), ((0, 2), (0, 0)))] * is_dotted
        parts = [write(before), note, *dot, equals, write(f"{number}{closing}", size_px=size_px * rng.uniform(0.7, 1))]
        anchored, traits = len(parts) - 2, digits(number) | {"value": value, "dotted": is_dotted}
    else:
        parts = [write(str(rng.choice(JUMPS[kind])))]
        if kind in (Kind.DA_CAPO, Kind.DAL_SEGNO):
            parts, anchored = [write(str(rng.choice(BEFORE_JUMPS))), *parts, write(str(rng.choice(AFTER_JUMPS)))], 1
    return Stamp(*_in_a_row(parts, anchored, int(rng.integers(1, 6))), kind, traits)


def _framed(rng: np.random.Generator, ink: np.ndarray) -> np.ndarray:
    chance, margin_px = rng.random(), int(rng.integers(3, 7))
    if chance > 0.3:
        return ink
    framed = np.pad(ink, margin_px)
    height, width = framed.shape
    if chance < 0.18:
        return cv2.rectangle(framed, (0, 0), (width - 1, height - 1), 1)
    return cv2.ellipse(framed, (width // 2, height // 2), (width // 2 - 1, height // 2 - 1), 0, 0, 360, 1)


def stamps(rng: np.random.Generator) -> dict[Kind | None, list[Stamp]]:
    kinds = (None, Kind.BAR_NUMBER, Kind.METRONOME, *SIGN_CODES, *JUMPS)
    counts = {Kind.BAR_NUMBER: 8 * STYLES, Kind.METRONOME: 2 * STYLES} | dict.fromkeys(SIGN_CODES, STYLES // 5)
    return {kind: [stamp(rng, kind) for _ in range(counts.get(kind, STYLES))] for kind in kinds}
