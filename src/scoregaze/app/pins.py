"""Ties pins to places on their pages, and finds the systems that are at those places now."""

from collections.abc import Mapping

import cv2
import numpy as np
from msgspec.structs import replace

from scoregaze.app.record import Pin, Place
from scoregaze.result import Page, System
from scoregaze.shapes import band, staff_space

REACH_SPACES = 2
MISCOUNTS = (0, -1, 1, -2, 2)  # by so many systems, two networks may differ in counting down a page


def place_of(system: System) -> Place:
    """The middle of the top staff, which stays in the system however the staves below are grouped."""
    line = system.staves[0].lines[2]
    x, y = line[len(line) // 2]
    return x, y


def system_at(page: Page, place: Place) -> int | None:
    depths_spaces = [
        cv2.pointPolygonTest(band(system).astype(np.float32), place, True) / staff_space(system)
        for system in page.systems
    ]
    return int(np.argmax(depths_spaces)) if max(depths_spaces, default=-np.inf) > -REACH_SPACES else None


def is_played(page: Page, system: int) -> bool:
    return system < len(page.systems) and page.systems[system].start is not None


def systems_of(pins: list[Pin], pages: Mapping[str, Page]) -> dict[str, int]:
    """The index of each pin's system, by the pin's id, for the pins that have one. Of two on one system, the later."""
    ids = {}
    for pin in pins:
        if (page := pages.get(pin.page)) is None:
            continue
        index = pin.place and system_at(page, pin.place)
        if index is not None:
            ids[pin.page, index] = pin.id
    return {pin: index for (_, index), pin in ids.items()}


def with_places(pins: list[Pin], pages: Mapping[str, Page]) -> list[Pin]:
    """Gives a place to each pin that has only an index, as in format 1. `pages` are aligned with no pins.

    The index counts the systems that other networks found, so it may be off. The bar is a second witness: the system
    that the MIDI file puts at that bar is the one. A pin that renumbers has no such witness, and goes by its index,
    shifted as that of the nearest witnessed pin on its page was. Unless both agree, the pin is marked as unsure.
    """
    unplaced = [pin for pin in pins if not pin.place and pin.page in pages]
    witnessed = {pin: shift for pin in unplaced if (shift := _miscount(pin, pages[pin.page].systems)) is not None}
    placed = {}
    for pin in unplaced:
        on_page = [other for other in witnessed if other.page == pin.page]
        nearest = min(on_page, key=lambda other: abs(other.system - pin.system), default=None)
        index, systems = pin.system + (witnessed[nearest] if nearest else 0), pages[pin.page].systems
        if 0 <= index < len(systems):
            is_sure = index == pin.system and systems[index].first_measure == pin.bar
            placed[pin] = replace(pin, system=index, place=place_of(systems[index]), unsure=not is_sure)
    return [placed.get(pin, pin) for pin in pins]


def _miscount(pin: Pin, systems: list[System]) -> int | None:
    if pin.system < len(systems) and systems[pin.system].other_readings:
        return 0  # it fits several places in the file, which is what a pin decides
    for shift in MISCOUNTS:
        if 0 <= pin.system + shift < len(systems) and systems[pin.system + shift].first_measure == pin.bar:
            return shift
    return None
