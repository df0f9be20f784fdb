"""What a file or a user says about a system's heads, as evidence for reading them."""

import numpy as np

UNKNOWN = -99
PLAYED_BELIEF = 0.995  # in a head that the file plays
# One beside each head. A time that is not given is NaN, and any other number UNKNOWN.
ADVICE = np.dtype(
    [
        ("belief", "f8"),  # that it is a head, in place of the network's
        ("beat", "f8"),  # quarters from its bar's start
        ("sounding", "f8"),  # quarters for which its note is held
        ("degree", "i8"),
        ("alteration", "i8"),
        ("clef", "i8"),
        ("tied", "?"),  # its note is known to be held over
    ]
)


def no_advice(heads: np.ndarray) -> np.ndarray:
    advice = np.full(len(heads), np.array((0, np.nan, np.nan, UNKNOWN, UNKNOWN, UNKNOWN, False), ADVICE))
    advice["belief"] = heads["belief"]
    return advice
