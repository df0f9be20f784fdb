"""A small level picture of a sheet, by which it is followed from frame to frame and recognised after a gap."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from scoregaze.result import System
from scoregaze.shapes import band, note_places
from scoregaze.tracking.frame import Features, Frame
from scoregaze.tracking.pose import CELL, Area, Pose
from scoregaze.tracking.warp import LEAST_MATCHES, SPACE, Warp

MARGIN = 8 * SPACE
LONGEST_SIDE = 600 * SPACE
RELIEF_BLUR, STAFF_LINE_BLUR = (5, 5), (int(5 * SPACE), 1)
PAPER_LEVEL = 128

# Anchors
ANCHOR_GAP = 6 * SPACE
ANCHOR_REACH = 4 * SPACE  # from a system's outer lines
ANCHOR_QUALITY, ANCHOR_BLOCK = 0.02, 7
TELLING_REACH = 3.5 * SPACE

# Following
FLOW_WINDOW = 15
FLOW_LEVELS = 2
FLOW_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.03)
PATCH = np.stack(np.meshgrid(*[np.arange(-9, 10, 2, dtype=np.float32)] * 2), axis=-1).reshape(-1, 2)
LEAST_LIKENESS = 0.68  # correlation of an anchor's patch with the frame's
# Shares of the telling anchors in the frame. Another page that repeats some of the music can match up to half of them,
# so fewer than OWN_SHARE will do only for a sheet that was covered bit by bit.
OWN_SHARE, LEAST_SHARE, COVERING_SHARE = 0.6, 0.25, 0.3
LEAST_TELLING = 5  # matches in a patch of page: fewer may be chance
SURE_SHARE = 0.9
SETTLED_FLOW = 0.7 * SPACE
LEAST_DENSITY = 0.05
SHOW_SUPPORT, HIDE_SUPPORT = 0.5, 0.3  # apart, so that notes at the edge of a hand do not blink

# Recognising
FEATURES = 500
FEATURE_LEVELS = 3
DISTINCT_RATIO = 0.85
SIMILAR_TOLERANCE, SIMILAR_TRIES = 5 * SPACE, 500

# Repainting
SHARPER = 1.15
ALL_SHARE = 0.98
AROUND_DIFFERENCE = np.ones((7, 7), np.uint8)  # in cells
NEAR_NOTE = 0.3  # as a density
CLEAR_SHARE = 0.95  # where a reading has fewer of the known notes, something lies on the page


@dataclass(frozen=True)
class Template:
    area: Area
    grey: np.ndarray
    filled: np.ndarray  # the cells that some key frame has shown
    relief: np.ndarray
    anchors: np.ndarray  # corners of the print, as pixel indices
    telling: np.ndarray  # the anchors at notes: clefs and signatures are alike on every page of a book
    patches: np.ndarray
    features: Features  # of the sheet as the camera sees it, mirrored or not
    is_mirrored: bool
    note_count: int

    @classmethod
    def of(cls, area: Area, grey: np.ndarray, filled: np.ndarray, systems: list[System], is_mirrored: bool) -> Template:
        printed = np.zeros_like(grey)
        for system in systems:
            outline = np.rint(band(system) - area.corner).astype(np.int32)
            cv2.fillPoly(printed, [outline], 1)
            cv2.polylines(printed, [outline], True, 1, round(ANCHOR_REACH))
        printed &= cv2.erode(area.enlarge(filled), np.ones((CELL + 1, CELL + 1), np.uint8))
        relief = relief_of(grey)
        corners = cv2.goodFeaturesToTrack(relief, 0, ANCHOR_QUALITY, ANCHOR_GAP, mask=printed, blockSize=ANCHOR_BLOCK)
        anchors = np.zeros((0, 2), np.float32) if corners is None else corners.reshape(-1, 2)
        seen, where = (cv2.flip(one, 1) if is_mirrored else one for one in (grey, 255 * printed))
        features = Features.of(seen, FEATURES, FEATURE_LEVELS, where)
        corner = (-area.corners[1, 0], area.corner[1]) if is_mirrored else area.corner
        features = replace(features, points=features.points + corner + 0.5)
        apart = np.linalg.norm((anchors + area.corner)[:, None] - note_places(systems), axis=2)
        telling = apart.min(axis=1, initial=np.inf if apart.size else 0) < TELLING_REACH  # all, if none was read
        patches = patches_of(relief, anchors)
        return cls(area, grey, filled, relief, anchors, telling, patches, features, is_mirrored, apart.shape[1])

    @classmethod
    def first(cls, frame: Frame, warp: Warp, systems: list[System]) -> Template:
        area = Area.around(_with_margin(systems))
        zoom = warp.zoom(centre := area.corners.mean(axis=0))
        filled = frame.holds(area.places_px(warp), CELL / 2 * zoom)
        return cls.of(area, area.rectify(frame, warp, zoom), filled, systems, warp.is_mirrored(centre))

    def repainted(self, frame: Frame, pose: Pose, systems: list[System], read: np.ndarray) -> Template:
        """With what a key frame shows for the first time, or better. `read` are the places of its notes."""
        area = Area.around(np.concatenate([self.area.corners, _with_margin(systems)]))
        if max(area.size) > LONGEST_SIDE:
            area = self.area
        left, top = ((self.area.corner - area.corner) / CELL).astype(int)
        pads = np.array([(top, top), (left, left)])
        pads[:, 1] = np.subtract(area.cells, self.area.cells) - pads[:, 0]
        old, filled, shown = np.pad(self.grey, CELL * pads), np.pad(self.filled, pads), np.pad(pose.shown, pads)
        zoom, known = pose.warp.zoom(pose.centre), note_places(systems)
        new, near_known = area.rectify(frame, pose.warp, zoom), area.density(known)
        is_clear = in_frame = frame.holds(area.places_px(pose.warp), CELL / 2 * zoom)
        if len(read) < ALL_SHARE * np.sum(in_frame[area.cells_at(known)]):
            is_clear = in_frame & (area.density(read) > np.maximum(CLEAR_SHARE * near_known, NEAR_NOTE))
        compared = area.enlarge(is_clear & shown)
        old_depth, new_depth = (cv2.meanStdDev(relief_of(grey), mask=compared)[1][0, 0] for grey in (old, new))
        # What matches is left alone without good cause, since each repainting could move the print a little.
        differs = cv2.dilate((~shown & (near_known > NEAR_NOTE)).astype(np.uint8), AROUND_DIFFERENCE) > 0
        has_grown = self.note_count < ALL_SHARE * len(known)
        is_better = new_depth > old_depth * (1 / SHARPER if has_grown else SHARPER)
        grey = np.where(area.enlarge(~filled | (is_clear & (differs | is_better))), new, old)
        return Template.of(area, grey, filled | in_frame, systems, self.is_mirrored)

    def follow(self, frame: Frame, guess: Warp, before: Pose | None = None) -> Pose | None:
        """The sheet's pose, if it is within a few staff spaces of the guess."""
        pose, flow = self._match(frame, guess, before)
        if pose and pose.share < SURE_SHARE and flow > SETTLED_FLOW:
            pose, _ = self._match(frame, pose.warp, before)
        least = min(max(before.share - COVERING_SHARE, LEAST_SHARE), OWN_SHARE) if before else OWN_SHARE
        return pose if pose and pose.share >= least else None

    def recognise(self, frame: Frame, is_far: bool = False) -> Pose | None:
        """The sheet's pose, wherever in the frame it is."""
        seen = frame.fine_features if is_far else frame.features
        if min(len(self.features.points), len(seen.points)) < LEAST_MATCHES:
            return None
        distances, nearest = cv2.batchDistance(
            self.features.descriptors, seen.descriptors, cv2.CV_32S, normType=cv2.NORM_HAMMING, K=2
        )
        distinct = distances[:, 0] < DISTINCT_RATIO * distances[:, 1]
        points, points_px = self.features.points[distinct], seen.points[nearest[distinct, 0].astype(int)]
        if len(points) < LEAST_MATCHES:
            return None
        # Two matches fix a similarity, so it is found among many false ones; perspective then comes from those near it.
        similarity, inliers = cv2.estimateAffinePartial2D(
            points_px, points, ransacReprojThreshold=SIMILAR_TOLERANCE, maxIters=SIMILAR_TRIES
        )
        if similarity is None or inliers.sum() < LEAST_MATCHES or np.hypot(*similarity[0, :2]) < 1e-3:
            return None
        unmirror, near = np.array([-1 if self.is_mirrored else 1, 1, 1]), inliers.ravel() > 0
        rough = Warp(np.linalg.inv(np.vstack([similarity, (0, 0, 1)])) * unmirror)
        fit = rough.refit(points[near] * unmirror[:2], rough.to_paper(points_px[near]))
        return self.follow(frame, Warp(fit[0].homography)) if fit else None

    def _match(self, frame: Frame, guess: Warp, before: Pose | None) -> tuple[Pose | None, float]:
        """One step of optical flow from the template to the frame laid flat, and how far the farther anchors moved."""
        offset = self.area.corner + 0.5
        zoom = guess.zoom(before.centre if before else self.area.corners.mean(axis=0))
        if not zoom or len(self.anchors) < LEAST_MATCHES:
            return None, 0
        tried = frame.holds(guess.to_frame(self.anchors + offset), 2 * SPACE * zoom)
        anchors = self.anchors[tried]
        if len(anchors) < LEAST_MATCHES:
            return None, 0
        relief = relief_of(self.area.rectify(frame, guess, zoom))
        found, _, _ = cv2.calcOpticalFlowPyrLK(
            self.relief, relief, anchors, None, winSize=(FLOW_WINDOW,) * 2, maxLevel=FLOW_LEVELS, criteria=FLOW_STOP
        )
        alike = np.einsum("ij,ij->i", self.patches[tried], patches_of(relief, found)) > LEAST_LIKENESS
        fit = guess.refit(anchors[alike] + offset, found[alike] + offset)
        if fit is None or fit[1].sum() < LEAST_MATCHES:
            return None, 0
        warp, agrees = fit
        matches = anchors[alike][agrees] + offset
        if not warp.zoom(centre := matches.mean(axis=0)) or warp.is_mirrored(centre) != self.is_mirrored:
            return None, 0
        support = self.area.density(matches) / (self.area.density(anchors + offset) + LEAST_DENSITY)
        shown = support > SHOW_SUPPORT
        if before and before.area is self.area:
            shown |= before.shown & (support > HIDE_SUPPORT)
        telling = matches[self.telling[tried][alike][agrees]]
        count, patches = cv2.connectedComponents(shown.astype(np.uint8))
        shown &= (np.bincount(patches[self.area.cells_at(telling)], minlength=count) >= LEAST_TELLING)[patches]
        share = len(telling) / max(int(self.telling[tried].sum()), 1) if shown.any() else 0
        pose = Pose(warp, self.area, shown, anchors[alike][agrees], share, centre)
        return pose, float(np.hypot(*(found - anchors)[alike][agrees].T).max())


def _with_margin(systems: list[System]) -> np.ndarray:
    points = np.concatenate([band(system) for system in systems])
    return np.array([points.min(axis=0) - MARGIN, points.max(axis=0) + MARGIN])


def relief_of(grey: np.ndarray) -> np.ndarray:
    """The print without its staff lines, which match anywhere along them and a space too high."""
    smooth = cv2.GaussianBlur(grey, RELIEF_BLUR, 0)
    return cv2.divide(smooth, cv2.blur(smooth, STAFF_LINE_BLUR), scale=PAPER_LEVEL)


def patches_of(relief: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """The surroundings of each centre, with no mean and unit length."""
    if not len(centres):
        return np.zeros((0, len(PATCH)), np.float32)
    xs, ys = centres[:, :1] + PATCH[:, 0], centres[:, 1:] + PATCH[:, 1]
    patches = cv2.remap(relief, xs, ys, cv2.INTER_LINEAR, borderValue=PAPER_LEVEL).astype(np.float32)
    patches -= patches.mean(axis=1, keepdims=True)
    return patches / (np.linalg.norm(patches, axis=1, keepdims=True) + 1e-3)
