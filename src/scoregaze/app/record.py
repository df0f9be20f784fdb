"""What is kept about a piece beside its files, and how that is written in `piece.json`.

Places are in the units of their page as it was given. They do not depend on what the networks find there.
"""

import contextlib
import hashlib
import json
import re
import secrets
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from scoregaze.errors import ScoregazeError

FORMAT = 2
MAX_NAME_CHARACTERS = 200
MAX_NUMBER = 10**6
RECORDING_ENDING = ".m4a"

Name = Annotated[str, Meta(max_length=MAX_NAME_CHARACTERS, pattern=r"\S")]
Number = Annotated[float, Meta(gt=-MAX_NUMBER, lt=MAX_NUMBER)]
Count = Annotated[int, Meta(ge=0, lt=MAX_NUMBER)]
Moment = Annotated[float, Meta(ge=0, lt=1e12)]  # seconds since the epoch
Share = Annotated[float, Meta(ge=0, le=1)]
NoteName = Annotated[str, Meta(pattern=r"\A[A-G](#{0,2}|b{1,2})[0-8]\Z")]
NoteValue = Literal["whole", "half", "quarter", "eighth", "sixteenth", "shorter"]
Sounding = Literal["file", "print"]
Place = tuple[Number, Number]  # x, y


class NewerFormatError(ScoregazeError):
    """A record that a later version wrote. It is never rewritten."""


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def new_id() -> str:
    return secrets.token_hex(8)


class Original(Struct, frozen=True, forbid_unknown_fields=True):
    """A file as the user gave it."""

    id: Annotated[str, Meta(pattern=r"\A[0-9a-f]{16}\Z")]  # of its content
    name: str

    @classmethod
    def of(cls, name: str, content: bytes) -> Original:
        return cls(_digest(content), name)

    @property
    def stored_name(self) -> str:
        ending = re.search(r"\.[A-Za-z0-9]{1,5}\Z", self.name)
        return self.id + (ending[0].lower() if ending else "")

    def page_key(self, frame: int) -> str:
        return f"{self.id}-{frame}"

    def has(self, page_key: str) -> bool:
        return page_key.startswith(self.id)


class Pin(Struct, frozen=True, forbid_unknown_fields=True):
    """The number of a system's first bar, as the user gave it."""

    page: Name
    system: Count  # its index when it was pinned, which matters only until there is a place
    bar: Count
    id: str = ""
    place: Place | None = None  # on the system's top staff
    unsure: bool = False  # the place was inferred from the index, and the user has not confirmed it


class HeadCorrection(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Of the notehead that was found at a place, or that is added there."""

    page: Name
    x: Number
    y: Number
    along: Number  # staff spaces from that place
    down: Number
    removed: bool
    added: bool = False
    name: NoteName | None = None
    value: NoteValue | None = None
    dotted: bool | None = None
    triplet: bool | None = None
    tied: bool | None = None  # over from the note before

    @property
    def changes_music(self) -> bool:
        return bool(self.added or self.name or self.value or {self.dotted, self.triplet, self.tied} != {None})

    @property
    def where(self) -> tuple[str, float, float]:
        return self.page, self.x, self.y


class BarCorrection(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Of the bar that holds a place."""

    page: Name
    x: Number
    y: Number
    key: Annotated[int, Meta(ge=-7, le=7)] | None = None  # in sharps
    meter: tuple[Annotated[int, Meta(ge=1, le=24)], Literal[1, 2, 4, 8, 16, 32]] | None = None
    checked: bool = False
    repeat_start: bool | None = None
    repeat_end: bool | None = None

    @property
    def changes_music(self) -> bool:
        return {self.key, self.meter, self.repeat_start, self.repeat_end} != {None}

    @property
    def where(self) -> tuple[str, float, float]:
        return self.page, self.x, self.y


class BarPass(Struct, frozen=True, array_like=True):
    """A moment of the music, by the print."""

    page: Name
    x: Number  # a place in a bar
    y: Number
    turn: Count  # which of the times that the bar is played
    share: Number  # of the way through it


class Loop(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    name: Name
    start: Number  # seconds in what sounds
    end: Number
    tempo: Annotated[float, Meta(ge=0.1, le=4)] | None = None
    volumes: Annotated[tuple[tuple[Name, Share], ...], Meta(max_length=200)] | None = None  # by part
    faster: bool = False  # with each round
    bars: tuple[BarPass, BarPass] | None = None  # from which the times are found again

    @property
    def span(self) -> tuple[str, float, float]:
        return self.name, self.start, self.end


class Removal(Struct, omit_defaults=True):
    """All that left a piece in one step, kept so that the step can be undone."""

    name: str
    id: str
    when: Moment
    midi: Original | None = None
    picture: Original | None = None
    recording: Original | None = None
    pages: list[str] = []  # keys, of that picture
    pins: list[Pin] = []
    heads: list[HeadCorrection] = []
    bars: list[BarCorrection] = []
    loops: list[Loop] = []


class Record(Struct):
    id: str
    title: str
    midi: Original | None
    pictures: list[Original]
    pins: list[Pin] = []
    heads: list[HeadCorrection] = []
    loops: list[Loop] = []
    changed: Moment = 0
    removed_pages: list[str] = []  # keys
    removals: list[Removal] = []
    recordings: list[Original] = []
    bars: list[BarCorrection] = []
    sounds: Sounding | None = None  # if the user has chosen

    @property
    def music_corrections(self) -> list[HeadCorrection | BarCorrection]:
        return [*(head for head in self.heads if head.changes_music or head.removed), *self.bars]

    @property
    def is_corrected(self) -> bool:
        """Whether a correction can be heard only if the print sounds."""
        return any(one.changes_music for one in self.music_corrections)

    @property
    def originals(self) -> list[Original]:
        return [*self.pictures, *filter(None, [self.midi])]

    @property
    def stored_names(self) -> set[str]:
        """Of the files in use, and of those that an undo would need."""
        removed = [
            one for removal in self.removals for one in (removal.midi, removal.picture, removal.recording) if one
        ]
        return {one.stored_name for one in (*self.originals, *self.recordings, *removed)}


def times_name(recording: Original, revision: str) -> str:
    return f"times-{recording.id}-{revision}.json"


def parsed(text: bytes) -> Any:
    # Not msgspec's parser, which refuses the lone surrogates that stand for a file name's stray bytes.
    try:
        return json.loads(text)
    except RecursionError as error:
        raise ValueError("it is nested too deeply") from error


def encode(record: Record) -> bytes:
    return json.dumps({"format": FORMAT} | msgspec.to_builtins(record), indent=1).encode()


def decode(text: bytes) -> tuple[Record, int]:
    """The record, and the format that it was written in. Raises ValueError if it is damaged."""
    fields = parsed(text)
    version = fields.get("format") if isinstance(fields, dict) else None
    if type(version) is not int or version < 1:
        raise ValueError("it names no format")
    if version > FORMAT:
        raise NewerFormatError("this piece was saved by a newer version of scoregaze")
    record = msgspec.convert(fields, Record)
    # In format 1, a pin has no id and no place. The place needs the page, so `pins.with_places` finds it.
    record.pins = [
        msgspec.structs.replace(pin, id=pin.id or _digest(ascii((number, pin)).encode()))
        for number, pin in enumerate(record.pins)
    ]
    return record, version


def scraps(piece: str, text: bytes) -> tuple[Record, list[Original]]:
    """Whatever entries of a damaged record are still whole, and the files that it names."""
    in_use = text.partition(b'"removals":')[0]

    def entries[Entry](kind: type[Entry], pattern: bytes = rb"\{[^{}]*\}") -> list[Entry]:
        found = []
        for entry in re.findall(pattern, in_use):
            with contextlib.suppress(ValueError):
                found.append(msgspec.convert(parsed(entry), kind))
        return found

    title = next(iter(entries(str, rb'"title":\s*("(?:[^"\\]|\\.)*")')), "")
    record = Record(piece, title, None, [], entries(Pin), entries(HeadCorrection), entries(Loop))
    record.bars = entries(BarCorrection)
    return record, entries(Original)
