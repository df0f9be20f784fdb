"""The article's three steps in order: the sheet, its staves, and each staff's notes."""

from collections.abc import Callable
from dataclasses import dataclass, field

import cv2
import numpy as np

from scoregaze.baselines.events import Events, note_events
from scoregaze.baselines.heads import hog_blocks, shipped_model
from scoregaze.baselines.ink import ScoreImage, score_image
from scoregaze.baselines.matching import agreement, best_match
from scoregaze.baselines.region import Region, locate_sheet
from scoregaze.baselines.report import ReadStaff, Reporter, group
from scoregaze.baselines.staves import StraightStaff, find_staves
from scoregaze.errors import ScoregazeError
from scoregaze.hints import Hints
from scoregaze.io.inputs import FileLike, InputFile
from scoregaze.io.originals import Originals
from scoregaze.io.pictures import Picture
from scoregaze.reference import Reference, load_reference
from scoregaze.result import Alignment, Page

LONG_SIDE_PX = 2600  # the article's camera; larger pictures are reduced to it
# The method always gives an answer. A page on which hardly any staff agrees with it is reported as other music.
LEAST_AGREEMENT = 0.65
AGREEING_SHARE = 0.25


@dataclass(frozen=True)
class Observations:
    """All that is found without the MIDI file."""

    region: Region
    image: ScoreImage | None = None
    staves: list[StraightStaff] = field(default_factory=list)
    hypotheses: np.ndarray = field(default_factory=lambda: np.zeros((0, 3)))
    margins: list[np.ndarray] = field(default_factory=list)  # the head model's, for each staff


def observe(picture: Picture) -> Observations:
    rgb = picture.pixels(LONG_SIDE_PX / max(picture.width, picture.height), "RGB")
    if (scale := LONG_SIDE_PX / max(rgb.shape)) < 1:
        size_px = [max(round(side * scale), 1) for side in rgb.shape[1::-1]]
        rgb = cv2.resize(rgb, size_px, interpolation=cv2.INTER_AREA)
    region = locate_sheet(rgb)
    if (image := score_image(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), region.corners)) is None:
        return Observations(region)
    staves, hypotheses = find_staves(image)
    margins = [shipped_model().margins(hog_blocks(image.grey, staff)) for staff in staves]
    return Observations(region, image, staves, hypotheses, margins)


def align_pictures(
    pictures: list[Picture],
    midi: FileLike,
    method: str,
    hints: Hints,
    progress: Callable[[int, int], None] | None = None,
    look: Callable[[Picture], Observations] = observe,
) -> Alignment:
    if hints.pins:
        raise ScoregazeError(f"method {method!r} reads each staff by itself, and has no systems to pin")
    file = InputFile.of(midi, "MIDI data")
    reference = load_reference(file)
    hints.check(reference)
    sequences = note_events(reference, hints)
    pages: list[Page] = []
    for picture in pictures:
        pages.append(_page(picture, len(pages), look(picture), reference, sequences, method, hints))
        if progress:
            progress(len(pages), len(pictures))
    return Alignment(reference.name, pages, Originals(pictures, file))


def _page(
    picture: Picture,
    index: int,
    observed: Observations,
    reference: Reference,
    sequences: list[Events],
    method: str,
    hints: Hints,
) -> Page:
    size, image = np.array([picture.width, picture.height]), observed.image
    if image is None or not observed.staves:
        return Page(picture.name, picture.unit, picture.width, picture.height, [], [], "no-staves")
    read = []
    for staff, margins in zip(observed.staves, observed.margins, strict=True):
        match = best_match(margins, sequences, method)
        read.append(ReadStaff(staff, match, agreement(margins, match) if match else 0))
    if np.quantile([staff.confidence for staff in read], 1 - AGREEING_SHARE) < LEAST_AGREEMENT:
        read = [ReadStaff(staff, None, 0) for staff in observed.staves]
    reporter = Reporter(reference, hints.transpose or 0, lambda points_px: image.shares(points_px) * size)
    systems = [reporter.system(members, f"p{index}s{number}") for number, members in enumerate(group(read))]
    problem = None if any(staff.match for staff in read) else "other-music"
    outline = (observed.region.corners * size).round(1).tolist()
    return Page(picture.name, picture.unit, picture.width, picture.height, [outline], systems, problem)
