"""A leaf of paper that has been read. It is never changed, only replaced, so two threads can share it."""

import itertools
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from scoregaze.result import Point, System
from scoregaze.shapes import band, note_places
from scoregaze.tracking.evidence import KnownLine, add_reading, agree, overlap
from scoregaze.tracking.frame import Frame
from scoregaze.tracking.imprint import Imprint
from scoregaze.tracking.layout import Layout
from scoregaze.tracking.pose import Pose
from scoregaze.tracking.warp import SPACE, Warp

LEAST_OVERLAP = 0.3  # of two outlines of one leaf, as a share of the smaller
WHOLE_SHARE = 0.95  # a reading with fewer of the known notes has not seen the whole leaf
EDGE_SHARE = 0.01  # of the frame: an outline this near its edge is cut by it
CHANGED_SHARE = 0.6  # of a line's notes, lying on print that differs from the imprint


@dataclass(frozen=True)
class ReadLeaf:
    """What one reading found on one leaf, in the frame's pixels."""

    outline: list[Point]
    systems: list[System]

    @property
    def print_px(self) -> np.ndarray:
        return np.concatenate([band(system) for system in self.systems])

    def on_paper(self, warp: Warp) -> tuple[list[Point], list[System]]:
        return Layout(self.outline, self.systems).moved(warp.to_paper)

    def levelling(self) -> Warp:
        """From new paper, on which its staves are level."""
        lines = np.array([staff.lines for system in self.systems for staff in system.staves])
        along = np.sum(lines[:, 2, -1] - lines[:, 2, 0], axis=0)
        space_px = np.median(np.linalg.norm(lines[:, 4] - lines[:, 0], axis=-1)) / 4
        (cos, sin), (x, y) = along / np.linalg.norm(along) * space_px / SPACE, self.print_px.mean(axis=0)
        return Warp(np.array([[cos, -sin, x], [sin, cos, y], [0, 0, 1]]))


@dataclass(frozen=True)
class Leaf:
    number: int
    outline: list[Point]
    is_outline_cut: bool  # no key frame has yet shown all of it
    lines: list[KnownLine]
    imprint: Imprint
    layout: Layout
    serials: "itertools.count[int]"

    @property
    def note_count(self) -> int:
        return sum(len(line.system.notes) for line in self.lines)


@dataclass(frozen=True)
class Sighting:
    """A leaf in a frame."""

    leaf: Leaf
    pose: Pose
    velocity_px: np.ndarray = field(default_factory=lambda: np.zeros(2))  # since the frame before

    @classmethod
    def first(cls, number: int, read: ReadLeaf, frame: Frame) -> "Sighting | None":
        warp, serials = read.levelling(), itertools.count()
        outline, systems = read.on_paper(warp)
        lines = add_reading([], systems, f"p{number}", serials)
        imprint = Imprint.first(frame, warp, systems)
        leaf = Leaf(number, outline, _is_cut(read, frame), lines, imprint, _layout(outline, lines), serials)
        return cls(leaf, pose) if (pose := imprint.follow(frame, warp)) else None

    @classmethod
    def recognised(cls, leaf: Leaf, frame: Frame) -> "Sighting | None":
        return cls(leaf, pose) if (pose := leaf.imprint.recognise(frame)) else None

    def followed(self, frame: Frame) -> "Sighting | None":
        pose = self.leaf.imprint.follow(frame, self.pose.warp.moved(self.velocity_px), self.pose)
        if pose is None:
            return Sighting.recognised(self.leaf, frame)
        centre = pose.centre[None]
        return Sighting(self.leaf, pose, (pose.warp.to_frame(centre) - self.pose.warp.to_frame(centre))[0])

    def with_reading(self, read: ReadLeaf, frame: Frame) -> "Sighting | None":
        """The leaf with one more reading of it, or None if another page has taken its place."""
        leaf, (outline, systems) = self.leaf, read.on_paper(self.pose.warp)
        if any(self._contradicts(system) for system in systems):
            return None
        lines = add_reading(leaf.lines, systems, f"p{leaf.number}", leaf.serials)
        heads, known = note_places(systems), note_places([line.system for line in lines])
        is_cut = _is_cut(read, frame) or len(heads) < WHOLE_SHARE * len(known)
        if is_cut and leaf.is_outline_cut:
            outline = cv2.approxPolyDP(_hull(np.array(outline + leaf.outline)), SPACE / 2, True)[:, 0].tolist()
        elif not leaf.is_outline_cut and (is_cut or leaf.note_count > WHOLE_SHARE * len(known)):
            outline, is_cut = leaf.outline, False
        imprint = leaf.imprint.repainted(frame, self.pose, [line.system for line in lines], heads)
        leaf = Leaf(leaf.number, outline, is_cut, lines, imprint, _layout(outline, lines), leaf.serials)
        return (
            replace(self, leaf=leaf, pose=pose) if (pose := imprint.follow(frame, self.pose.warp, self.pose)) else self
        )

    def in_frame(self, frame: Frame) -> tuple[list[Point], list[System]]:
        """The outline, and the systems with those of their notes that are in sight."""
        return self.leaf.layout.moved(
            self.pose.warp.to_frame, lambda points, points_px: self.pose.shows(points) & frame.holds(points_px)
        )

    @property
    def print_px(self) -> np.ndarray:
        return self.pose.warp.to_frame(np.concatenate([band(line.system) for line in self.leaf.lines]))

    def covers(self, print_px: np.ndarray) -> bool:
        """Whether this print is in the leaf's place."""
        mine, theirs = _hull(self.print_px), _hull(print_px)
        shared, _ = cv2.intersectConvexConvex(mine, theirs)
        return shared > LEAST_OVERLAP * min(cv2.contourArea(mine), cv2.contourArea(theirs))

    def may_hold(self, points_px: np.ndarray) -> np.ndarray:
        """Which of these points are on the leaf, for all that is known of its extent."""
        points, outline = self.pose.warp.to_paper(points_px), np.array(self.leaf.outline)
        return ((points > outline.min(axis=0)) & (points < outline.max(axis=0))).all(axis=1) | self.leaf.is_outline_cut

    def accounts_for(self, staff_px: np.ndarray) -> np.ndarray:
        """Which of these points lie on a line that is placed in the file and shows as it did."""
        points, area = self.pose.warp.to_paper(staff_px), self.pose.area
        placed = np.zeros(area.cells, np.uint8)
        for line in self.leaf.lines:
            if line.system.start is not None:
                cv2.fillPoly(placed, [np.stack(area.cells_at(band(line.system))[::-1], axis=1).astype(np.int32)], 1)
        return (placed[area.cells_at(points)] > 0) & self.pose.shows(points)

    def _contradicts(self, system: System) -> bool:
        """Whether a line was read where another is known, and the print there is not what it was."""
        known = [line.system for line in self.leaf.lines if line.system.notes and overlap(line.system, system)]
        if not system.notes or not known or any(agree(other, system) for other in known):
            return False
        heads, old = note_places([system]), note_places(known)
        heads = heads[(heads[:, 0] > old[:, 0].min()) & (heads[:, 0] < old[:, 0].max())]
        return bool(np.sum(~self.pose.shows(heads)) > CHANGED_SHARE * len(heads))


def without_doubles(sightings: list[Sighting]) -> list[Sighting]:
    """Of leaves that claim one place, the one that matches best; from left to right as they are read."""
    if len(sightings) < 2:
        return sightings
    kept: list[Sighting] = []
    for sighting in sorted(sightings, key=lambda sighting: -sighting.pose.matches):
        if not any(other.leaf.number == sighting.leaf.number or other.covers(sighting.print_px) for other in kept):
            kept.append(sighting)
    to_paper = kept[0].pose.warp.to_paper
    return sorted(kept, key=lambda sighting: to_paper(sighting.pose.warp.to_frame(sighting.pose.centre[None]))[0, 0])


def _hull(points: np.ndarray) -> np.ndarray:
    return cv2.convexHull(points.astype(np.float32))


def _is_cut(read: ReadLeaf, frame: Frame) -> bool:
    return not frame.holds(np.array(read.outline), EDGE_SHARE * frame.size.max()).all()


def _layout(outline: list[Point], lines: list[KnownLine]) -> Layout:
    return Layout(outline, [line.system for line in lines])
