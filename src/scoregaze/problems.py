"""Why nothing on a page matched, and what to tell the user."""

from collections.abc import Collection

# From the farthest from a match to the nearest.
PROBLEMS = {
    "no-staves": "no staves seen with printed notes on them: show the music, flat and in good light",
    "unreadable": "the music is too small or blurred: move closer and hold still",
    "other-music": "this is other music than the file's",
}


def nearest_miss(problems: Collection[str | None]) -> str:
    return next(problem for problem in reversed(PROBLEMS) if problem in problems)


SAME_ARRANGEMENT = 0.8  # the closeness under which a file is not the printed music
