"""Holds any method's alignments against labelled pages."""

from scoregaze.evaluation.scoring import Evaluation, evaluate, spread
from scoregaze.evaluation.truth import Case, read_cases

__all__ = ["Case", "Evaluation", "evaluate", "read_cases", "spread"]
