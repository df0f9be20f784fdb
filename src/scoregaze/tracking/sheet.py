"""A sheet of paper that has been read. It is never changed, only replaced, so two threads can share it."""

import itertools
import math
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from scoregaze.result import Point, System
from scoregaze.shapes import band, is_mirrored, note_places
from scoregaze.tracking.evidence import KnownSystem, add_reading, agree, discredited, overlap
from scoregaze.tracking.frame import Frame
from scoregaze.tracking.fusion import SMALL_SPACE_PX, Sample
from scoregaze.tracking.layout import Layout
from scoregaze.tracking.pose import Pose
from scoregaze.tracking.probes import Probes
from scoregaze.tracking.template import SURE_SHARE, Template
from scoregaze.tracking.warp import SPACE, Warp

LEAST_OVERLAP = 0.3  # of two outlines of one sheet, as a share of the smaller
WHOLE_SHARE = 0.95  # a reading with fewer of the known notes has not seen the whole sheet
EDGE_SHARE = 0.01  # of the frame: an outline this near its edge is cut by it
CLOSER = 1.35
FULL_MATCH_SEC = 0.25  # at least this often
STEADY_MATCHES = 1.02  # while they grow by more, the picture is still clearing
CALM_SPACES_PER_SEC = 45
LEAST_SAMPLES, MOST_SAMPLES, SAMPLING_SEC = 5, 10, 0.3
CHANGED_SHARE = 0.6  # of a system's notes, lying on print that differs from the template


@dataclass(frozen=True)
class SheetReading:
    """What one reading found on one sheet, in the frame's pixels."""

    outline: list[Point]
    systems: list[System]
    piece: str  # the name of its file
    is_fused: bool = False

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
        side = -1 if is_mirrored(self.systems[0]) else 1
        return Warp(np.array([[cos, -side * sin, x], [sin, side * cos, y], [0, 0, 1]]))


@dataclass(frozen=True)
class KnownSheet:
    number: int
    outline: list[Point]
    is_outline_cut: bool  # no key frame has yet shown all of it
    known_systems: list[KnownSystem]
    template: Template
    layout: Layout
    serials: itertools.count[int]
    piece: str
    settled_space_px: float = 0  # it is read again only when it is seen a good deal larger than this

    @property
    def note_count(self) -> int:
        return sum(len(one.system.notes) for one in self.known_systems)


@dataclass(frozen=True)
class SheetView:
    """A sheet in a frame."""

    sheet: KnownSheet
    pose: Pose
    velocity_px: np.ndarray = field(default_factory=lambda: np.zeros(2))  # a second
    probes: Probes | None = None
    matched_sec: float = -math.inf  # when it last had a full match
    samples: tuple[Sample, ...] = ()  # while they are gathered for fusing

    @property
    def is_settled(self) -> bool:
        return self.pose.space_px < CLOSER * self.sheet.settled_space_px

    @property
    def wants_fusing(self) -> bool:
        return self.pose.space_px < SMALL_SPACE_PX and not self.is_settled

    @property
    def can_be_fused(self) -> bool:
        enough = (
            len(self.samples) >= LEAST_SAMPLES and self.matched_sec - self.samples[0].frame.time_sec >= SAMPLING_SEC
        )
        return self.wants_fusing and (enough or len(self.samples) == MOST_SAMPLES)

    def settled(self) -> SheetView:
        return replace(self, sheet=replace(self.sheet, settled_space_px=self.pose.space_px), samples=())

    @classmethod
    def first(cls, number: int, read: SheetReading, frame: Frame) -> SheetView | None:
        warp, serials = read.levelling(), itertools.count()
        outline, systems = read.on_paper(warp)
        known_systems = add_reading([], systems, f"p{number}", serials)
        template = Template.first(frame, warp, systems)
        layout = _layout(outline, known_systems)
        sheet = KnownSheet(number, outline, _is_cut(read, frame), known_systems, template, layout, serials, read.piece)
        return cls(sheet, pose) if (pose := template.follow(frame, warp)) else None

    @classmethod
    def recognised(cls, sheet: KnownSheet, frame: Frame, is_far: bool = False) -> SheetView | None:
        return cls(sheet, pose) if (pose := sheet.template.recognise(frame, is_far)) else None

    def followed(self, frame: Frame, elapsed_sec: float) -> SheetView | None:
        guess = self.pose.warp.moved(self.velocity_px * elapsed_sec)
        may_probe = frame.time_sec < self.matched_sec + FULL_MATCH_SEC and not self.wants_fusing
        if may_probe and self.probes and (pose := self.probes.follow(frame, self.pose, guess)):
            return replace(self, pose=pose, velocity_px=self._moved_px(pose) / elapsed_sec)
        if (pose := self.sheet.template.follow(frame, guess, self.pose)) is None:
            return SheetView.recognised(self.sheet, frame)
        velocity_px, is_clear = self._moved_px(pose) / elapsed_sec, pose.share > SURE_SHARE
        is_calm = is_clear and np.hypot(*velocity_px) < CALM_SPACES_PER_SEC * pose.space_px
        is_steady = pose.matches <= STEADY_MATCHES * self.pose.matches and self.matched_sec > -math.inf
        probes = Probes.of(self.sheet.template, pose) if is_calm and is_steady and not self.wants_fusing else None
        samples = (*self.samples, Sample(frame, pose.warp)) if is_calm and self.wants_fusing else self.samples
        return SheetView(self.sheet, pose, velocity_px, probes, frame.time_sec, samples[-MOST_SAMPLES:])

    def _moved_px(self, pose: Pose) -> np.ndarray:
        centre = pose.centre[None]
        return (pose.warp.to_frame(centre) - self.pose.warp.to_frame(centre))[0]

    def with_reading(self, read: SheetReading, frame: Frame) -> SheetView | None:
        """The sheet with one more reading of it, or None if another page has taken its place."""
        sheet, (outline, systems) = self.sheet, read.on_paper(self.pose.warp)
        if not read.is_fused and any(self._contradicts(system) for system in systems):
            return None
        earlier = list(map(discredited, sheet.known_systems)) if read.is_fused else sheet.known_systems
        known_systems = add_reading(earlier, systems, f"p{sheet.number}", sheet.serials)
        heads, known = note_places(systems), note_places([one.system for one in known_systems])
        is_cut = _is_cut(read, frame) or len(heads) < WHOLE_SHARE * len(known)
        if is_cut and sheet.is_outline_cut:
            outline = cv2.approxPolyDP(_hull(np.array(outline + sheet.outline)), SPACE / 2, True)[:, 0].tolist()
        elif not sheet.is_outline_cut and (is_cut or sheet.note_count > WHOLE_SHARE * len(known)):
            outline, is_cut = sheet.outline, False
        template = sheet.template.repainted(frame, self.pose, [one.system for one in known_systems], heads)
        sheet = replace(sheet, outline=outline, is_outline_cut=is_cut, known_systems=known_systems, template=template)
        sheet = replace(sheet, layout=_layout(outline, known_systems), piece=read.piece, settled_space_px=0)
        return (
            replace(self, sheet=sheet, pose=pose)
            if (pose := template.follow(frame, self.pose.warp, self.pose))
            else self
        )

    def in_frame(self, frame: Frame) -> tuple[list[Point], list[System]]:
        """The outline, and the systems with those of their notes that are in view."""
        return self.sheet.layout.moved(
            self.pose.warp.to_frame, lambda points, points_px: self.pose.shows(points) & frame.holds(points_px)
        )

    @property
    def print_px(self) -> np.ndarray:
        return self.pose.warp.to_frame(np.concatenate([band(one.system) for one in self.sheet.known_systems]))

    def covers(self, print_px: np.ndarray) -> bool:
        """Whether this print is in the sheet's place."""
        mine, theirs = _hull(self.print_px), _hull(print_px)
        shared, _ = cv2.intersectConvexConvex(mine, theirs)
        return shared > LEAST_OVERLAP * min(cv2.contourArea(mine), cv2.contourArea(theirs))

    def may_hold(self, points_px: np.ndarray) -> np.ndarray:
        """Which of these points are on the sheet, for all that is known of its extent."""
        points, outline = self.pose.warp.to_paper(points_px), np.array(self.sheet.outline)
        return ((points > outline.min(axis=0)) & (points < outline.max(axis=0))).all(axis=1) | self.sheet.is_outline_cut

    def accounts_for(self, staff_px: np.ndarray) -> np.ndarray:
        """Which of these points lie on a system that shows as it did, and is placed in the file or never will be."""
        points, area = self.pose.warp.to_paper(staff_px), self.pose.area
        placed = np.zeros(area.cells, np.uint8)
        for one in self.sheet.known_systems:
            if one.system.start is not None or self.is_settled:
                cv2.fillPoly(placed, [np.stack(area.cells_at(band(one.system))[::-1], axis=1).astype(np.int32)], 1)
        return (placed[area.cells_at(points)] > 0) & self.pose.shows(points)

    def _contradicts(self, system: System) -> bool:
        """Whether a system was read where another is known, and the print there is not what it was."""
        known = [one.system for one in self.sheet.known_systems if one.system.notes and overlap(one.system, system)]
        if not system.notes or not known or any(agree(other, system) for other in known):
            return False
        heads, old = note_places([system]), note_places(known)
        heads = heads[(heads[:, 0] > old[:, 0].min()) & (heads[:, 0] < old[:, 0].max())]
        return bool(np.sum(~self.pose.shows(heads)) > CHANGED_SHARE * len(heads))


def given_sheet(number: int, read: SheetReading, frame: Frame) -> KnownSheet:
    """A sheet that was aligned beforehand. Its notes keep their ids, and it is never read."""
    outline, systems = read.on_paper(warp := read.levelling())
    known = [KnownSystem("", system, 0, [], 0) for system in systems]
    template, layout = Template.first(frame, warp, systems), _layout(outline, known)
    return KnownSheet(number, outline, False, known, template, layout, itertools.count(), read.piece, math.inf)


def without_doubles(views: list[SheetView]) -> list[SheetView]:
    """Of sheets that claim one place, the one that matches best; from left to right as they are read."""
    if len(views) < 2:
        return views
    kept: list[SheetView] = []
    for view in sorted(views, key=lambda view: -view.pose.matches):
        if not any(other.sheet.number == view.sheet.number or other.covers(view.print_px) for other in kept):
            kept.append(view)
    to_paper = kept[0].pose.warp.to_paper
    return sorted(kept, key=lambda view: to_paper(view.pose.warp.to_frame(view.pose.centre[None]))[0, 0])


def _hull(points: np.ndarray) -> np.ndarray:
    return cv2.convexHull(points.astype(np.float32))


def _is_cut(read: SheetReading, frame: Frame) -> bool:
    return not frame.holds(np.array(read.outline), EDGE_SHARE * frame.size.max()).all()


def _layout(outline: list[Point], known_systems: list[KnownSystem]) -> Layout:
    return Layout(outline, [one.system for one in known_systems])
