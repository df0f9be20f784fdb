"""A piece's past performances, a line of JSON each. Marks are places on the pages, as corrections are."""

import contextlib
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from scoregaze.app.record import Count, Moment, Name, Number
from scoregaze.app.store import Store

FILE = "performances.jsonl"
MOST_LISTED = 100


class PlayedBar(Struct, array_like=True):
    page: Name
    x: Number
    y: Number
    right: Count
    mistakes: Count


class Mistake(Struct, array_like=True):
    page: Name
    x: Number  # of the head
    y: Number
    pitch: Annotated[int, Meta(ge=-128, le=255)] | None  # that was played for it, or None if it was missed


class Performance(Struct, forbid_unknown_fields=True):
    when: Moment
    way: Name  # such as "Right hand, waiting"
    bars: list[PlayedBar]
    mistakes: list[Mistake]
    unsure: Count = 0


def keep(store: Store, piece: str, performance: Performance) -> None:
    store.append(piece, FILE, msgspec.json.encode(performance))


def kept(store: Store, piece: str) -> list[Performance]:
    """The latest, and the latest first."""
    path, found = store.folder_of(store.load(piece).id) / FILE, []
    for line in path.read_bytes().splitlines()[: -MOST_LISTED - 1 : -1] if path.exists() else ():
        with contextlib.suppress(msgspec.DecodeError):
            found.append(msgspec.json.decode(line, type=Performance))
    return found
