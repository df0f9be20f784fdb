"""Follows microphones. Their sound is never stored."""

import threading
from collections.abc import Callable, Mapping
from typing import Annotated

import numpy as np
from cachetools import TTLCache
from msgspec import Meta, Struct

from scoregaze.app.record import Number, new_id
from scoregaze.app.store import NotFoundError
from scoregaze.errors import ScoregazeError
from scoregaze.listening.chords import SOUNDED
from scoregaze.listening.listener import Heard, Listener
from scoregaze.listening.parts import chords_of_notes
from scoregaze.result import Alignment

MAX_LISTENERS = 16
IDLE_SEC = 60
FULL_SCALE = 32768

Pitch = Annotated[int, Meta(ge=0, le=127)]


class ListenerRequest(Struct, forbid_unknown_fields=True):
    rate: float
    start: Number = 0
    loop: tuple[Number, Number] | None = None
    notes: list[tuple[Number, Number, Pitch, Pitch]] = []  # start, end, pitch and part, in place of the piece's
    bars: list[Number] = []


class Listeners:
    def __init__(self) -> None:
        self._active: TTLCache[str, tuple[Listener, threading.Lock]] = TTLCache(MAX_LISTENERS, IDLE_SEC)
        self._lock = threading.Lock()

    def open(self, piece: Callable[[], Alignment], request: ListenerRequest) -> str:
        notes, bars_sec = np.array(request.notes, SOUNDED), np.array(request.bars)
        reference = chords_of_notes(notes, bars_sec) if len(notes) else piece()
        listener = Listener(reference, request.rate, start=request.start, loop=request.loop)
        with self._lock:
            self._active[name := new_id()] = listener, threading.Lock()
        return name

    def update(self, name: str, sound: bytes, query: Mapping[str, str]) -> Heard:
        with self._lock:
            if not (found := self._active.get(name)):
                raise NotFoundError("there is no such listener, or it has been idle for a minute; open another")
            listener, lock = self._active[name] = found  # which starts its idle time anew
        try:
            block = np.frombuffer(sound, "<i2") / np.float32(FULL_SCALE)
            pitches = {
                kind: [int(pitch) for pitch in query.get(kind, "").split(",") if pitch]
                for kind in ("due", "allowed", "ignore")
            }
        except ValueError as error:
            raise ScoregazeError("send whole 16-bit samples, and pitches such as due=60,64") from error
        with lock:
            return listener.update(block, **pitches)

    def close(self, name: str) -> None:
        with self._lock:
            self._active.pop(name, None)
