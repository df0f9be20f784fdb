"""What scoregaze sets in processes of its own: its commands, and their workers. A host program is left alone."""

import contextlib
import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import Executor
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection

# Following a frame gives up the interpreter lock a hundred times, and at the usual 5 ms each would wait out a reading.
LIVE_SWITCH_INTERVAL_SEC = 5e-5
TELEMETRY_OFF = "ORT_DISABLE_TELEMETRY"


def lift_pillow_limit() -> None:
    """Pillow's limit refuses a 200-megapixel photo. That of `io.pictures` stands in for it."""
    from PIL import Image

    Image.MAX_IMAGE_PIXELS = None


@contextlib.contextmanager
def short_pauses() -> Iterator[None]:
    """Meanwhile, keeps Python's own pauses shorter than a frame of live video."""
    usual_sec = sys.getswitchinterval()
    sys.setswitchinterval(LIVE_SWITCH_INTERVAL_SEC)
    gc.freeze()  # each result is thousands of lists, which sets off a 20 ms walk over all objects twice a second
    try:
        yield
    finally:
        gc.unfreeze()
        sys.setswitchinterval(usual_sec)


@contextlib.contextmanager
def telemetry_off() -> Iterator[None]:
    """For the import of ONNX Runtime, which reads this variable once, as it loads. The host gets its own back."""
    is_ours = TELEMETRY_OFF not in os.environ
    os.environ.setdefault(TELEMETRY_OFF, "1")
    try:
        yield
    finally:
        if is_ours:
            del os.environ[TELEMETRY_OFF]


def usable_cores() -> int:
    """Within a container's limit, if there is one."""
    import loky

    return loky.cpu_count()


@contextlib.contextmanager
def worker_processes(count: int | None = None) -> Iterator[Executor]:
    """Processes of one thread each; by default one for each core. A script needs no main guard to use them.

    They are killed if the block is left by an exception, Ctrl-C included, and they end when this process does.
    """
    import loky

    one_thread = dict.fromkeys(("SCOREGAZE_THREADS", "OPENCV_FOR_THREADS_NUM", "OPENBLAS_NUM_THREADS"), "1")
    lifeline, own_end = multiprocessing.Pipe(duplex=False)
    with lifeline, own_end:
        executor = loky.ProcessPoolExecutor(count, initializer=_start_worker, initargs=(lifeline,), env=one_thread)
        try:
            with _ctrl_c_held():
                executor.submit(int)  # which starts the processes
            yield executor
        except BaseException:
            executor.shutdown(kill_workers=True)
            raise
        executor.shutdown()


@contextlib.contextmanager
def _ctrl_c_held() -> Iterator[None]:
    """Processes that are started meanwhile inherit the hold, so they print no traceback while they load."""
    with contextlib.ExitStack() as stack:
        if sys.platform != "win32":
            resource_tracker.ensure_running()  # whose own start would lift the hold
            usual = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
            stack.callback(signal.pthread_sigmask, signal.SIG_SETMASK, usual)
        yield


def _start_worker(lifeline: Connection) -> None:
    def end_with_parent() -> None:
        with contextlib.suppress(EOFError, OSError):
            lifeline.recv_bytes()  # nothing is ever sent
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()
    lift_pillow_limit()
