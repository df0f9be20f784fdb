"""The tracker: follows the leaves in view, and hands key frames over to be studied."""

import weakref
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from typing import Self

import numpy as np

from scoregaze import threads
from scoregaze.errors import ScoregazeError
from scoregaze.hints import Hints
from scoregaze.io.inputs import FileLike
from scoregaze.io.pictures import open_documents
from scoregaze.result import Alignment, Page
from scoregaze.tracking.frame import Frame
from scoregaze.tracking.leaf import Leaf, Sighting, without_doubles
from scoregaze.tracking.realtime import interpreter
from scoregaze.tracking.schedule import Schedule
from scoregaze.tracking.study import Findings, Student, Task

REMEMBERED_LEAVES = 48
EXPECTED_LEAVES = 2  # the last seen are looked for in every frame that shows none
BUSY_STRIDE = 3  # or in every third, while the other thread needs the time for a key frame


class Tracker:
    """Follows the printed music of one piece through the frames of a video. Use it from one thread at a time.

    Args:
        midi: The piece's MIDI file, as a path or bytes.
        live: Whether key frames are read on another thread. `update` then never waits for a reading, and the
            result depends on timing. Otherwise the same frames always give the same results.
        bars: The first and last bar to consider.
        tracks: The MIDI tracks to consider, from 0.
        transpose: Semitones by which the file sounds above the print. Found if not given.

    Raises:
        ScoregazeError: The MIDI file cannot be read, or an option does not fit it.
    """

    def __init__(
        self,
        midi: FileLike,
        live: bool = False,
        *,
        bars: tuple[int, int] | None = None,
        tracks: Sequence[int] | None = None,
        transpose: int | None = None,
    ) -> None:
        self.readings = 0  # frames that were read in full
        self._student, self._schedule = Student(midi, Hints(bars, tracks, transpose)), Schedule()
        self._worker = ThreadPoolExecutor(1, "scoregaze-tracker") if live else None
        self._pending: tuple[Task, Future[Findings]] | None = None
        self._remembered: list[Leaf] = []  # the last seen first
        self._in_view: list[Sighting] = []
        self._problem, self._frames = "no-staves", 0
        if live:
            interpreter.hurry()
            self._relax = weakref.finalize(self, interpreter.relax)

    @threads.without_library_threads()
    def update(self, rgb: np.ndarray) -> Alignment:
        """The notes in sight in the next frame, a uint8 array (height, width, 3), as one page in its pixels.

        A note keeps its id for as long as its leaf is remembered. With no note in sight, the page has no systems, and
        its `problem` says why.

        Raises:
            ScoregazeError: The array is not a picture.
        """
        if not isinstance(rgb, np.ndarray):
            raise ScoregazeError(f"frame: expected a uint8 array of shape (height, width, 3), not {type(rgb).__name__}")
        frame = Frame(open_documents(rgb)[0][0].pixels(1))
        if self._pending and self._pending[1].done():
            (task, future), self._pending = self._pending, None
            self._catch_up(task, future.result())
        self._follow(frame)
        if self._schedule.is_key(frame, self._in_view, is_busy=self._pending is not None):
            in_vain_spaces = self._schedule.read_in_vain_spaces(frame)
            task = Task(frame, self._in_view, self._remembered, self._schedule.must_read, in_vain_spaces)
            if self._worker:
                self._pending = task, self._worker.submit(self._student.study, task)
            else:
                self._catch_up(task, self._student.study(task))
        return Alignment(self._student.aligner.name, [self._page(frame)])

    def close(self) -> None:
        """Ends a live tracker's thread. Any later frames are read in `update` itself."""
        if self._worker:
            self._worker.shutdown()
            self._worker = None
            self._relax()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _follow(self, frame: Frame) -> None:
        found = [sighting.followed(frame) for sighting in self._in_view]
        self._frames += 1
        if not self._in_view and not (self._pending and self._frames % BUSY_STRIDE):
            found = [Sighting.recognised(leaf, frame) for leaf in self._remembered[:EXPECTED_LEAVES]]
        self._in_view = without_doubles([sighting for sighting in found if sighting])
        self._remember(self._in_view)

    def _catch_up(self, task: Task, findings: Findings) -> None:
        """Takes in what was found in a key frame. A leaf that has been followed since keeps its newer pose."""
        self._schedule.note(task.frame, findings)
        self.readings += findings.was_read
        self._problem = findings.problem or self._problem
        moved_on = {} if self._in_view is task.in_view else {one.leaf.number: one for one in self._in_view}
        studied = {one.leaf.number for one in (*task.in_view, *findings.in_view)}
        self._in_view = [
            replace(moved_on[one.leaf.number], leaf=one.leaf) if one.leaf.number in moved_on else one
            for one in findings.in_view
        ] + [one for number, one in moved_on.items() if number not in studied]
        self._remember(findings.in_view)

    def _remember(self, sightings: list[Sighting]) -> None:
        latest = {sighting.leaf.number: sighting.leaf for sighting in sightings}
        older = [leaf for leaf in self._remembered if leaf.number not in latest]
        self._remembered = [*latest.values(), *older][:REMEMBERED_LEAVES]

    def _page(self, frame: Frame) -> Page:
        leaves = [sighting.in_frame(frame) for sighting in self._in_view]
        leaves = [leaf for leaf in leaves if any(system.start is not None for system in leaf[1])]
        width, height = frame.size.tolist()
        outlines, systems = [outline for outline, _ in leaves], [system for _, own in leaves for system in own]
        return Page("frame", "px", width, height, outlines, systems, None if systems else self._problem)
