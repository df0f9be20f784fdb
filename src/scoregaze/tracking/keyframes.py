"""The slow work on a key frame: is there music that no known sheet accounts for, and if so, what is it?"""

import itertools
from dataclasses import dataclass

import numpy as np

from scoregaze import threads
from scoregaze.hints import Hints
from scoregaze.io.inputs import FileLike
from scoregaze.io.pictures import Picture, open_documents
from scoregaze.pipeline import Aligner, Seen, Transcriber
from scoregaze.tracking.frame import Frame
from scoregaze.tracking.sheet import KnownSheet, SheetReading, SheetView, without_doubles
from scoregaze.vision import networks, survey
from scoregaze.vision.detection import detect
from scoregaze.vision.vocabulary import Field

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
    def __init__(self, midi: FileLike | None, hints: Hints) -> None:
        self.aligner, self._numbers = Transcriber() if midi is None else Aligner(midi, hints), itertools.count()
        networks.load()  # which must not delay the first notes

    @threads.without_library_threads()
    def examine(self, key: KeyFrame) -> Findings:
        picture, in_view = open_documents(key.frame.grey)[0][0], key.in_view
        staff_px, cell_spaces = _staff_cells(picture, in_view)
        unknown = _unknown_spaces(staff_px, cell_spaces, in_view)
        is_new = unknown > max(NEW_STAFF_SPACES, OTHER_VIEW * key.read_in_vain_spaces)
        if not is_new and not key.must_read:
            return Findings(in_view, unknown, problem="no-staves" if unknown < NEW_STAFF_SPACES else None)
        seen = {view.sheet.number for view in in_view}
        for sheet in key.remembered if unknown > NEW_STAFF_SPACES else []:
            if sheet.number not in seen and (view := SheetView.recognised(sheet, key.frame)):
                in_view = without_doubles([*in_view, view])
                before, unknown = unknown, _unknown_spaces(staff_px, cell_spaces, in_view)
                if unknown < max(NEW_STAFF_SPACES, before / 4):
                    return Findings(in_view, unknown)
        read_sheets, problem = self._read(picture)
        known = {view.sheet.number: view.sheet.note_count for view in in_view}
        for read in read_sheets:
            in_view = self._take_in(read, in_view, key.frame)
        new_notes = sum(max(one.sheet.note_count - known.get(one.sheet.number, 0), 0) for one in in_view)
        unknown = _unknown_spaces(staff_px, cell_spaces, in_view)
        return Findings(without_doubles(in_view), unknown, True, new_notes, problem or "no-staves")

    def _read(self, picture: Picture) -> tuple[list[SheetReading], str | None]:
        """The sheets that have some of the piece on them."""
        detection = detect(picture)
        (page,) = self.aligner.align([[Seen(picture, detection)]]).pages
        systems = iter(page.systems)
        sheets = [
            SheetReading(outline, list(itertools.islice(systems, len(sheet.systems))))
            for outline, sheet in zip(page.outlines, detection.sheets, strict=True)
        ]
        return [sheet for sheet in sheets if any(system.notes for system in sheet.systems)], page.problem

    def _take_in(self, read: SheetReading, in_view: list[SheetView], frame: Frame) -> list[SheetView]:
        known = next((view for view in in_view if view.covers(read.print_px)), None)
        view = (known and known.with_reading(read, frame)) or SheetView.first(next(self._numbers), read, frame)
        return [other for other in in_view if other is not known] + ([view] if view else [])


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
