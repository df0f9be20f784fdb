"""Aligns many pairs, on this machine's cores or on a Dask cluster."""

import contextlib
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait

from scoregaze.batch.journal import Journal, stamps
from scoregaze.batch.pairs import Pair
from scoregaze.batch.work import FAILED, Outcome, align_pair
from scoregaze.errors import OUT_OF_MEMORY, ScoregazeError, is_out_of_memory
from scoregaze.io.inputs import InputFile
from scoregaze.processes import usable_cores, worker_processes

QUEUED_PER_WORKER = 2
CONNECT_SEC = 10
LEAST_CLUSTER_WIDTH = 8  # workers may yet join


def run_batch(
    pairs: list[Pair],
    journal: Journal,
    workers: int | None,
    scheduler: str | None,
    progress: Callable[[int, int], None],
) -> None:
    """Records an outcome for each pair that the journal does not have yet."""
    waiting = deque(pair for pair in pairs if not journal.is_done(pair))
    done = len(pairs) - len(waiting)

    def record(pair: Pair, read_at: list[int], outcome: Outcome, alignment: str | None = None) -> None:
        nonlocal done
        journal.record(pair, read_at, outcome, alignment)
        progress(done := done + 1, len(pairs))

    while waiting:
        with (
            _cluster(scheduler) if scheduler else _cores(min(workers or usable_cores(), len(waiting))) as (
                executor,
                width,
            )
        ):
            suspects = _drain(waiting, executor, QUEUED_PER_WORKER * width, bool(scheduler), record)
        for pair in suspects:  # a worker died: each pair that was under way goes again alone, to find the cause
            with worker_processes(1) as executor:
                if _drain(deque([pair]), executor, 1, False, record):
                    record(pair, [], Outcome(FAILED, "the worker died on this pair, perhaps for lack of memory"))


def _drain(
    waiting: deque[Pair], executor: Executor, limit: int, send_bytes: bool, record: Callable[..., None]
) -> list[Pair]:
    """Works until no pair waits, or the processes break. Returns the pairs that were under way then."""
    running: dict[Future[tuple[Outcome, str | None]], tuple[Pair, list[int]]] = {}
    while waiting or running:
        while waiting and len(running) < limit:
            pair, read_at = waiting[0], stamps(waiting[0])
            try:
                running[executor.submit(align_pair, *_files(pair, send_bytes))] = (pair, read_at)
            except ScoregazeError as error:
                record(pair, read_at, Outcome(FAILED, str(error)))
            except BrokenExecutor:
                return [pair for pair, _ in running.values()]
            waiting.popleft()
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            fault = future.exception()
            if isinstance(fault, BrokenExecutor):
                return [pair for pair, _ in running.values()]
            record(*running.pop(future), *((_failure(fault), None) if fault else future.result()))
    return []


def _failure(fault: BaseException) -> Outcome:
    return Outcome(FAILED, OUT_OF_MEMORY if is_out_of_memory(fault) else repr(fault))


def _files(pair: Pair, as_bytes: bool) -> list[InputFile]:
    files = [InputFile.of(path, "") for path in (pair.picture, pair.midi) if path]
    return [file.loaded() for file in files] if as_bytes else files


@contextlib.contextmanager
def _cores(count: int) -> Iterator[tuple[Executor, int]]:
    with worker_processes(count) as executor:
        yield executor, count


@contextlib.contextmanager
def _cluster(address: str) -> Iterator[tuple[Executor, int]]:
    try:
        import distributed
    except ImportError as error:
        raise ScoregazeError("a cluster needs Dask: install scoregaze with its extra `cluster`") from error
    try:
        client = distributed.Client(address, timeout=CONNECT_SEC)
    except (OSError, ValueError) as error:
        raise ScoregazeError(f"{address}: no Dask scheduler answers there") from error
    with client:
        yield client.get_executor(pure=False), max(sum(client.nthreads().values()), LEAST_CLUSTER_WIDTH)
