"""Pieces as JSON, in the form that docs/http.md gives."""

from typing import Any

import msgspec
from msgspec.structs import replace

from scoregaze.app import pins
from scoregaze.app.aligned import AlignedPiece
from scoregaze.app.record import Record
from scoregaze.app.store import DamagedError, Listed
from scoregaze.app.view import Address, in_order_of_play

AS_STORED = ("id", "title", "changed", "midi", "pictures", "heads", "bars", "recordings")


def describe(record: Record, aligned: AlignedPiece, address: Address) -> dict[str, Any]:
    """All that the page needs to show and play a piece."""
    pages = aligned.by_key
    systems = pins.systems_of(record.pins, pages)
    every_pin = []
    for pin in record.pins:
        system = systems.get(pin.id)
        is_in_force = system is not None and pins.is_played(pages[pin.page], system)
        state = "unused" if not is_in_force else "unsure" if pin.unsure else "used"
        every_pin.append({"id": pin.id, "page": pin.page, "system": system, "bar": pin.bar, "state": state})
    return {name: msgspec.to_builtins(getattr(record, name)) for name in AS_STORED} | {
        "pins": [
            {"page": pin.page, "system": systems[pin.id], "bar": pin.bar} for pin in record.pins if pin.id in systems
        ],
        "loops": [msgspec.to_builtins(replace(loop, bars=None)) for loop in record.loops],
        "sounds": aligned.midi and ("print" if aligned.reading else "file"),
        "difference": aligned.difference,
        "begins": aligned.begins_sec,
        "parts": aligned.parts,
        "all_pins": every_pin,
        "removals": [{"id": one.id, "name": one.name, "when": one.when} for one in reversed(record.removals)],
        "pages": [page.describe(address) for page in in_order_of_play(aligned.pages)],
        "performance": aligned.performance and vars(aligned.performance),
    }


def summarise(listed: Listed) -> dict[str, Any]:
    record, problem = listed.record, listed.problem
    return {
        "id": record.id,
        "title": record.title,
        "changed": record.changed,
        "pictures": len(record.pictures),
        "files": [one.name for one in record.originals],
        "problem": problem and str(problem),
        "damaged": isinstance(problem, DamagedError),
    }
