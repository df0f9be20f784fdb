"""Explains what the file plays between the printed bars as those bars played again: repeats, da capo, dal segno."""

from dataclasses import dataclass

import numpy as np

from scoregaze.aligning.bars.stretches import Stretch
from scoregaze.reference.model import ON_GRID_QUARTERS
from scoregaze.reference.onsets import PITCHES, Onsets

SEED_ONSETS = 3
RESYNC_ONSETS = 5
LEAST_REPLAY_ONSETS = 6
EXPLAINED_SHARE = 0.8
MAX_CANDIDATES, GLANCED_ONSETS = 200, 64
FOLLOWED_CANDIDATES, COMPARED_ONSETS = 5, 1000  # at a time
SLIP_QUARTERS = 0.4  # a player's slip keeps the time to this, and a first ending does not
# How likely a jump is to land on a bar, counted in matching onsets.
AT_REPEAT_SIGN, AT_OPENING, AT_ANY_BAR = 2, 1, 0.5
_RESYNCS = sorted(
    ((a, b) for a in range(RESYNC_ONSETS) for b in range(RESYNC_ONSETS) if a or b),
    key=lambda pair: (sum(pair), abs(pair[0] - pair[1])),
)


@dataclass(frozen=True)
class Replay:
    """Printed music that the file plays a further time. All in quarters."""

    printed: np.ndarray  # onsets as the print was matched
    again: np.ndarray  # the same onsets, that further time

    def overlaps(self, first: np.ndarray | float, last: np.ndarray | float) -> np.ndarray:
        return (last > self.printed[0] - ON_GRID_QUARTERS) & (first < self.printed[-1] + ON_GRID_QUARTERS)

    def covers(self, quarters: np.ndarray | float) -> np.ndarray:
        return self.overlaps(quarters, quarters)

    def move(self, quarters: np.ndarray | float) -> np.ndarray:
        return quarters + np.interp(quarters, self.printed, self.again - self.printed)


class _Matcher:
    def __init__(self, stretches: list[Stretch], onsets: Onsets) -> None:
        self.starts = onsets.starts
        chords = np.ascontiguousarray(np.packbits(onsets.struck, axis=0).T).view(f"V{PITCHES // 8}")[:, 0]
        self.chords = np.unique(chords, return_inverse=True)[1]  # a number for each set of pitches
        self.printed = np.zeros(len(onsets) + 2 * RESYNC_ONSETS, bool)
        self.targets: dict[int, float] = {0: AT_OPENING}  # where a jump may land, and how likely it is to
        for stretch in stretches:
            first, last = self.positions(stretch)
            self.printed[first:last] = True
            for bar, before in zip(stretch.bars, [None, *stretch.bars], strict=False):
                if len(bar.struck) and bar.start is not None:
                    is_marked = before is None or before.right.double or bar.opens_piece
                    landing = int(np.searchsorted(self.starts, bar.start - ON_GRID_QUARTERS))
                    likelihood = AT_OPENING if is_marked else AT_ANY_BAR
                    self.targets[landing] = AT_REPEAT_SIGN if bar.left.repeat_start else likelihood
        self.seeds: dict[bytes, list[int]] = {}
        for onset in np.flatnonzero(self.printed).tolist():
            self.seeds.setdefault(self._seed(onset), []).append(onset)

    def positions(self, stretch: Stretch) -> tuple[int, int]:
        """Those between its barlines, which take in notes that had no head."""
        barlines = np.array([stretch.bars[0].start, stretch.bars[-1].end])
        first, last = np.searchsorted(self.starts, barlines - ON_GRID_QUARTERS).tolist()
        start, end = np.searchsorted(self.starts, np.array(stretch.times) - 1e-6).tolist()
        return min(first, start), max(last, end)

    def _seed(self, onset: int) -> bytes:
        return self.chords[onset : onset + SEED_ONSETS].tobytes()

    def _follow(self, printed: int, again: int, stop: int) -> np.ndarray:
        """Pairs onsets (n, 2) for as long as both run alike, through the slips of a live performance."""
        runs = [np.zeros((0, 2), int)]
        while count := self._alike(printed, again, stop):
            runs.append(np.arange(count)[:, None] + (printed, again))
            printed, again = printed + count, again + count
            if self.printed[printed] and not self._alike(printed, again, min(again + 1, stop)):
                printed, again = self._after_slip(printed, again, stop)
        return np.concatenate(runs)

    def _alike(self, printed: int, again: int, stop: int) -> int:
        """For how many onsets both run alike from here, up to a limit."""
        count = max(min(stop - again, len(self.chords) - printed, COMPARED_ONSETS), 0)
        own = slice(printed, printed + count)
        return int(np.append(self.printed[own] & (self.chords[own] == self.chords[again : again + count]), 0).argmin())

    def _after_slip(self, printed: int, again: int, stop: int) -> tuple[int, int]:
        """Where both run alike once more and in time, or else the same place."""
        for one, other in ((printed + a, again + b) for a, b in _RESYNCS):
            if (
                other + SEED_ONSETS <= stop
                and self.printed[one + SEED_ONSETS - 1]
                and self._seed(one) == self._seed(other)
            ):
                lag = (self.starts[other] - self.starts[again - 1]) - (self.starts[one] - self.starts[printed - 1])
                return (one, other) if abs(lag) < SLIP_QUARTERS else (printed, again)
        return printed, again

    def explain(self, first: int, stop: int) -> list[np.ndarray]:
        """Covers the onsets from `first` to `stop` with the longest passages of print, each as pairs (n, 2)."""
        found: list[np.ndarray] = []
        at = first
        while at < stop:
            just_left = at == (found[-1][-1, 1] + 1 if found else first)
            passages = (self._follow(onset, at, stop) for onset in self._candidates(at, first, stop, just_left))
            pairs = max(
                filter(len, passages),
                key=lambda pairs: self._merit(pairs[0, 0], len(pairs), first),
                default=np.zeros(0),
            )
            fills_gap = len(pairs) and just_left and pairs[-1, 1] == stop - 1 and pairs[0, 0] in self.targets
            if len(pairs) >= LEAST_REPLAY_ONSETS or fills_gap:
                found.append(self._whole_bars(pairs))
                at = int(found[-1][-1, 1])
            at += 1
        return found

    def _candidates(self, at: int, gap: int, stop: int, just_left: bool) -> list[int]:
        """Printed onsets that the one `at` may play again: the few that start best.

        They are printed before the gap, or else right after it, if those bars were matched the second time through.
        """
        found = set(self.seeds.get(self._seed(at), []))
        if just_left:  # a short second ending, or a last chord
            found.update(one for one in self.targets if self.printed[one] and self.chords[one] == self.chords[at])
        found = {one for one in found if one < gap or one <= stop + at - gap + RESYNC_ONSETS}
        starts = sorted(found, key=lambda onset: -self.targets.get(onset, 0))[:MAX_CANDIDATES]
        if len(starts) <= FOLLOWED_CANDIDATES:
            return starts
        ahead = self.chords.take(np.add.outer([at, *starts], np.arange(GLANCED_ONSETS)), mode="clip")
        alike = dict(zip(starts, np.sum(ahead[1:] == ahead[0], axis=1).tolist(), strict=True))
        return sorted(starts, key=lambda start: self._merit(start, alike[start], gap))[-FOLLOWED_CANDIDATES:]

    def _merit(self, start: int, length: int, gap: int) -> tuple[float, bool, int]:
        """Among passages as long, the last before the gap."""
        return length + self.targets.get(start, 0), start < gap, start

    def _whole_bars(self, pairs: np.ndarray) -> np.ndarray:
        """The music leaves at a barline, so the notes that two endings start with are not the first ending's."""
        after = int(pairs[-1, 0]) + 1
        if after in self.targets or not self.printed[after] or pairs[-1, 1] == len(self.chords) - 1:
            return pairs
        barlines = [index for index, onset in enumerate(pairs[:, 0].tolist()) if onset in self.targets and index]
        return pairs[: barlines[-1]] if barlines else pairs


def find_replays(stretches: list[Stretch]) -> list[Replay]:
    """`stretches` are those of all documents, in the file's order."""
    has_sign = any(bar.right.double or bar.right.repeat_end for stretch in stretches for bar in stretch.bars)
    if not has_sign and not any(stretch.follows for stretch in stretches):
        return []
    onsets = max((stretch.onsets for stretch in stretches), key=len)
    matcher = _Matcher(stretches, onsets)
    replays = []
    gaps = np.flatnonzero(np.diff(~matcher.printed[: len(onsets)], prepend=False, append=False)).reshape(-1, 2)
    ending_at = {matcher.positions(stretch)[1]: stretch for stretch in reversed(stretches)}
    starting_at = {matcher.positions(stretch)[0]: stretch for stretch in reversed(stretches)}
    for first, stop in gaps.tolist():
        before, after = ending_at.get(first), starting_at.get(stop)
        sign = before.bars[-1].right if before else None
        is_adjacent = bool(before and after and after.follows is before)
        opens_repeat = bool(after and first == 0 and (after.bars[0].opens_piece or after.bars[0].left.repeat_start))
        if not (is_adjacent or opens_repeat or (sign and (sign.double or sign.repeat_end))):
            continue  # these may simply be pages that were not given
        found = matcher.explain(first, stop)
        if sum(pairs[-1, 1] - pairs[0, 1] + 1 for pairs in found) < EXPLAINED_SHARE * (stop - first):
            # Part of the gap is out of sight. A repeat sign still vouches for the bars that lead up to it.
            found = _up_to_sign(found, first, matcher) if sign and sign.repeat_end else []
        replays += [Replay(*onsets.starts[pairs.T]) for pairs in found]
    return replays


def _up_to_sign(found: list[np.ndarray], sign: int, matcher: _Matcher) -> list[np.ndarray]:
    for pairs in found:
        (start, again), end = pairs[0], pairs[-1, 0]
        starts_in_sight = matcher.printed[max(start - 1, 0)] or matcher.targets.get(start) == AT_REPEAT_SIGN
        if start < sign and sign - end <= (sign - start) / 2 and (again - sign <= SEED_ONSETS or not starts_in_sight):
            return [pairs]
    return []
