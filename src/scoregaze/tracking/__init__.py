"""Keeps every note pinned to the paper in a video.

Key frames are read in full, and what they show is kept for each sheet of paper, in that sheet's own coordinates:
level, with `SPACE` units to a staff space. Every frame is matched against the sheet's template, never against the
frame before it, so nothing drifts. Pixel i covers i to i + 1, on paper and in a frame.
"""

from scoregaze.tracking.tracker import Tracker

__all__ = ["Tracker"]
