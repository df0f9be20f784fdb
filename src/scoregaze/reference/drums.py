"""Which notes of a MIDI file are drums: those on channel 10, unless GS, XG or a bank select says otherwise."""

import re
from collections.abc import Sequence

import numpy as np

USUAL_CHANNEL = 9
GS_CHANNELS = (9, *range(9), *range(10, 16))  # by part
GM2_DRUM_BANK, GM2_MELODY_BANK = 120, 121
XG_DRUM_BANKS = (126, 127)  # under GS these hold the MT-32's instruments

# System exclusive messages, without their first byte
GM_RESET = re.compile(rb"\x7e.\x09[\x01\x03]", re.DOTALL)
GS_RESET = re.compile(rb"\x41.\x42\x12[\x40\x00]\x00\x7f", re.DOTALL)
XG_RESET = re.compile(rb"\x43[\x10-\x1f]\x4c\x00\x00\x7e")
GS_RHYTHM_PART = re.compile(rb"\x41.\x42\x12\x40([\x10-\x1f])\x15(.)", re.DOTALL)
XG_PART_MODE = re.compile(rb"\x43[\x10-\x1f]\x4c\x08([\x00-\x0f])\x07(.)", re.DOTALL)

Exclusive = tuple[int, bytes]  # tick, message
BankSelect = tuple[int, int, int]  # tick, channel, bank


def find_drums(notes: np.ndarray, exclusives: Sequence[Exclusive], banks: Sequence[BankSelect]) -> np.ndarray:
    """For each note, whether its channel plays drums at its tick."""
    changes: dict[int, list[tuple[int, bool]]] = {}
    for tick, channel, has_drums in _changes(exclusives, banks):
        changes.setdefault(channel, [(-1, channel == USUAL_CHANNEL)]).append((tick, has_drums))
    is_drum = notes["channel"] == USUAL_CHANNEL
    for channel, own in changes.items():
        (ticks, kinds), mine = np.array(own).T, notes["channel"] == channel
        is_drum[mine] = kinds[np.searchsorted(ticks, notes["tick"][mine], "right") - 1]
    return is_drum


def _changes(exclusives: Sequence[Exclusive], banks: Sequence[BankSelect]) -> list[tuple[int, int, bool]]:
    """Tick, channel, and whether it plays drums from then on. Of those on one tick, the last holds."""
    resets = {tick for tick, data in exclusives if any(kind.match(data) for kind in (GM_RESET, GS_RESET, XG_RESET))}
    is_gs, is_xg = (any(kind.match(data) for _, data in exclusives) for kind in (GS_RESET, XG_RESET))
    changes = [(tick, channel, channel == USUAL_CHANNEL) for tick in resets for channel in GS_CHANNELS]
    kits = set()  # the channels that a bank select gave to drums
    for tick, channel, bank in banks:
        if bank == GM2_DRUM_BANK or (bank in XG_DRUM_BANKS and (is_xg or not is_gs)):
            kits.add(channel)
            changes.append((tick, channel, True))
        # Sequencers write bank 0 on every channel, drums or not.
        elif bank == GM2_MELODY_BANK or (channel in kits and channel != USUAL_CHANNEL):
            changes.append((tick, channel, False))
    for tick, data in exclusives:
        if found := GS_RHYTHM_PART.match(data):
            changes.append((tick, GS_CHANNELS[found[1][0] & 0x0F], any(found[2])))
        elif found := XG_PART_MODE.match(data):
            changes.append((tick, found[1][0], any(found[2])))
    return sorted(changes, key=lambda change: change[0])
