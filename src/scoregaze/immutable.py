"""What `frozen=True` leaves out."""

import numpy as np


class Immutable:
    """A base for frozen dataclasses that makes their arrays read-only too."""

    def __post_init__(self) -> None:
        for value in vars(self).values():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False
