"""The slow work on a key frame: is there music that no known sheet accounts for, and if so, what is it?"""

import functools
import itertools
import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scoregaze import threads
from scoregaze.hints import Hints
from scoregaze.io.pictures import Picture, open_documents
from scoregaze.pipeline import Seen
from scoregaze.result import Alignment
from scoregaze.shapes import staff_space
from scoregaze.tracking.frame import Frame
from scoregaze.tracking.fusion import FUSED_ZOOM, SMALL_SPACE_PX, fuse
from scoregaze.tracking.layout import Layout
from scoregaze.tracking.references import TrackedMusic, aligner_for, known_sheets, sheets_of
from scoregaze.tracking.sheet import KnownSheet, SheetReading, SheetView, given_sheet, without_doubles
from scoregaze.tracking.template import SURE_SHARE
from scoregaze.vision import networks, survey
from scoregaze.vision.detection import detect
from scoregaze.vision.vocabulary import Field

TELLING_NOTES = 3  # a reading that adds fewer has found nothing new
SURE_STAFF_LOGIT = 2.0  # grain and lettering in the dark pass for staff below this
NEW_STAFF_SPACES = 30  # less unknown staff than this is not worth a reading
GLANCE_SPACE_PX = 2.8  # about the least at which the staff network sees well
CLOSE_ZOOM = 0.3  # for print that is too large for the usual glance
ASIDE_WEIGHT = 0.25  # beside the known sheets, a little staff is clutter and a facing page is a lot
OTHER_VIEW = 1.3  # with this much more unknown staff than was read in vain, a reading is worth another try


@dataclass(frozen=True)
class KeyFrame:
    frame: Frame
    in_view: list[SheetView]
    remembered: list[KnownSheet]  # the latest first
    must_read: bool  # even if nothing is new, to check what is known
    read_in_vain_spaces: float  # of unknown staff


@dataclass(frozen=True)
class Findings:
    in_view: list[SheetView]
    unknown_spaces: float
    was_read: bool = False
    new_notes: int = 0
    problem: str | None = None  # what to say while no sheet is in view, if that is now known


class KeyFrameReader:
    def __init__(self, music: TrackedMusic, hints: Hints) -> None:
        self.aligner, self._numbers = aligner_for(music, hints), itertools.count()
        self._alignment = music if isinstance(music, Alignment) else None
        networks.load()  # which must not delay the first notes

    @cached_property
    def _given(self) -> list[KnownSheet]:
        """Made at the first key frame, so that a live tracker starts at once."""
        sheets = known_sheets(self._alignment) if self._alignment else ()
        return [given_sheet(next(self._numbers), *own) for own in sheets]

    @threads.without_library_threads()
    def examine(self, key: KeyFrame) -> Findings:
        if any(view.can_be_fused for view in key.in_view):
            return self._read_fused(key)
        picture, in_view = open_documents(key.frame.grey)[0][0], key.in_view
        if not in_view and (in_view := self._recognised(self._given, key.frame)):
            return Findings(in_view, 0)
        staff_px, cell_spaces = _staff_cells(picture, in_view)
        unknown = _unknown_spaces(staff_px, cell_spaces, in_view)
        is_new = unknown > max(NEW_STAFF_SPACES, OTHER_VIEW * key.read_in_vain_spaces)
        if not is_new and not key.must_read:
            return Findings(in_view, unknown, problem="no-staves" if unknown < NEW_STAFF_SPACES else None)
        seen = {view.sheet.number for view in in_view}
        for sheet in [*key.remembered, *self._given] if unknown > NEW_STAFF_SPACES else []:
            if sheet.number not in seen and (views := self._recognised([sheet], key.frame)):
                in_view = without_doubles(in_view + views)
                before, unknown = unknown, _unknown_spaces(staff_px, cell_spaces, in_view)
                if unknown < max(NEW_STAFF_SPACES, before / 4):
                    return Findings(in_view, unknown)
        alignment = self.aligner.align([[Seen(picture, detect(picture))]])
        known = {view.sheet.number: view.sheet.note_count for view in in_view}
        for read in filter(_is_worth_following, sheets_of(alignment.pages[0], alignment.midi)):
            in_view = self._take_in(read, in_view, key.frame)
        gains = [max(one.sheet.note_count - known.get(one.sheet.number, 0), 0) for one in in_view]
        in_view = [
            view.settled() if gain < TELLING_NOTES and view.pose.share > SURE_SHARE and not view.wants_fusing else view
            for view, gain in zip(in_view, gains, strict=True)
        ]
        unknown = _unknown_spaces(staff_px, cell_spaces, in_view)
        return Findings(without_doubles(in_view), unknown, True, sum(gains), alignment.pages[0].problem or "no-staves")

    def _recognised(self, sheets: list[KnownSheet], frame: Frame) -> list[SheetView]:
        views = (SheetView.recognised(one, frame) or SheetView.recognised(one, frame, is_far=True) for one in sheets)
        return without_doubles([view for view in views if view])

    def _read_fused(self, key: KeyFrame) -> Findings:
        """Both sides of an open book are aligned together."""
        views = [view for view in key.in_view if view.wants_fusing and view.samples]
        pictures = [open_documents(fuse(view.samples, view.pose.area))[0][0] for view in views]
        alignment = self.aligner.align([[Seen(picture, detect(picture)) for picture in pictures]])
        in_view = [view for view in key.in_view if not any(view is one for one in views)]
        for view, page in zip(views, alignment.pages, strict=True):
            fused = view
            if not page.problem:
                paper = Layout(view.sheet.outline, page.systems).moved(functools.partial(_in_frame, view))[1]
                read = SheetReading(view.in_frame(key.frame)[0], paper, alignment.midi, is_fused=True)
                fused = view.with_reading(read, key.frame) or view
            in_view.append(fused.settled())
        return Findings(without_doubles(in_view), 0, True, problem=alignment.pages[0].problem)

    def _take_in(self, read: SheetReading, in_view: list[SheetView], frame: Frame) -> list[SheetView]:
        known = next((view for view in in_view if view.covers(read.print_px)), None)
        if known and math.isinf(known.sheet.settled_space_px):
            return in_view
        view = (known and known.with_reading(read, frame)) or SheetView.first(next(self._numbers), read, frame)
        return [other for other in in_view if other is not known] + ([view] if view else [])


def _is_worth_following(read: SheetReading) -> bool:
    """Small print that says nothing in one frame may do so in many."""
    return any(system.notes for system in read.systems) or staff_space(read.systems[0]) < SMALL_SPACE_PX


def _in_frame(view: SheetView, fused_px: np.ndarray) -> np.ndarray:
    return view.pose.warp.to_frame(view.pose.area.corner + fused_px / FUSED_ZOOM)


def _staff_cells(picture: Picture, in_view: list[SheetView]) -> tuple[np.ndarray, float]:
    """Points on staves, by a glance that costs a fifth of a reading, and the staff spaces that each stands for."""
    pyramid, usual = survey.open_pyramid(picture), survey.glance_scale(picture)
    scales = [usual, CLOSE_ZOOM * usual]
    if in_view:
        scales = [GLANCE_SPACE_PX / max(in_view[0].pose.space_px, GLANCE_SPACE_PX / (2 * usual))]
    glances = (survey.survey_pixels(*pyramid.at(scale, survey.GLANCE_LEEWAY)) for scale in scales)
    glance = max(glances, key=lambda glance: glance.staff_spaces)
    cells = int(np.sum(glance.fields[Field.STAFF] > survey.STAFF_LOGIT))
    return glance.staff_points(SURE_STAFF_LOGIT), glance.staff_spaces / max(cells, 1)


def _unknown_spaces(staff_px: np.ndarray, cell_spaces: float, in_view: list[SheetView]) -> float:
    if not in_view or not len(staff_px):
        return cell_spaces * len(staff_px)
    known = np.any([view.accounts_for(staff_px) for view in in_view], axis=0)
    on_sheet = np.any([view.may_hold(staff_px) for view in in_view], axis=0)
    return cell_spaces * float(np.where(on_sheet, 1, ASIDE_WEIGHT)[~known].sum())
