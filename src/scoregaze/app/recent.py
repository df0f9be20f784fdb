"""A cache of bounded size."""

import threading
from collections import OrderedDict
from collections.abc import Callable
from typing import Generic, TypeVar

Key = TypeVar("Key")
Value = TypeVar("Value")


class Recent(Generic[Key, Value]):
    """The values last asked for. One that is being made holds up nobody who asks for another."""

    def __init__(
        self, size: int, dropped: Callable[[Value], None] = lambda _: None, weight: Callable[[Value], int] = lambda _: 1
    ) -> None:
        self._size, self._dropped, self._weight = size, dropped, weight
        self._values: OrderedDict[Key, Value] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: Key, make: Callable[[], Value]) -> Value:
        with self._lock:
            if key in self._values:
                self._values.move_to_end(key)
                return self._values[key]
        made = make()
        with self._lock:
            value = self._values.setdefault(key, made)
            spare = [made] * (value is not made)
            while sum(map(self._weight, self._values.values())) > self._size:
                spare.append(self._values.popitem(last=False)[1])
        for one in spare:
            self._dropped(one)
        return value

    def clear(self) -> None:
        with self._lock:
            spare, self._values = self._values, OrderedDict()
        for one in spare.values():
            self._dropped(one)
