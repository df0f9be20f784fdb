"""Sorts a system's heads into columns that sound together."""

import itertools
from typing import NamedTuple

import numpy as np

CLEAR_HEAD = 0.25  # fainter heads join the columns of these
LONE_HEAD = 0.08  # or, if they are this clear, have one of their own
NEXT_HEAD_SPACES = 0.62
COLUMN_SPACES = 0.93
SECOND_SPACES = 1.36  # a head a step from another of its chord stands this far aside at most


class _Head(NamedTuple):
    x: float
    staff: int
    step: int
    small: float


def in_columns(heads: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The heads by column, without the faint ones that are in none, and each column's x."""
    heads = heads.take(np.argsort(heads["x"], kind="stable"))
    clear = heads["belief"] >= CLEAR_HEAD
    to_clear = np.abs(heads["x"][clear, None] - heads["x"]).min(axis=0, initial=np.inf)
    founds = clear | ((heads["belief"] >= LONE_HEAD) & (to_clear > NEXT_HEAD_SPACES))
    stacks = _stacks(list(map(_Head._make, heads.compress(founds)[list(_Head._fields)].tolist())))
    if not stacks:
        return heads[:0], np.zeros(0)
    xs = [sum(head.x for head in stack) / len(stack) for stack in stacks]
    opens_column = [True]
    for (left, right), gap in zip(itertools.pairwise(stacks), np.diff(xs).tolist(), strict=True):
        opens_column.append(not (opens_column[-1] and gap < SECOND_SPACES and _are_seconds(left, right)))
    columns, distances = np.cumsum(opens_column) - 1, np.abs(heads["x"][:, None] - xs)
    heads["column"] = columns[distances.argmin(axis=1)]
    heads["column"][founds] = np.repeat(columns, [len(stack) for stack in stacks])
    heads = heads.compress(founds | (distances.min(axis=1) < SECOND_SPACES))
    return heads.take(np.argsort(heads["column"], kind="stable")), np.compress(opens_column, xs)


def _stacks(heads: list[_Head]) -> list[list[_Head]]:
    stacks: list[list[_Head]] = []
    for head in heads:
        if stacks and head.x - stacks[-1][-1].x < NEXT_HEAD_SPACES and head.x - stacks[-1][0].x < COLUMN_SPACES:
            stacks[-1].append(head)
        else:
            stacks.append([head])
    return stacks


def _are_seconds(left: list[_Head], right: list[_Head]) -> bool:
    return any(
        one.staff == other.staff and abs(one.step - other.step) <= 1 and max(one.small, other.small) <= 0.5
        for one, other in itertools.product(left, right)
    )
