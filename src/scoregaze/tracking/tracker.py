"""The tracker: follows the sheets in view, and hands key frames over to be examined."""

import math
import time
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from typing import Self

import numpy as np

from scoregaze import threads
from scoregaze.errors import ScoregazeError
from scoregaze.hints import Hints
from scoregaze.io.pictures import open_documents
from scoregaze.result import Alignment, Page
from scoregaze.tracking.frame import Frame
from scoregaze.tracking.keyframes import Findings, KeyFrame, KeyFrameReader
from scoregaze.tracking.references import TrackedMusic
from scoregaze.tracking.schedule import KeyFrameSchedule
from scoregaze.tracking.sheet import KnownSheet, SheetView, without_doubles

REMEMBERED_SHEETS = 48
EXPECTED_SHEETS = 2  # the last seen are looked for while none shows
SEARCH_SEC = (0.03, 0.095)  # between two such looks, and while the other thread needs the time for a key frame
USUAL_FRAME_SEC = 1 / 30


class Tracker:
    """Follows the printed music of one piece through the frames of a video. Use it from one thread at a time.

    Args:
        midi: The piece's MIDI or score file, as a path or bytes. Or a folder or `Library` of such files, in which the
            piece is found, and found again when the book changes. Or an `Alignment` of the piece's pages, which are
            then recognised from further away and need no reading. With none, each sheet is read as by `read`, and
            its times count from its own first bar.
        live: Whether key frames are read on another thread. `update` then never waits for a reading, and the
            result depends on timing. Otherwise the same frames always give the same results.
        bars: The first and last bar to consider.
        tracks: The MIDI tracks to consider, from 0.
        transpose: Semitones by which the file sounds above the print. Found if not given.

    Attributes:
        readings: How many frames have been read in full so far. In the others, known pages were only followed.

    Raises:
        ScoregazeError: The MIDI file cannot be read, or an option does not fit it.

    Examples:
        >>> import numpy as np, scoregaze
        >>> from PIL import Image
        >>> from scoregaze.example import MIDI, PHOTO
        >>> frame = np.asarray(Image.open(PHOTO).convert("RGB"))
        >>> with scoregaze.Tracker(MIDI) as tracker:
        ...     pages = [tracker.update(np.roll(frame, shift, axis=1)).pages[0] for shift in (0, 4, 8)]
        >>> pages[-1].systems[0].first_measure, tracker.readings
        (1, 1)
    """

    def __init__(
        self,
        midi: TrackedMusic = None,
        live: bool = False,
        *,
        bars: tuple[int, int] | None = None,
        tracks: Sequence[int] | None = None,
        transpose: int | None = None,
    ) -> None:
        self.readings = 0
        self._reader, self._schedule = KeyFrameReader(midi, Hints(bars, tracks, transpose)), KeyFrameSchedule()
        self._worker = ThreadPoolExecutor(1, "scoregaze-tracker") if live else None
        self._pending: tuple[KeyFrame, Future[Findings]] | None = None
        self._remembered: list[KnownSheet] = []  # the last seen first
        self._in_view: list[SheetView] = []
        self._problem, self._piece = "no-staves", self._reader.aligner.name
        self._time_sec = self._searched_sec = -math.inf

    @threads.without_library_threads()
    def update(self, rgb: np.ndarray, time_sec: float | None = None) -> Alignment:
        """Takes the video's next frame, and gives the notes that are in view in it.

        Args:
            rgb: A uint8 array (height, width, 3), or (height, width) if grey. Its size may change between frames.
            time_sec: When it was taken, on any clock. By default that is now for a live tracker, and else a thirtieth
                of a second after the last frame.

        Returns:
            One page, in the frame's pixels, and the name of the piece's file as `midi`.
            A note keeps its id for as long as its sheet of paper is remembered. With
            no note in view, the page has no systems, and its `problem` says why.

        Raises:
            ScoregazeError: The array is not a picture.
        """
        if not isinstance(rgb, np.ndarray):
            raise ScoregazeError(f"frame: expected a uint8 array of shape (height, width, 3), not {type(rgb).__name__}")
        if time_sec is None:
            time_sec = time.monotonic() if self._worker else max(self._time_sec, 0) + USUAL_FRAME_SEC
        elapsed_sec = time_sec - self._time_sec if 0 < time_sec - self._time_sec < math.inf else USUAL_FRAME_SEC
        frame, self._time_sec = Frame(open_documents(rgb)[0][0].pixels(1), time_sec), time_sec
        if self._pending and self._pending[1].done():
            (key, future), self._pending = self._pending, None
            self._catch_up(key, future.result())
        self._follow(frame, elapsed_sec)
        if self._schedule.is_key(frame, elapsed_sec, self._in_view, is_busy=self._pending is not None):
            in_vain_spaces = self._schedule.read_in_vain_spaces(frame)
            key = KeyFrame(frame, self._in_view, self._remembered, self._schedule.must_read, in_vain_spaces)
            if self._worker:
                self._pending = key, self._worker.submit(self._reader.examine, key)
            else:
                self._catch_up(key, self._reader.examine(key))
        self._piece = next((view.sheet.piece for view in self._in_view if view.sheet.note_count), self._piece)
        return Alignment(self._piece, [self._page(frame)])

    def close(self) -> None:
        """Ends a live tracker's thread. Any later frames are read in `update` itself."""
        if self._worker:
            self._worker.shutdown()
            self._worker = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _follow(self, frame: Frame, elapsed_sec: float) -> None:
        found = [view.followed(frame, elapsed_sec) for view in self._in_view]
        if not self._in_view and not 0 <= frame.time_sec - self._searched_sec < SEARCH_SEC[bool(self._pending)]:
            found = [SheetView.recognised(sheet, frame) for sheet in self._remembered[:EXPECTED_SHEETS]]
            self._searched_sec = frame.time_sec
        self._in_view = without_doubles([view for view in found if view])
        self._remember(self._in_view)

    def _catch_up(self, key: KeyFrame, findings: Findings) -> None:
        """Takes in what was found in a key frame. A sheet that has been followed since keeps its newer pose."""
        self._schedule.note(key.frame, findings)
        self.readings += findings.was_read
        self._problem = findings.problem or self._problem
        moved_on = {} if self._in_view is key.in_view else {one.sheet.number: one for one in self._in_view}
        examined = {one.sheet.number for one in (*key.in_view, *findings.in_view)}
        self._in_view = [
            replace(moved_on[one.sheet.number], sheet=one.sheet, probes=None, samples=one.samples)
            if one.sheet.number in moved_on
            else one
            for one in findings.in_view
        ] + [one for number, one in moved_on.items() if number not in examined]
        self._remember(findings.in_view)

    def _remember(self, views: list[SheetView]) -> None:
        latest = {view.sheet.number: view.sheet for view in views}
        older = [sheet for sheet in self._remembered if sheet.number not in latest]
        self._remembered = [*latest.values(), *older][:REMEMBERED_SHEETS]

    def _page(self, frame: Frame) -> Page:
        sheets = [view.in_frame(frame) for view in self._in_view]
        sheets = [sheet for sheet in sheets if any(system.start is not None for system in sheet[1])]
        width, height = frame.size.tolist()
        outlines, systems = [outline for outline, _ in sheets], [system for _, own in sheets for system in own]
        return Page("frame", "px", width, height, outlines, systems, None if systems else self._problem)
