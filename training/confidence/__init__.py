"""Fits the two logistic models of confidence on engraved scores, and prints their weights."""

from collections.abc import Callable
from pathlib import Path
from xml.etree.ElementTree import ParseError

import numpy as np
from loky import ProcessPoolExecutor
from loky.process_executor import TerminatedWorkerError
from sklearn.linear_model import LogisticRegression

Cases = tuple[np.ndarray, np.ndarray]  # rows of evidence, and whether each was right


def fit(scores: Path, count: int, cases_of: Callable[[Path, Path], Cases], wrong_weight: float = 1) -> None:
    """`cases_of` gets about `count` of the scores, each with another beside it."""
    found = sorted((path for path in scores.rglob("*") if path.suffix in (".krn", ".musicxml")), key=str)
    cases, worker = [], ProcessPoolExecutor(1)
    for index in range(1, len(found), max(len(found) // count, 1)):
        try:
            cases.append(worker.submit(cases_of, found[index], found[index - 1]).result())
        except ValueError, IndexError, ParseError, TerminatedWorkerError:  # Verovio fails on a few
            worker = ProcessPoolExecutor(1)
    rows, right = map(np.concatenate, zip(*(own for own in cases if len(own[1])), strict=True))
    model = LogisticRegression(max_iter=1000, class_weight={False: wrong_weight, True: 1}).fit(rows, right)
    print(f"# {len(right)} cases, {right.mean():.1%} right")
    print(f"WEIGHTS, BIAS = {tuple(model.coef_[0].round(2).tolist())}, {model.intercept_[0]:.2f}")
