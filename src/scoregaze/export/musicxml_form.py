"""What MusicXML has at the two ends of a bar: barlines, endings, jumps and tempo."""

from xml.etree.ElementTree import Element

from scoregaze.notation.transcription import Bar
from scoregaze.repeats import Jump

BAR_STYLES = {"double": "light-light", "final": "light-heavy"}
JUMPS = {
    Jump.TO_CODA: ("To Coda", {"tocoda": "coda"}),
    Jump.FINE: ("Fine", {"fine": "yes"}),
    Jump.DA_CAPO: ("D.C.", {"dacapo": "yes"}),
    Jump.DAL_SEGNO: ("D.S.", {"dalsegno": "segno"}),
}


def element(tag: str, /, *content: object, **attributes: object) -> Element:
    """With these children or this text. An attribute that is None is left out."""
    made = Element(tag, {name.replace("_", "-"): str(value) for name, value in attributes.items() if value is not None})
    for one in content:
        if isinstance(one, Element):
            made.append(one)
        else:
            made.text = str(one)
    return made


def _direction(shown: Element, **sound: object) -> Element:
    return element("direction", element("direction-type", shown), element("sound", **sound), placement="above")


def add_opening(measure: Element, before: Bar | None, bar: Bar, is_top: bool) -> None:
    barline = element("barline", *[element("bar-style", "heavy-light")] * bar.repeat_start, location="left")
    if bar.ending and not (before and before.ending == bar.ending):
        barline.append(element("ending", f"{bar.ending}.", number=bar.ending, type="start"))
    barline.extend([element("repeat", direction="forward")] * bar.repeat_start)
    measure.extend([barline] * bool(len(barline)))
    if is_top:
        names = [kind.name.lower() for kind in (Jump.SEGNO, Jump.CODA) if kind in bar.signs]
        measure.extend(_direction(element(name), **{name: name}) for name in names)
    if is_top and (tempo := bar.quarters_per_minute):
        mark = element("metronome", element("beat-unit", "quarter"), element("per-minute", f"{tempo:g}"))
        measure.append(_direction(mark, tempo=f"{tempo:g}"))


def add_closing(measure: Element, bar: Bar, after: Bar | None, is_top: bool) -> None:
    jumps = [jump for kind, jump in JUMPS.items() if kind in bar.signs and is_top]
    measure.extend(_direction(element("words", words), **sound) for words, sound in jumps)
    style = "light-heavy" if bar.repeat_end else BAR_STYLES.get(bar.barline)
    barline = element("barline", *[element("bar-style", style)] * bool(style), location="right")
    if bar.ending and not (after and after.ending == bar.ending):
        barline.append(element("ending", number=bar.ending, type="stop" if bar.repeat_end else "discontinue"))
    barline.extend([element("repeat", direction="backward")] * bar.repeat_end)
    measure.extend([barline] * bool(len(barline)))
