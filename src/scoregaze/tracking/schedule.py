"""Chooses the key frames. It goes by the frames' own times, so a file always gives the same result."""

import math

import numpy as np

from scoregaze.tracking.frame import Frame
from scoregaze.tracking.keyframes import NEW_STAFF_SPACES, TELLING_NOTES, Findings
from scoregaze.tracking.sheet import SheetView
from scoregaze.tracking.template import SURE_SHARE

# Each is a little short, so that rounding never costs a frame.
EAGER_SEC = 0.095  # between key frames while no page is in view, or the view is changing
CALM_SEC, SETTLED_SEC = 0.49, 2.0
REST_SEC = 0.29  # after a reading, if there are notes to show meanwhile
CHANGING_SEC = 0.51  # for this long after a sheet came, went or was covered
CHECK_SEC = (0.49, 20)  # between readings of a sheet that is not settled: this doubles whenever one finds nothing new
RETRY_SEC = (0.095, 3)  # these grow too, while there is staff in view that could not be read
SEARCH_SEC = (2.0, 5.0)  # first and then, while no staff is seen: a glance misses very small and white print
PATIENCE_SEC = 0.66  # after which a key frame is taken, still and sharp or not
CHANGED_MATCHES = 0.15
SWINGING = 0.36  # of the frame's side, a second
PANNING_SPACES = 45  # large print may move this far in a second, which is more
SWEEPING = 0.1  # of the frame: it changes this much in a swing that is too fast to measure
STIRRING = 0.02  # of the music's area: a page is being turned, or a hand moves over it
BLURRED = 0.85  # of the sharpness of the frame before
SHARPER = 1.15


class KeyFrameSchedule:
    def __init__(self) -> None:
        self._previous: Frame | None = None
        self._last_key: Frame | None = None
        self._in_view: list[SheetView] = []
        self._last_seen: list[SheetView] = []  # as they were before the view began to change
        # Seconds
        self._since_key = self._since_change = math.inf
        self._since_reading, self._check_sec, self._retry_sec = (
            SEARCH_SEC[1] - SEARCH_SEC[0],
            CHECK_SEC[0],
            RETRY_SEC[0],
        )
        self._passed_over = self._unchecked = 0.0  # the last is with a sheet in view, since the last reading
        self._matches, self._unread_spaces, self._unread_sharpness = 0, 0.0, 0.0

    def is_key(self, frame: Frame, elapsed_sec: float, in_view: list[SheetView], is_busy: bool) -> bool:
        """To be asked once for each frame."""
        previous, self._previous = self._previous, frame
        self._count(in_view, elapsed_sec)
        is_calm = in_view and self._since_change > CHANGING_SEC
        if is_busy or not any(view.can_be_fused for view in in_view):
            is_resting = in_view and self._since_reading < REST_SEC
            if is_busy or is_resting or self._since_key < (CALM_SEC if is_calm else EAGER_SEC):
                return False
            if is_calm and self._is_settled and self._is_as_before(frame):
                self._since_key = 0
                return False
            if previous and self._passed_over < PATIENCE_SEC and not self._is_steady(frame, previous, elapsed_sec):
                self._passed_over += elapsed_sec
                self._retry_sec = self._retry_sec if in_view else RETRY_SEC[0]
                return False
        self._since_key, self._passed_over, self._last_key = 0, 0, frame
        return True

    def _is_as_before(self, frame: Frame) -> bool:
        """Whether nothing has moved over the music since the last key frame, which was not long ago."""
        if not self._last_key or not 0 < frame.time_sec - self._last_key.time_sec < SETTLED_SEC:
            return False
        motion, print_px = frame.motion_since(self._last_key), np.concatenate([one.print_px for one in self._in_view])
        return motion.swing_px < SWEEPING * frame.size.max() and motion.changed_share(print_px) < STIRRING

    @property
    def _is_settled(self) -> bool:
        return bool(self._in_view) and all(view.is_settled for view in self._in_view)

    @property
    def must_read(self) -> bool:
        if self._is_settled:
            return False
        if self._unread_spaces > NEW_STAFF_SPACES:
            return self._since_reading >= self._retry_sec
        if self._in_view:
            is_open = any(not view.is_settled and not view.wants_fusing for view in self._in_view)
            return is_open and self._unchecked >= self._check_sec and self._since_change > REST_SEC
        return self._since_reading >= SEARCH_SEC[1]

    def read_in_vain_spaces(self, frame: Frame) -> float:
        """How much staff the last reading left unknown, unless this frame stands a better chance."""
        return 0 if not self._is_settled and frame.sharpness > SHARPER * self._unread_sharpness else self._unread_spaces

    def note(self, frame: Frame, findings: Findings) -> None:
        if not self._is_settled:
            self._unread_spaces = min(self._unread_spaces, findings.unknown_spaces)
        if findings.was_read:
            self._since_reading = self._unchecked = 0
            if self._in_view:  # a new template has other anchors, which is no change in the view
                self._matches = sum(view.pose.matches for view in findings.in_view)
            is_telling = findings.new_notes >= TELLING_NOTES
            was_retry = self._unread_spaces > NEW_STAFF_SPACES and not is_telling
            self._retry_sec = min(3 * self._retry_sec, RETRY_SEC[1]) if was_retry else RETRY_SEC[0]
            self._unread_spaces, self._unread_sharpness = findings.unknown_spaces, frame.sharpness
            self._check_sec = CHECK_SEC[0] if is_telling else min(2 * self._check_sec, CHECK_SEC[1])

    def _count(self, in_view: list[SheetView], elapsed_sec: float) -> None:
        self._since_key += elapsed_sec
        self._since_reading += elapsed_sec
        self._since_change += elapsed_sec
        self._unchecked += elapsed_sec * bool(in_view)
        matches = sum(view.pose.matches for view in in_view)
        if abs(matches - self._matches) > CHANGED_MATCHES * self._matches:
            self._matches, self._since_change = matches, 0
        if bool(self._in_view) != bool(in_view):
            # What was tried on a page that has gone says nothing about the next.
            self._since_reading, self._unread_spaces = min(self._since_reading, REST_SEC), 0
        if len(in_view) >= len(self._last_seen) or self._since_change > CHANGING_SEC:
            self._last_seen = in_view
        self._in_view = in_view

    def _is_steady(self, frame: Frame, previous: Frame, elapsed_sec: float) -> bool:
        if self._in_view and frame.sharpness < BLURRED * previous.sharpness:
            return False
        motion = frame.motion_since(previous)
        space_px = max((view.pose.space_px for view in self._in_view), default=0)
        if motion.swing_px > elapsed_sec * max(SWINGING * frame.size.max(), PANNING_SPACES * space_px):
            return False
        if not self._in_view and motion.changed.mean() > SWEEPING:
            return False
        # A sheet that matches all over is not being turned, whatever else moves.
        if sum(view.pose.share > SURE_SHARE for view in self._in_view) >= len(self._last_seen):
            return True
        return motion.changed_share(np.concatenate([view.print_px for view in self._last_seen])) < STIRRING
