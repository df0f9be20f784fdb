"""The errors that scoregaze raises on purpose, and how libraries report a lack of memory."""

import re

OUT_OF_MEMORY = "ran out of memory: close other programs, or give smaller pictures or fewer at a time"
# Only NumPy and Python raise MemoryError. The others say it in their own words.
_NO_MEMORY = re.compile(
    r"out of memory|insufficient memory|bad.alloc|(failed to|cannot|could not|unable to) allocate|memory allocation"
    r"|can't start new thread|failed to map segment",
    re.IGNORECASE,
)


class ScoregazeError(Exception):
    """An input cannot be used. The message is one line that names the file and the cause."""


class NotHeardError(ScoregazeError):
    """A recording is not of the reference's music."""


def is_out_of_memory(error: BaseException) -> bool:
    return isinstance(error, MemoryError) or bool(_NO_MEMORY.search(str(error)))
