"""The threads that share one job. NumPy, OpenCV and the networks release the interpreter while they work."""

import contextlib
import functools
import itertools
import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import cv2
import threadpoolctl

MOST_USEFUL_THREADS = 4
THREADS = max(int(os.environ.get("SCOREGAZE_THREADS") or min(os.cpu_count() or 1, MOST_USEFUL_THREADS)), 1)


@functools.cache
def workers() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(THREADS, "scoregaze")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=workers.cache_clear)  # a forked child has none of the threads


def two_at_a_time[Item, Answer](work: Callable[[Item], Answer], items: Sequence[Item]) -> Iterator[Answer]:
    """Like `map`, for work that has parts on one thread: the next item fills the cores that those leave idle."""
    if THREADS == 1 or len(items) == 1:
        yield from map(work, items)
        return
    with ThreadPoolExecutor(2, "scoregaze-ahead") as pair:  # not `workers`, for which the work itself waits
        started = (pair.submit(work, item) for item in items)
        under_way = deque(itertools.islice(started, 2))
        while under_way:
            answer = under_way.popleft().result()
            under_way.extend(itertools.islice(started, 1))
            yield answer


@functools.cache
def _libraries() -> threadpoolctl.ThreadpoolController:
    return threadpoolctl.ThreadpoolController()


_limits_lock = threading.Lock()
_limits = contextlib.ExitStack()
_limit_users = 0


@contextlib.contextmanager
def without_library_threads() -> Iterator[None]:
    """Keeps NumPy and OpenCV to one thread meanwhile. Their idle threads spin, and take cores from ours."""
    global _limit_users
    with _limits_lock:
        if not _limit_users:
            _limits.enter_context(_libraries().limit(limits=1, user_api="blas"))
            _limits.callback(cv2.setNumThreads, cv2.getNumThreads())
            cv2.setNumThreads(1)
        _limit_users += 1
    try:
        yield
    finally:
        with _limits_lock:
            _limit_users -= 1
            if not _limit_users:
                _limits.close()
