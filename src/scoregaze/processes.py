"""Worker processes for jobs that come in many files."""

from concurrent.futures import Executor


def worker_processes(count: int | None = None) -> Executor:
    """Processes of one thread each; by default one for each core. A script needs no main guard to use them."""
    import loky

    one_thread = dict.fromkeys(("SCOREGAZE_THREADS", "OPENCV_FOR_THREADS_NUM", "OPENBLAS_NUM_THREADS"), "1")
    return loky.ProcessPoolExecutor(count, env=one_thread)
