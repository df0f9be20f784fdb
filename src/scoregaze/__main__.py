"""The `scoregaze` process."""

import atexit
import gc
import os

from scoregaze.cli import main


def run() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its threads are never used, and spin while libraries load
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")  # its complaints about a missing camera would bury ours
    atexit.register(gc.freeze)  # collecting garbage on the way out would take as long as aligning a photo
    main()


if __name__ == "__main__":
    run()
