"""Counts that add up over pages, and the percentages that follow from them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Count:
    right: int = 0
    reported: int = 0
    true: int = 0

    def __add__(self, other: Count) -> Count:
        return Count(self.right + other.right, self.reported + other.reported, self.true + other.true)

    @property
    def precision(self) -> float:
        return _percent(self.right, self.reported)

    @property
    def recall(self) -> float:
        return _percent(self.right, self.true)

    @property
    def f_score(self) -> float:
        return _percent(2 * self.right, self.reported + self.true)


def _percent(part: int, whole: int) -> float:
    return round(100 * part / whole, 1) if whole else 0.0


def add_into(totals: dict[str, Count], counts: dict[str, Count]) -> None:
    for name, count in counts.items():
        totals[name] = totals.get(name, Count()) + count
