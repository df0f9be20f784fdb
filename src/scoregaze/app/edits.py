"""Checks what a client wants changed in a piece's record."""

from collections.abc import Callable
from typing import Any

from scoregaze.errors import ScoregazeError

MAX_NAME_CHARACTERS = 200
MAX_ENTRIES = 5000
MAX_NUMBER = 10**6

Check = Callable[[Any], bool]


def _is_name(value: Any) -> bool:
    return isinstance(value, str) and 0 < len(value.strip()) <= len(value) <= MAX_NAME_CHARACTERS


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < MAX_NUMBER


def _is_count(value: Any) -> bool:
    return type(value) is int and 0 <= value < MAX_NUMBER


def _is_flag(value: Any) -> bool:
    return type(value) is bool


def _list_of(**checks: Check) -> Check:
    def is_entry(entry: Any) -> bool:
        return isinstance(entry, dict) and entry.keys() == checks.keys() and all(checks[k](entry[k]) for k in checks)

    return lambda value: isinstance(value, list) and len(value) <= MAX_ENTRIES and all(map(is_entry, value))


FIELDS: dict[str, Check] = {
    "title": _is_name,
    "pins": _list_of(page=_is_name, system=_is_count, bar=_is_count),
    "heads": _list_of(page=_is_name, x=_is_number, y=_is_number, along=_is_number, down=_is_number, removed=_is_flag),
    "loops": _list_of(name=_is_name, start=_is_number, end=_is_number),
}


def checked(changes: Any) -> dict[str, Any]:
    if not isinstance(changes, dict) or not changes.keys() <= FIELDS.keys():
        raise ScoregazeError(f"expected a JSON object with any of {', '.join(FIELDS)}")
    for name, value in changes.items():
        if not FIELDS[name](value):
            raise ScoregazeError(f"{name}: is empty, too long or not in the documented form")
    return changes
