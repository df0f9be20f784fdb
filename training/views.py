"""Makes a labelled set of simulated camera views from scores, for `scoregaze evaluate`."""

import io
import itertools
import json
import zlib
from base64 import b64decode
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import click
import cv2
import mido
import numpy as np

from scoregaze.evaluation.truth import FORMAT
from training.camera.lens import View
from training.camera.made import STYLE
from training.camera.scenes import photograph
from training.engraving.pages import LabelledPage
from training.engraving.verovio_pages import Engraving
from training.music.rarities import XML_ID

SCORE_ENDINGS = (".musicxml", ".xml", ".mei", ".krn", ".abc")
TURN_RAD = 0.08  # at most, either way
BLUR_PX = (0.6, 1.0)
FRAME_SHARE = 1.3  # the picture against the page
OUTLINE_SPACES = 5  # beyond a system's outer middle lines
METER_UNIT = 32
JPEG_QUALITY = 95


@dataclass(frozen=True)
class Camera:
    views: int = 1  # of each page
    spaces_px: tuple[float, float] = (8, 11)
    bent: bool = False
    seed: int = 0


@dataclass(frozen=True)
class Bar:
    number: int
    start_quarters: float
    quarters: float
    start_sec: float
    end_sec: float


class LabelledScore:
    """An engraved score, played straight through, with its bars numbered as a musician would."""

    def __init__(self, source: str) -> None:
        self.engraving = Engraving(source, STYLE | {"expandNever": True})
        self.toolkit = self.engraving.toolkit
        moments = self.toolkit.renderToTimemap({"includeMeasures": True, "includeRests": True})
        self.end_sec = moments[-1]["tstamp"] / 1000 if moments else 0
        if not self.end_sec:
            raise ValueError("the score has no notes")
        barlines = [*(moment for moment in moments if "measureOn" in moment), moments[-1]]
        lengths = np.diff([barline["qstamp"] for barline in barlines]).tolist()
        self._transpositions = _transpositions(self.toolkit.getMEI())
        self.bars: dict[str, Bar] = {}
        number = 0 if len(lengths) > 1 and lengths[0] < lengths[1] else 1
        for index, (opening, closing) in enumerate(itertools.pairwise(barlines)):
            is_second_half = index > 1 and abs(lengths[index - 1] + lengths[index] - lengths[index - 2]) < 1e-3
            number -= is_second_half
            self.bars[opening["measureOn"]] = Bar(
                number, opening["qstamp"], lengths[index], opening["tstamp"] / 1000, closing["tstamp"] / 1000
            )
            number += 1

    def pitch(self, note: str) -> int | None:
        """As it sounds in the MIDI file."""
        written = self.toolkit.getMIDIValuesForElement(note).get("pitch")
        return None if written is None else written + self._transpositions.get(note, 0)

    def midi(self) -> bytes:
        """With a meter for each bar's true length, where Verovio's own would shift the grid after a pickup."""
        file = mido.MidiFile(file=io.BytesIO(b64decode(self.toolkit.renderToMIDI())))
        for track in file.tracks:
            track[:] = [
                mido.MetaMessage("marker", time=message.time) if message.type == "time_signature" else message
                for message in track
            ]
        meters, now = file.add_track("Meter"), 0
        for _, grouped in itertools.groupby(self.bars.values(), lambda bar: bar.number):
            halves = list(grouped)
            tick = round(halves[0].start_quarters * file.ticks_per_beat)
            beats = int(np.clip(round(sum(bar.quarters for bar in halves) * METER_UNIT / 4), 1, 255))
            meters.append(mido.MetaMessage("time_signature", numerator=beats, denominator=METER_UNIT, time=tick - now))
            now = tick
        written = io.BytesIO()
        file.save(file=written)
        return written.getvalue()

    def systems(
        self, number: int, page: LabelledPage, heads_px: dict[str, np.ndarray], view: View
    ) -> Iterator[dict[str, object]]:
        """The truth about page `number`, as the view shows it."""
        first_staff = 0
        for system in ElementTree.fromstring(self.toolkit.renderToSVG(number)).iterfind(".//{*}g[@class='system']"):
            identifiers = [group.get("id", "") for group in system.iterfind(".//{*}g")]
            bars = [self.bars[name] for name in identifiers if name in self.bars]
            count = len({staff.get("data-n") for staff in system.iterfind(".//{*}g[@class='staff']")})
            if not bars:
                continue
            middles, space_px = page.middles[first_staff : first_staff + count], page.spaces_px[first_staff]
            first_staff += count
            down_px = np.array([0, space_px])
            outline_px = np.r_[middles[0] - OUTLINE_SPACES * down_px, middles[-1, ::-1] + OUTLINE_SPACES * down_px]
            lines_px = view.to_picture(np.array([middles[0], middles[0] + down_px]))
            names = [name for name in identifiers if name in heads_px]
            places = _seen(view, np.array([heads_px[name] - 0.5 for name in names])) if names else []
            yield {
                "outline": _seen(view, outline_px),
                "whole": True,
                "space": round(float(np.linalg.norm(lines_px[1] - lines_px[0], axis=1).mean()), 2),
                "spans": [[bars[0].start_sec, bars[-1].end_sec]],
                "slack": (bars[-1].end_sec - bars[0].start_sec) / len(bars) / 2,
                "measures": [bars[0].number, bars[-1].number],
                "staves": _seen(view, middles),
                "notes": [
                    {"x": x, "y": y, "pitch": self.pitch(name)} for name, (x, y) in zip(names, places, strict=True)
                ],
            }


def _transpositions(mei: str) -> dict[str, int]:
    """Semitones by which each note sounds above the print."""
    by_staff: dict[str | None, int] = {}
    by_note = {}
    for element in ElementTree.fromstring(mei).iter():
        if element.tag.endswith("}staffDef") and "trans.semi" in element.attrib:
            by_staff[element.get("n")] = int(element.attrib["trans.semi"])
        elif element.tag.endswith("}staff"):
            semitones = by_staff.get(element.get("n"), 0)
            by_note |= {note.get(XML_ID, ""): semitones for note in element.iterfind(".//{*}note")}
    return by_note


def _seen(view: View, points_px: np.ndarray) -> list:
    return (view.to_picture(points_px) + 0.5).round(1).tolist()


def write_views(source: str, stem: Path, camera: Camera, most_pages: int | None = None) -> int:
    """Writes the score's MIDI file, and a picture and a truth file for each view. Returns how many views."""
    score = LabelledScore(source)
    rng = np.random.default_rng([camera.seed, zlib.crc32(stem.name.encode())])
    files = {f"{stem.name}.mid": score.midi()}
    for number in range(1, score.engraving.page_count + 1)[:most_pages]:
        page, heads_px = score.engraving.page_with_heads(number)
        for take in range(1, camera.views + 1):
            space_px, name = rng.uniform(*camera.spaces_px), f"{stem.name}-p{number}-{take}"
            zoom = FRAME_SHARE * space_px / page.spaces_px.max()
            height, width = (16 * round(side * zoom / 16) for side in page.pixels.shape)
            turn_rad, blur_px = rng.uniform(-TURN_RAD, TURN_RAD), rng.uniform(*BLUR_PX)
            pixels, view = photograph(rng, page, (width, height), space_px, turn_rad, blur_px, bent=camera.bent)
            systems = list(score.systems(number, page, heads_px, view))
            for system in systems:
                staves_px = np.array(system["staves"])
                system["whole"] = bool(np.all((staves_px > 0) & (staves_px < (width, height))))
            truth = {
                "format": FORMAT,
                "source": f"{name}.jpg",
                "midi": f"{stem.name}.mid",
                "ends_at": score.end_sec,
                "pages": [{"index": 0, "width": width, "height": height, "systems": systems}],
            }
            files[f"{name}.jpg"] = cv2.imencode(".jpg", pixels, (cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY))[1].tobytes()
            files[f"{name}.json"] = json.dumps(truth).encode()
    stem.parent.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        stem.with_name(name).write_bytes(content)
    return len(files) // 2


@click.command()
@click.argument("scores", nargs=-1, required=True, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("-o", "--output", required=True, type=click.Path(file_okay=False, path_type=Path), help="A new folder.")
@click.option("--views", default=Camera.views, type=click.IntRange(1, 100), help="Views of each page.")
@click.option("--pages", type=click.IntRange(1), help="Only the first so many pages of each score.")
@click.option("--space", default=Camera.spaces_px, type=click.FloatRange(3, 30), nargs=2, help="Least and most pixels.")
@click.option("--bent", is_flag=True, help="Curl and ripple the paper.")
@click.option("--seed", default=Camera.seed, type=click.IntRange(0))
def main(
    scores: tuple[Path, ...],
    output: Path,
    views: int,
    pages: int | None,
    space: tuple[float, float],
    bent: bool,
    seed: int,
) -> None:
    """Engrave SCORES (MusicXML, MEI, Humdrum or ABC), and photograph each page with a simulated camera."""
    if output.exists() and any(output.iterdir()):
        raise click.UsageError(f"{output} is not empty")
    if len({score.stem for score in scores}) < len(scores):
        raise click.UsageError("two scores have the same name")
    camera, left_out = Camera(views, (min(space), max(space)), bent, seed), 0
    for score in scores:
        try:
            if score.suffix.lower() not in SCORE_ENDINGS:
                raise ValueError(f"its ending is not one of {', '.join(SCORE_ENDINGS)}")
            count = write_views(score.read_text(encoding="utf-8"), output / score.stem, camera, pages)
            click.echo(f"{score}: {count} view{'s' * (count > 1)}")
        except (ValueError, OSError) as error:
            click.echo(f"{score}: left out: {error}", err=True)
            left_out += 1
    raise click.exceptions.Exit(int(left_out > 0))


if __name__ == "__main__":
    main()
