"""The one error that scoregaze raises on purpose."""


class ScoregazeError(Exception):
    """An input cannot be used. The message is one line that names the file and the cause."""
