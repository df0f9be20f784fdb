"""Times one case through one interface, in the folder of inputs, and prints [seconds, peak megabytes]."""

import http.client
import itertools
import json
import resource
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import scoregaze
from benchmarks.cases import API, CASES, COMMAND, HTTP
from benchmarks.measuring import median_sec, peak_mb, server
from scoregaze import example

Figures = tuple[float, float]


def _frames(video: str) -> Iterator[Any]:
    from scoregaze.io.video import Video  # late, or the command's memory would start from OpenCV's

    return (shot.rgb for shot in Video(video).frames())


def _mean_sec(work: Callable[[Any], object], frames: Iterator[Any]) -> float:
    seconds = []
    for frame in frames:
        began = time.perf_counter()
        work(frame)
        seconds.append(time.perf_counter() - began)
    return sum(seconds) / len(seconds)


def through_python(verb: str, source: str, target: str, *options: str) -> Figures:
    """With the networks loaded, and a library's index built."""
    method = options[1] if "--method" in options else "default"
    scoregaze.align(example.PHOTO, example.MIDI, method)
    if verb == "track":
        tracker = scoregaze.Tracker(target)
        return _mean_sec(lambda rgb: tracker.update(rgb).to_dict(), _frames(source)), peak_mb()
    if verb == "read":
        return median_sec(lambda: scoregaze.read(source).to_musicxml()), peak_mb()
    if verb == "identify":
        library = scoregaze.Library(target)
        return median_sec(lambda: library.identify(source)[0]), peak_mb()
    return median_sec(lambda: scoregaze.align(source, target, method).to_dict()), peak_mb()


def through_command(*arguments: str) -> Figures:
    """The whole process. Its memory is that of the largest, if it has workers."""

    def run() -> None:
        shutil.rmtree("out", ignore_errors=True)  # or a batch would resume
        done = subprocess.run([sys.executable, "-m", "scoregaze", *arguments], capture_output=True)
        if done.returncode != ("other.mid" in arguments):
            raise RuntimeError(done.stderr.decode())

    seconds, megabytes = median_sec(run), resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e6
    return seconds / (sum(1 for _ in _frames(arguments[1])) if arguments[0] == "track" else 1), megabytes


def through_http(verb: str, source: str, target: str, *options: str) -> Figures:
    """From the first byte sent to the last received, with the server's memory."""
    with server(*[target] * (verb == "identify")) as (address, process):
        connection, takes = http.client.HTTPConnection(urlsplit(address).netloc), itertools.count()

        def call(method: str, path: str, body: bytes | None = None) -> bytes:
            connection.request(method, f"/api/pieces{path}", body)
            if (response := connection.getresponse()).status != 200:
                raise RuntimeError(response.read())
            return response.read()

        def new_piece() -> str:
            piece = "/" + json.loads(call("POST", ""))["id"]
            if verb != "identify":
                call("POST", f"{piece}/files?name={target}", Path(target).read_bytes())
            return piece

        def upload() -> None:
            piece, unseen = new_piece(), Path(source).read_bytes() + b"\n" * next(takes)
            call("POST", f"{piece}/files?name={source}", unseen)
            if "out.html" in options:
                call("GET", f"{piece}/export")

        if verb != "track":
            return median_sec(upload), peak_mb(process)
        import cv2

        jpegs, piece = [cv2.imencode(".jpg", rgb[..., ::-1])[1].tobytes() for rgb in _frames(source)], new_piece()
        return _mean_sec(lambda jpeg: call("POST", f"{piece}/cameras/one", jpeg), iter(jpegs)), peak_mb(process)


if __name__ == "__main__":
    label, interface = sys.argv[1:]
    measure = {API: through_python, COMMAND: through_command, HTTP: through_http}[interface]
    print(json.dumps(measure(*CASES[label].command.split())))
