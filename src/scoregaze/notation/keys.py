"""Checks the key signatures of a page against each other."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from scoregaze.notation.score import PrintedSystem

Keys = list[list[tuple[int, int] | None]]  # by system and staff: at its first head and its last, if they were seen


def with_agreed_keys(systems: list[PrintedSystem]) -> list[PrintedSystem]:
    """Where no signature is in sight, the commonest stands in. One that its neighbours all contradict was misread."""
    if systems and not systems[0].is_legible:
        return list(map(_without_key, systems))
    seen = [system.heads[["staff", "key"]].compress(system.heads["key_was_seen"]) for system in systems]
    counts = Counter(key for own in seen for key in own["key"].tolist())
    if len(counts) < 2 and all(len(own) == len(system.heads) for own, system in zip(seen, systems, strict=True)):
        return systems
    keys: Keys = []
    for system, own in zip(systems, seen, strict=True):
        by_staff = (own["key"][own["staff"] == staff].tolist() for staff in range(len(system.staves)))
        keys.append([(found[0], found[-1]) if found else None for found in by_staff])
    agreed = []
    for index, system in enumerate(systems):
        heads = system.heads.copy()
        heads["key"][~heads["key_was_seen"]] = counts.most_common(1)[0][0] if counts else 0
        for staff, own in enumerate(keys[index]):
            along = list(_along(systems, keys, index, staff))
            witnesses = along + [other[0] for place, other in enumerate(keys[index]) if other and place != staff]
            if own and along and len(witnesses) > 1 and len(set(witnesses)) == 1:
                heads["key"][(heads["staff"] == staff) & (heads["key"] == own[0])] = witnesses[0]
        agreed.append(replace(system, heads=heads))
    return agreed


def _without_key(system: PrintedSystem) -> PrintedSystem:
    """In faint print the signs of a key run together, and accidentals are lost, so only a file can tell them."""
    heads = system.heads.copy()
    heads["is_faint"], heads["sign_doubt"] = True, 1
    return replace(system, heads=heads)


def _along(systems: list[PrintedSystem], keys: Keys, index: int, staff: int) -> Iterator[int]:
    """The staff's key in the systems before and after, where nothing suggests a change in between."""
    own = keys[index][staff]
    if index and _goes_on(*systems[index - 1 : index + 1]) and (before := keys[index - 1][staff]):
        yield before[1]
    is_steady = own and own[0] == own[1] and not any(barline.double for barline in systems[index].barlines)
    if is_steady and index + 1 < len(systems) and _goes_on(*systems[index : index + 2]):
        yield from (keys[index + 1][staff] or ())[:1]


def _goes_on(before: PrintedSystem, system: PrintedSystem) -> bool:
    return len(before.staves) == len(system.staves) and not before.barlines[-1].double and not system.opens_with_meter
