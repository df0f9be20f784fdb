"""The changes that a client can ask for, each made to a record in place. What leaves a record becomes a removal."""

import time
from collections import Counter
from collections.abc import Mapping
from typing import Annotated, Any

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType
from msgspec.structs import replace

from scoregaze.app import pins
from scoregaze.app.record import (
    BarCorrection,
    Count,
    HeadCorrection,
    Loop,
    Name,
    NoteName,
    NoteValue,
    Number,
    Original,
    Pin,
    Record,
    Removal,
    Sounding,
    new_id,
    parsed,
)
from scoregaze.app.store import UNDO_SEC, NotFoundError
from scoregaze.errors import ScoregazeError
from scoregaze.result import Page

AT_MOST = Meta(max_length=5000)


class PinRequest(Struct, forbid_unknown_fields=True):
    page: Name
    system: Count
    bar: Count


class HeadRequest(Struct, forbid_unknown_fields=True):
    """A move adds to the moves before it, so that none is lost when they come quickly or from two devices."""

    page: Name
    x: Number
    y: Number
    along: Number = 0
    down: Number = 0
    removed: bool | None = None
    added: bool | None = None
    name: NoteName | None = None
    value: NoteValue | None = None
    dotted: bool | None = None
    triplet: bool | None = None
    tied: bool | None = None


class RemovalRequest(Struct, forbid_unknown_fields=True):
    page: str | None = None  # its key
    pin: str | None = None  # its id
    head: HeadRequest | None = None
    bar: BarCorrection | None = None
    loop: Loop | None = None
    recording: str | None = None  # its id

    def __post_init__(self) -> None:
        if sum(one is not None for one in msgspec.structs.astuple(self)) != 1:
            raise ValueError("expected one of page, pin, head, bar, loop, recording")


class Patch(Struct, forbid_unknown_fields=True):
    title: Name | UnsetType = UNSET
    sounds: Sounding | UnsetType | None = UNSET
    order: Annotated[list[Name], AT_MOST] | UnsetType = UNSET  # the pictures' ids
    pins: Annotated[list[PinRequest], AT_MOST] | UnsetType = UNSET
    heads: Annotated[list[HeadCorrection], AT_MOST] | UnsetType = UNSET
    loops: Annotated[list[Loop], AT_MOST] | UnsetType = UNSET


def checked[Request](body: bytes, kind: type[Request]) -> Request:
    try:
        return msgspec.convert(parsed(body), kind)
    except msgspec.ValidationError as error:
        raise ScoregazeError(f"the request is not in the documented form: {error}") from error
    except ValueError as error:
        raise ScoregazeError("the request is not JSON") from error


def patch(record: Record, changes: Patch, pages: Mapping[str, Page]) -> None:
    """Replaces whole lists. A pin that has no system stays, since it was not in the list that the client saw."""
    if changes.title is not UNSET:
        record.title = changes.title
    if changes.sounds is not UNSET:
        record.sounds = changes.sounds
    if (order := changes.order) is not UNSET:
        record.pictures.sort(key=lambda one: order.index(one.id) if one.id in order else len(order))
    if changes.pins is not UNSET:
        had_systems = pins.systems_of(record.pins, pages)
        for request in changes.pins:
            pin(record, request, pages)
        named = {(request.page, request.system) for request in changes.pins}
        gone = [one for one in record.pins if one.id in had_systems and (one.page, had_systems[one.id]) not in named]
        record.pins = [one for one in record.pins if one not in gone]
        _set_aside(record, "Bar numbers", pins=gone)
    if changes.heads is not UNSET:
        places = {head.where for head in changes.heads}
        _set_aside(record, "Note corrections", heads=[head for head in record.heads if head.where not in places])
        record.heads = changes.heads
    if changes.loops is not UNSET:
        gone_spans = Counter(one.span for one in record.loops) - Counter(one.span for one in changes.loops)
        _set_aside(record, "Loops", loops=[one for one in record.loops if one.span in gone_spans])
        record.loops = changes.loops


def pin(record: Record, request: PinRequest, pages: Mapping[str, Page]) -> None:
    """Takes the place of any pin on the same system."""
    page = pages.get(request.page)
    if not page or request.system >= len(page.systems):
        raise ScoregazeError("a pin names a page or system that this piece does not have")
    place = pins.place_of(page.systems[request.system])
    others = [one for one in record.pins if pins.systems_of([one], {request.page: page}).get(one.id) != request.system]
    record.pins = [*others, Pin(request.page, request.system, request.bar, new_id(), place)]


def correct_head(record: Record, request: HeadRequest) -> None:
    where = request.page, request.x, request.y
    head = next((one for one in record.heads if one.where == where), HeadCorrection(*where, 0, 0, False))
    given = {
        name: getattr(request, name) for name in ("removed", "added", "name", "value", "dotted", "triplet", "tied")
    }
    head = replace(head, along=head.along + request.along, down=head.down + request.down)
    head = replace(head, **{name: value for name, value in given.items() if value is not None})
    is_changed = bool(head.along or head.down or head.removed or head.changes_music)
    record.heads = [one for one in record.heads if one.where != where] + [head] * is_changed
    if head.changes_music:
        record.sounds = None  # so that it is heard


def correct_bar(record: Record, request: BarCorrection) -> None:
    """Adds to what was said before of the same place."""
    bar = next((one for one in record.bars if one.where == request.where), request)
    bar = replace(bar, **{name: getattr(request, name) for name in msgspec.to_builtins(request)})
    record.bars = [*(one for one in record.bars if one.where != bar.where), bar]
    if request.changes_music:
        record.sounds = None


def set_midi(record: Record, midi: Original | None) -> None:
    if record.midi and not (midi and midi.id == record.midi.id):
        _set_aside(record, record.midi.name, midi=record.midi)
        record.sounds = None  # the choice was about that file
    record.midi = midi


def add_picture(record: Record, picture: Original) -> None:
    """A file that was here before gets its pages and their corrections back."""
    if picture.id not in (one.id for one in record.pictures):
        record.pictures.append(picture)
    for removal in [one for one in record.removals if one.picture and one.picture.id == picture.id]:
        undo(record, removal.id)
    record.removed_pages = [key for key in record.removed_pages if not picture.has(key)]


def remove_pages(record: Record, name: str, picture: Original, keys: list[str], is_all: bool) -> None:
    """With their corrections. `is_all` says that the file has no page left."""

    def goes(entry: Pin | HeadCorrection | BarCorrection) -> bool:
        return picture.has(entry.page) if is_all else entry.page in keys

    gone = {kind: list(filter(goes, getattr(record, kind))) for kind in ("pins", "heads", "bars")}
    _set_aside(record, name, picture=picture, pages=keys, **gone)
    for kind in gone:
        setattr(record, kind, [one for one in getattr(record, kind) if not goes(one)])
    record.removed_pages += keys
    if is_all:
        record.pictures.remove(picture)


def remove_pin(record: Record, pin_id: str) -> None:
    gone = _found([one for one in record.pins if one.id == pin_id], "bar number")
    record.pins.remove(gone)
    _set_aside(record, f"Bar number {gone.bar}", pins=[gone])


def remove_head_correction(record: Record, where: tuple[str, float, float]) -> None:
    gone = _found([one for one in record.heads if one.where == where], "correction")
    record.heads.remove(gone)
    _set_aside(record, "A note correction", heads=[gone])


def remove_bar_correction(record: Record, where: tuple[str, float, float]) -> None:
    gone = _found([one for one in record.bars if one.where == where], "correction")
    record.bars.remove(gone)
    _set_aside(record, "A bar's correction", bars=[gone])


def remove_loop(record: Record, loop: Loop) -> None:
    """Of two that are alike, one stays."""
    record.loops.remove(gone := _found([one for one in record.loops if one.span == loop.span], "loop"))
    _set_aside(record, f"Loop “{loop.name}”", loops=[gone])


def remove_recording(record: Record, recording_id: str) -> None:
    gone = _found([one for one in record.recordings if one.id == recording_id], "recording")
    record.recordings.remove(gone)
    _set_aside(record, gone.name, recording=gone)


def undo(record: Record, removal_id: str) -> None:
    """Whatever has taken the place of the removed thing is removed in its turn."""
    removal = forget(record, removal_id)
    if removal.midi:
        set_midi(record, removal.midi)
    if removal.picture and removal.picture.id not in (one.id for one in record.pictures):
        record.pictures.append(removal.picture)
    if removal.recording and removal.recording not in record.recordings:
        record.recordings.append(removal.recording)
    record.removed_pages = [key for key in record.removed_pages if key not in removal.pages]
    for where in {head.where for head in removal.heads} & {head.where for head in record.heads}:
        remove_head_correction(record, where)
    record.pins += removal.pins
    record.heads += removal.heads
    for where in {bar.where for bar in removal.bars} & {bar.where for bar in record.bars}:
        remove_bar_correction(record, where)
    record.bars += removal.bars
    record.loops += removal.loops


def forget(record: Record, removal_id: str) -> Removal:
    removal = _found([one for one in record.removals if one.id == removal_id], "removal")
    record.removals.remove(removal)
    return removal


def forget_expired(record: Record) -> None:
    record.removals = [one for one in record.removals if one.when > time.time() - UNDO_SEC]


def _set_aside(record: Record, name: str, **gone: Any) -> None:
    if any(gone.values()):
        record.removals.append(Removal(name, new_id(), time.time(), **gone))


def _found[Request](matches: list[Request], what: str) -> Request:
    if not matches:
        raise NotFoundError(f"this piece has no such {what}; it may have been changed elsewhere")
    return matches[0]
