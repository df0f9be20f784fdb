"""What a file in strict time says of the printed rhythm, and the bars in which that is plainly what is printed."""

from collections.abc import Mapping

import numpy as np

from scoregaze.aligning.bars.stretches import AlignedBar
from scoregaze.aligning.notes.links import Links
from scoregaze.notation.advice import PLAYED_BELIEF, no_advice
from scoregaze.notation.score import PrintedSystem
from scoregaze.reference.onsets import NO_NOTE, Onsets

PARTS = 48  # of a quarter, in which times are compared
STRICT_PARTS, STRICT_SLACK, STRICT_SHARE = 12, 0.12, 0.7  # so many notes start so near a twelfth of a quarter
SCALES, SCALE_SLACK = (0.25, 0.5, 2, 4), 0.03
SURE_HEAD = 0.6
NEAR_QUARTERS = 0.6
DOTTED_SHARES = (1.3, 1.55)  # a note held for this much of its head's length suggests a dot
LONGEST_BAR = 64 * PARTS


def quarter_scale(links: Mapping[PrintedSystem, Links], onsets: Onsets) -> float | None:
    """The file's quarters for each printed one, or None if it is not in strict time."""
    if not links:
        return None
    times = [own.reached[own.notes != NO_NOTE] for own in links.values()]
    lengths = [system.heads["quarters"][own.notes != NO_NOTE] for system, own in links.items()]
    reached = np.concatenate(times)
    gaps = np.diff(reached)
    ratios = (gaps / np.concatenate(lengths)[:-1])[gaps > 0]
    if not len(ratios):
        return None
    usual = float(np.quantile(ratios, 0.7, method="nearest"))
    scale = next((scale for scale in SCALES if abs(usual / scale - 1) < SCALE_SLACK), 1)
    astray = np.abs((reached * 2 * STRICT_PARTS / scale + 0.5) % 1 - 0.5)
    return scale if np.mean(astray < STRICT_SLACK) > STRICT_SHARE else None


def advice_of(system: PrintedSystem, bars: list[AlignedBar], links: Links, onsets: Onsets, scale: float) -> np.ndarray:
    advice, is_linked = no_advice(system.heads), links.notes != NO_NOTE
    in_bar = np.searchsorted([bar.left.x for bar in bars[1:]], system.columns_x[system.heads["column"]])
    starts = np.array([np.nan if bar.start is None else bar.start for bar in bars])
    is_timed = is_linked & ~links.tied & (system.heads["small"] < 0.5)
    advice["belief"][is_linked] = np.maximum(advice["belief"][is_linked], PLAYED_BELIEF)
    advice["beat"][is_timed] = np.maximum(links.reached - starts[in_bar], 0)[is_timed] / scale
    if len(onsets.reference.written):  # a score has each head's own length, tied or not
        written = onsets.reference.written_at(onsets.notes[links.notes], np.nan_to_num(links.reached))
        is_timed = is_linked & (written["quarters"] > 0) & (np.abs(written["start"] - links.reached) < NEAR_QUARTERS)
        advice["beat"][is_timed] = np.maximum(written["start"] - starts[in_bar], 0)[is_timed] / scale
        advice["sounding"][is_timed] = written["quarters"][is_timed] / scale
        return advice
    is_timed &= system.heads["ties_on"] < 0.1
    is_timed[list(links.behind)] = False
    advice["sounding"][is_timed] = (onsets.notes["end"][links.notes] - links.reached)[is_timed] / scale
    return advice


def plain_values(page: Mapping[PrintedSystem, tuple[list[AlignedBar], np.ndarray, np.ndarray]], scale: float) -> None:
    """Given each system's bars, advice and WRITTEN, fills in the last, and the length of each bar that is plain.

    In such a bar no note outlasts the next on its staff with a like stem, and each ends where another starts, or the
    bar does, or before a rest.
    """
    bars = [bar for own, _, _ in page.values() for bar in own]
    firsts = np.cumsum([0, *(len(own) for own, _, _ in page.values())])
    columns = np.cumsum([0, *(len(system.columns_x) for system in page)])
    parts = [
        _describe(system, page[system][0], *offsets) for system, *offsets in zip(page, firsts, columns, strict=False)
    ]
    in_bar, column, staff, stem, has_rest, is_small, plain = np.concatenate(parts, axis=1)
    advice = np.concatenate([own for _, own, _ in page.values()])
    lengths = np.rint(np.array([bar.length for bar in bars]) / scale * PARTS).astype(int)
    # A head that the file does not strike starts with its column, or else, as a tied one may, with its bar.
    is_timed, by_column = ~np.isnan(advice["beat"]), np.zeros(columns[-1])
    by_column[column[is_timed]] = advice["beat"][is_timed]
    starts = np.rint(np.where(is_timed, advice["beat"], by_column[column]) * PARTS).astype(int)
    is_main = (advice["belief"] > SURE_HEAD) & (is_small == 0)

    def next_after(group: np.ndarray, times: np.ndarray) -> np.ndarray:
        """The first start in each head's group that is at its time or later, or else the bar's end."""
        keys = np.append(np.sort((group * LONGEST_BAR + starts)[is_main]), np.iinfo(int).max)
        return np.minimum(
            keys[np.searchsorted(keys, group * LONGEST_BAR + times)] - group * LONGEST_BAR, lengths[in_bar]
        )

    on_staff = in_bar * (staff.max(initial=0) + 1) + staff
    thirds = plain * 2 // 3
    is_triplet = (next_after(on_staff, starts + thirds) == starts + thirds) & (plain % 3 == 0)
    is_triplet &= (next_after(on_staff, starts + plain) != starts + plain) | (starts % 3 != 0)
    ends = starts + np.where(is_triplet, thirds, plain)
    held = advice["sounding"] * PARTS / (ends - starts)
    is_odd = (next_after(2 * on_staff + stem, starts + 1) < ends) | (next_after(in_bar, ends) != ends) & (has_rest == 0)
    is_odd |= (held > DOTTED_SHARES[0]) & (held < DOTTED_SHARES[1])
    is_odd |= (next_after(in_bar, 0 * starts) > 0) & (has_rest == 0)
    is_odd[1:] |= (starts[1:] < starts[:-1]) & (in_bar[1:] == in_bar[:-1]) & ~is_timed[1:]
    odd_bars, full_bars = set(in_bar[is_odd & is_main].tolist()), set(in_bar[is_main].tolist())
    for index, bar in enumerate(bars):
        is_plain = not bar.system.is_legible or (index in full_bars and index not in odd_bars)
        bar.quarters = lengths.item(index) / PARTS if is_plain and lengths[index] else None
    # A grace note has the place of the note that it leads to.
    leads_to = np.minimum.accumulate(np.where(is_main, np.arange(len(starts)), len(starts) - 1)[::-1])[::-1]
    starts = (
        np.where((is_small > 0) & (in_bar[leads_to] == in_bar), starts[leads_to], starts),
        (ends - starts) * (1 - is_small),
    )
    cuts = np.cumsum([len(system.heads) for system in page])[:-1]
    for (_, _, written), own in zip(page.values(), np.split(np.array(starts) / PARTS, cuts, axis=1), strict=True):
        written["beat"], written["quarters"] = own


def _describe(system: PrintedSystem, bars: list[AlignedBar], first_bar: int, first_column: int) -> np.ndarray:
    """For each head: its bar, column, staff and stem, whether its staff has a rest there, its size and its length."""
    heads, inner_x = system.heads, np.array([bar.left.x for bar in bars[1:]])
    in_bar = np.searchsorted(inner_x, system.columns_x).take(heads["column"])
    has_rest = np.zeros((len(system.staves), len(bars)), bool)
    for row, staff in zip(has_rest, system.staves, strict=True):
        row[np.searchsorted(inner_x, staff.rests_x())] = True
    places = [in_bar + first_bar, heads["column"] + first_column, heads["staff"], heads["stem_up"]]
    return np.array([*places, has_rest[heads["staff"], in_bar], heads["small"] > 0.5, heads["quarters"] * PARTS], int)
