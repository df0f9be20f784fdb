"""Runs a method over labelled cases and adds up its figures."""

import statistics
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from scoregaze.errors import ScoregazeError
from scoregaze.evaluation.counts import Count, add_into
from scoregaze.evaluation.metrics import as_published, end_to_end
from scoregaze.evaluation.pairing import Pairing
from scoregaze.evaluation.truth import Case
from scoregaze.result import Alignment

FORMAT = 1


@dataclass
class Evaluation:
    end_to_end: dict[str, Count] = field(default_factory=dict)
    as_published: dict[str, Count] = field(default_factory=dict)
    page_seconds: list[float] = field(default_factory=list)  # for each case that could be read
    errors: list[str] = field(default_factory=list)  # one for each case that could not

    @property
    def seconds_per_page(self) -> float | None:
        return statistics.median(self.page_seconds) if self.page_seconds else None

    def add(self, case: Case, alignment: Alignment | None) -> None:
        """Without an alignment, all that the case holds is missed."""
        pages = dict(enumerate(alignment.pages if alignment else []))
        for truth in case.pages:
            pairing = Pairing(truth, pages.get(truth.index))
            add_into(self.end_to_end, end_to_end(pairing, case.end_sec))
            add_into(self.as_published, as_published(pairing))

    def to_dict(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "cases": len(self.page_seconds) + len(self.errors),
            "errors": self.errors,
            "seconds_per_page": self.seconds_per_page,
            "end_to_end": _percentages(self.end_to_end),
            "as_the_paper_counts": _percentages(self.as_published),
        }


def _percentages(counts: dict[str, Count]) -> dict[str, dict[str, float]]:
    return {
        name: {"precision": count.precision, "recall": count.recall, "f_score": count.f_score, **vars(count)}
        for name, count in counts.items()
        if count.true
    }


def evaluate(
    cases: Sequence[Case], align: Callable[[Case], Alignment], progress: Callable[[int, int], None] | None = None
) -> Evaluation:
    evaluation = Evaluation()
    for done, case in enumerate(cases, 1):
        began, alignment = time.perf_counter(), None
        try:
            alignment = align(case)
            evaluation.page_seconds.append((time.perf_counter() - began) / len(alignment.pages))
        except ScoregazeError as error:
            evaluation.errors.append(str(error))
        evaluation.add(case, alignment)
        if progress:
            progress(done, len(cases))
    return evaluation


def spread(cases: Sequence[Case], limit: int | None) -> list[Case]:
    """At most so many cases, evenly through the set."""
    count = min(limit or len(cases), len(cases))
    return [cases[index * len(cases) // count] for index in range(count)]
