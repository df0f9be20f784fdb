"""What a score's MEI says of the notes that Verovio drew from it."""

from collections.abc import Hashable, Iterator
from fractions import Fraction
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from scoregaze.vision.vocabulary import Value
from training.music.rarities import XML_ID

VALUES = {str(2**value): value for value in Value if value != Value.BREVE} | dict.fromkeys(
    ("long", "breve"), Value.BREVE
)


class Encoding:
    def __init__(self, mei: str) -> None:
        root = ElementTree.fromstring(mei)
        self.elements = {element.get(XML_ID): element for element in root.iter()}
        self._parents = {child: parent for parent in root.iter() for child in parent}
        self.tie_starts, self.tie_ends = (
            {tie.get(end, "")[1:] for tie in root.iterfind(".//{*}tie")} for end in ("startid", "endid")
        )
        self.moments: dict[str | None, Hashable] = {}  # the same for notes that start together
        for measure in root.iterfind(".//{*}measure"):
            for layer in measure.iterfind("{*}staff/{*}layer"):
                self._time(layer, measure, Fraction(0))

    def _time(self, parent: Element, measure: Element, now: Fraction) -> Fraction:
        for child in parent:
            name = child.get(XML_ID, "")
            if not child.tag.endswith(("}note", "}chord", "}rest", "}space")):
                now = self._time(child, measure, now)
                continue
            is_grace = self.inherited(name, "grace") is not None
            self.moments |= {note.get(XML_ID): child if is_grace else (measure, now) for note in child.iter()}
            if not is_grace:
                now += self.wholes(name)
        return now

    def wholes(self, name: str) -> Fraction:
        """How long a note, chord or rest lasts."""
        value = VALUES.get(self.inherited(name, "dur.ges") or "", self.value(name))
        dots = int(self.inherited(name, "dots.ges") or self.inherited(name, "dots") or 0)
        wholes = Fraction(2 if value == Value.BREVE else 0.5**value) * self.scale(name) * (2 - Fraction(1, 2**dots))
        return wholes if self.around(name, "fTrem") is None else wholes / 2

    def _ancestry(self, name: str) -> Iterator[Element]:
        """A note, and the chord, beam and so on around it."""
        element = self.elements.get(name)
        while element is not None and not element.tag.endswith("layer"):
            yield element
            element = self._parents.get(element)

    def around(self, name: str, tag: str) -> Element | None:
        return next((one for one in self._ancestry(name) if one.tag.endswith(f"}}{tag}")), None)

    def inherited(self, name: str, attribute: str) -> str | None:
        return next((one.get(attribute) for one in self._ancestry(name) if attribute in one.attrib), None)

    def value(self, name: str) -> Value:
        """A head that is shared with a longer note may be encoded as that, but has its beam all the same."""
        value = VALUES.get(self.inherited(name, "dur") or "4", Value.SIXTY_FOURTH)
        return value if self.around(name, "beam") is None else max(value, Value.EIGHTH)

    def scale(self, name: str) -> Fraction:
        """The share of its written length that a note in a tuplet lasts."""
        tuplet = self.around(name, "tuplet")
        return Fraction(1) if tuplet is None else Fraction(int(tuplet.get("numbase", 2)), int(tuplet.get("num", 3)))

    def is_tremolo(self, name: str) -> bool:
        return any(
            one.tag.endswith("Trem") or (one.get("stem.mod", "").endswith("slash") and "grace" not in one.attrib)
            for one in self._ancestry(name)
        )
