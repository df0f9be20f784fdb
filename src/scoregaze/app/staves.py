"""What the page must know of the print beyond an alignment: whose each staff is, and its clefs and keys."""

from collections import Counter
from typing import Any

import numpy as np

from scoregaze.notation.parts import assign_parts
from scoregaze.notation.score import PrintedScore, PrintedSystem
from scoregaze.notation.transcription import Transcription
from scoregaze.result import Page, System

SURE_HEAD = 0.5


def describe_staves(
    score: PrintedScore, pages: list[Page], transcription: Transcription | None
) -> tuple[list[dict[str, Any]], list[list[dict[str, Any]]]]:
    """The parts, and more fields for each system of each page."""
    # Another method, or a tracker, may have found other systems.
    same = {
        printed: system
        for own, page in zip(score.pages, pages, strict=True)
        if [len(one.staves) for one in own.systems] == [len(one.staves) for one in page.systems]
        for printed, system in zip(own.systems, page.systems, strict=True)
    }
    played = [printed for printed, system in same.items() if system.start is not None]
    parts, rows = assign_parts(played) if played else ((), [])
    rows_of, names = dict(zip(played, rows, strict=True)), [Counter[str]() for part in parts for _ in part]
    for printed, own in rows_of.items():
        for row, staff in zip(own, same[printed].staves, strict=True):
            names[row].update(filter(None, [staff.part]))
    signs: dict[tuple[int, int], list[dict[str, Any]]] = {}
    for bar in transcription.bars if transcription else ():
        repeats = {"repeat_start": bar.repeat_start, "repeat_end": bar.repeat_end}
        signs.setdefault((bar.page, bar.system), []).append({"key": bar.keys[0], "meter": bar.meter[:2]} | repeats)
    return (
        [{"staves": list(part), "name": next(iter(names[part[0]].most_common(1)), [None])[0]} for part in parts],
        [
            [
                {"rows": rows_of.get(one), "signs": signs.get((one.page, one.number))} | _headers(one, same[one])
                for one in page.systems
                if one in same
            ]
            for page in score.pages
        ],
    )


def _headers(printed: PrintedSystem, system: System) -> dict[str, Any]:
    """The share of its width that the opening signs take, and each staff's clef and key there and at each bar."""
    top = printed.staves[0]
    xs = [-np.inf, *top.curve.place(np.array([bar.outline[0] for bar in system.measures]).reshape(-1, 2))[0]]
    contexts = []
    for staff in range(len(printed.staves)):
        heads = printed.heads[(printed.heads["staff"] == staff) & (printed.heads["belief"] > SURE_HEAD)]
        names = [f"{clef} {key}" for clef, key in heads[["clef", "key"]].tolist()] or [""]
        contexts.append([names[min(at, len(names) - 1)] for at in np.searchsorted(heads["x"], xs).tolist()])
    return {"header": round((printed.music_x - top.left) / (top.right - top.left), 4), "contexts": contexts}
