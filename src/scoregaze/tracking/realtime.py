"""Keeps Python's own pauses shorter than a frame while a live tracker is open."""

import gc
import sys
import threading

# Following a frame gives up the interpreter lock a hundred times, and at the usual 5 ms each would wait out a reading.
SWITCH_INTERVAL_SEC = 5e-5


class _Interpreter:
    def __init__(self) -> None:
        self._lock = threading.RLock()  # a finaliser may run inside either method
        self._users, self._usual_interval_sec, self._froze = 0, 0.0, False

    def hurry(self) -> None:
        with self._lock:
            self._users += 1
            if self._users == 1:
                self._usual_interval_sec, self._froze = sys.getswitchinterval(), not gc.get_freeze_count()
                sys.setswitchinterval(SWITCH_INTERVAL_SEC)
                if self._froze:
                    # Each result is thousands of lists, which sets off a 20 ms walk over all objects twice a second.
                    gc.freeze()

    def relax(self) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                sys.setswitchinterval(self._usual_interval_sec)
                if self._froze:
                    gc.unfreeze()


interpreter = _Interpreter()
