"""Chooses the key frames. It counts frames and never looks at a clock, so a file always gives the same result."""

from scoregaze.tracking.frame import Frame
from scoregaze.tracking.leaf import Sighting
from scoregaze.tracking.study import NEW_STAFF_SPACES, Findings

EAGER_FRAMES = 3  # between key frames while no page is in view, or the view is changing
CALM_FRAMES = 15
CHANGING_FRAMES = 15  # for this long after a leaf came, went or was covered
CHANGED_MATCHES = 0.15
CHECK_FRAMES = (12, 600)  # between readings that nothing asks for: this doubles whenever one finds nothing new
RETRY_FRAMES = 45  # at most, while there is staff in view that could not be read
TELLING_NOTES = 3
SWINGING = 0.012  # of the frame's side, from one frame to the next
BLURRED = 0.85  # of the sharpness of the frame before
SHARPER = 1.15
PATIENCE_FRAMES = 10  # after which a key frame is taken, sharp or not


class Schedule:
    def __init__(self) -> None:
        self._previous: Frame | None = None
        self._since_key = CALM_FRAMES
        self._since_reading = self._check_frames = CHECK_FRAMES[0]
        self._since_change = self._matches = self._passed_over = 0
        self._unread_spaces = self._unread_sharpness = 0.0
        self._was_in_view = False

    def is_key(self, frame: Frame, in_view: list[Sighting], is_busy: bool) -> bool:
        """To be asked once for each frame."""
        previous, self._previous = self._previous, frame
        self._count(in_view)
        is_calm = in_view and self._since_change > CHANGING_FRAMES
        if is_busy or self._since_key < (CALM_FRAMES if is_calm else EAGER_FRAMES):
            return False
        if previous and self._passed_over < PATIENCE_FRAMES and not _is_sharp(frame, previous, in_view):
            self._passed_over += 1
            return False
        self._since_key = self._passed_over = 0
        return True

    @property
    def must_read(self) -> bool:
        is_wanting = not self._was_in_view or self._unread_spaces > NEW_STAFF_SPACES
        return self._since_reading >= min(self._check_frames, RETRY_FRAMES if is_wanting else CHECK_FRAMES[1])

    def read_in_vain_spaces(self, frame: Frame) -> float:
        """How much staff the last reading left unknown, unless this frame stands a better chance."""
        return 0 if frame.sharpness > SHARPER * self._unread_sharpness else self._unread_spaces

    def note(self, frame: Frame, findings: Findings) -> None:
        self._unread_spaces = min(self._unread_spaces, findings.unknown_spaces)
        if findings.was_read:
            self._since_reading = 0
            self._unread_spaces, self._unread_sharpness = findings.unknown_spaces, frame.sharpness
            is_telling = findings.new_notes >= TELLING_NOTES
            self._check_frames = CHECK_FRAMES[0] if is_telling else min(2 * self._check_frames, CHECK_FRAMES[1])

    def _count(self, in_view: list[Sighting]) -> None:
        self._since_key += 1
        self._since_reading += 1
        self._since_change += 1
        matches = sum(sighting.pose.matches for sighting in in_view)
        if abs(matches - self._matches) > CHANGED_MATCHES * self._matches:
            self._matches, self._since_change = matches, 0
        if self._was_in_view != bool(in_view):
            # Neither a page that has just gone nor one that is just back says anything about the next.
            self._since_reading, self._unread_spaces = 0, 0
        self._was_in_view = bool(in_view)


def _is_sharp(frame: Frame, previous: Frame, in_view: list[Sighting]) -> bool:
    is_blurring = bool(in_view) and frame.sharpness < BLURRED * previous.sharpness
    return not is_blurring and frame.speed_since(previous) < SWINGING
