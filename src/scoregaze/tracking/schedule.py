"""Chooses the key frames. It counts frames and never looks at a clock, so a file always gives the same result."""

import numpy as np

from scoregaze.tracking.frame import Frame
from scoregaze.tracking.keyframes import NEW_STAFF_SPACES, Findings
from scoregaze.tracking.sheet import SheetView
from scoregaze.tracking.template import SURE_SHARE

EAGER_FRAMES = 3  # between key frames while no page is in view, or the view is changing
CALM_FRAMES = 15
REST_FRAMES = 9  # after a reading, if there are notes to show meanwhile
CHANGING_FRAMES = 15  # for this long after a sheet came, went or was covered
CHANGED_MATCHES = 0.15
CHECK_FRAMES = (15, 600)  # between readings that nothing asks for: this doubles whenever one finds nothing new
RETRY_FRAMES = (3, 90)  # these grow too, while there is staff in view that could not be read
SEARCH_FRAMES = (60, 150)  # first and then, while no staff is seen: a glance misses very small and white print
TELLING_NOTES = 3
SWINGING = 0.012  # of the frame's side, from one frame to the next
PANNING_SPACES = 1.5  # large print may move this far, which is more
SWEEPING = 0.1  # of the frame: it changes this much in a swing that is too fast to measure
STIRRING = 0.02  # of the music's area: a page is being turned, or a hand moves over it
BLURRED = 0.85  # of the sharpness of the frame before
SHARPER = 1.15
PATIENCE_FRAMES = 20  # after which a key frame is taken, still and sharp or not


class KeyFrameSchedule:
    def __init__(self) -> None:
        self._previous: Frame | None = None
        self._in_view: list[SheetView] = []
        self._last_seen: list[SheetView] = []  # as they were before the view began to change
        self._since_key = self._since_change = CALM_FRAMES
        self._since_reading, self._check_frames = SEARCH_FRAMES[1] - SEARCH_FRAMES[0], CHECK_FRAMES[0]
        self._retry_frames = RETRY_FRAMES[0]
        self._matches = self._passed_over = 0
        self._unchecked = 0  # frames with a sheet in view since the last reading
        self._unread_spaces = self._unread_sharpness = 0.0

    def is_key(self, frame: Frame, in_view: list[SheetView], is_busy: bool) -> bool:
        """To be asked once for each frame."""
        previous, self._previous = self._previous, frame
        self._count(in_view)
        is_calm = in_view and self._since_change > CHANGING_FRAMES
        is_resting = in_view and self._since_reading < REST_FRAMES
        if is_busy or is_resting or self._since_key < (CALM_FRAMES if is_calm else EAGER_FRAMES):
            return False
        if previous and self._passed_over < PATIENCE_FRAMES and not self._is_steady(frame, previous):
            self._passed_over += 1
            self._retry_frames = self._retry_frames if in_view else RETRY_FRAMES[0]
            return False
        self._since_key = self._passed_over = 0
        return True

    @property
    def must_read(self) -> bool:
        if self._unread_spaces > NEW_STAFF_SPACES:
            return self._since_reading >= self._retry_frames
        if self._in_view:
            return self._unchecked >= self._check_frames and self._since_change > REST_FRAMES
        return self._since_reading >= SEARCH_FRAMES[1]

    def read_in_vain_spaces(self, frame: Frame) -> float:
        """How much staff the last reading left unknown, unless this frame stands a better chance."""
        return 0 if frame.sharpness > SHARPER * self._unread_sharpness else self._unread_spaces

    def note(self, frame: Frame, findings: Findings) -> None:
        self._unread_spaces = min(self._unread_spaces, findings.unknown_spaces)
        if findings.was_read:
            self._since_reading = self._unchecked = 0
            is_telling = findings.new_notes >= TELLING_NOTES
            was_retry = self._unread_spaces > NEW_STAFF_SPACES and not is_telling
            self._retry_frames = min(3 * self._retry_frames, RETRY_FRAMES[1]) if was_retry else RETRY_FRAMES[0]
            self._unread_spaces, self._unread_sharpness = findings.unknown_spaces, frame.sharpness
            self._check_frames = CHECK_FRAMES[0] if is_telling else min(2 * self._check_frames, CHECK_FRAMES[1])

    def _count(self, in_view: list[SheetView]) -> None:
        self._since_key += 1
        self._since_reading += 1
        self._since_change += 1
        self._unchecked += bool(in_view)
        matches = sum(view.pose.matches for view in in_view)
        if abs(matches - self._matches) > CHANGED_MATCHES * self._matches:
            self._matches, self._since_change = matches, 0
        if bool(self._in_view) != bool(in_view):
            # What was tried on a page that has gone says nothing about the next.
            self._since_reading, self._unread_spaces = min(self._since_reading, REST_FRAMES), 0
        if len(in_view) >= len(self._last_seen) or self._since_change > CHANGING_FRAMES:
            self._last_seen = in_view
        self._in_view = in_view

    def _is_steady(self, frame: Frame, previous: Frame) -> bool:
        if self._in_view and frame.sharpness < BLURRED * previous.sharpness:
            return False
        motion = frame.motion_since(previous)
        space_px = max((view.pose.space_px for view in self._in_view), default=0)
        if motion.swing_px > max(SWINGING * frame.size.max(), PANNING_SPACES * space_px):
            return False
        if not self._in_view and motion.changed.mean() > SWEEPING:
            return False
        # A sheet that matches all over is not being turned, whatever else moves.
        if sum(view.pose.share > SURE_SHARE for view in self._in_view) >= len(self._last_seen):
            return True
        return motion.changed_share(np.concatenate([view.print_px for view in self._last_seen])) < STIRRING
