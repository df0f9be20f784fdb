"""What `frozen=True` leaves out."""

from typing import Any

import numpy as np


class Immutable:
    """A base for frozen dataclasses that makes their arrays read-only too."""

    def __post_init__(self) -> None:
        freeze_arrays(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.__post_init__()


def freeze_arrays(owner: object) -> None:
    for value in vars(owner).values():
        if isinstance(value, np.ndarray):
            value.flags.writeable = False
