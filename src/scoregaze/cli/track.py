"""`scoregaze track`"""

import contextlib
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from scoregaze.cli.terminal import NOTHING_MATCHED, interruptible, printable, stopping
from scoregaze.io.inputs import REFERENCE_ENDINGS
from scoregaze.problems import PROBLEMS, nearest_miss

if TYPE_CHECKING:
    from scoregaze.result import Page

WHOLE_SHARE = 0.9  # some headers only estimate the number of frames


@click.command()
@click.argument("source", metavar="VIDEO|CAMERA")
@click.argument("midi", required=False, metavar="[MIDI|FOLDER]")
@click.option("-o", "--output", type=Path, metavar="FILE", help="Write .jsonl, or an overlay as .mp4, .mov or .avi.")
def track(source: str, midi: str | None, output: Path | None) -> None:
    """Follow the notes through a video file, a camera (0 is the first) or a stream's address.

    Given a folder, it finds each piece among the files there. Without a file, the pages are read by themselves.

    Without -o, a pipe gets one line of JSON for each frame as it arrives. Ctrl-C ends a live recording and keeps it.
    """
    if midi and (source.lower().endswith(REFERENCE_ENDINGS) or Path(source).is_dir()):
        source, midi = midi, source

    from scoregaze.export.recording import is_video_path, json_line, recording
    from scoregaze.io.outputs import Outputs
    from scoregaze.io.video import Video
    from scoregaze.processes import short_pauses
    from scoregaze.tracking import Tracker

    video, problems = Video(source, with_sound=bool(output and is_video_path(output))), Counter[str | None]()
    with interruptible(), contextlib.ExitStack() as stack:
        tracker = stack.enter_context(Tracker(midi, live=video.is_live))
        outputs = Outputs([Path(path) for path in (midi, video.path) if path])
        record = stack.enter_context(recording(output, outputs, video)) if output else None
        if video.is_live:
            stack.enter_context(short_pauses())
        stopped = stack.enter_context(stopping()) if video.is_live else threading.Event()
        show, began = stack.enter_context(_status(video.frame_count)), time.perf_counter()
        for frame in stack.enter_context(contextlib.closing(video.frames())):
            alignment = tracker.update(frame.rgb, frame.time_sec)
            if record:
                record(frame, alignment)
            elif not sys.stdout.isatty():
                click.echo(json_line(frame, alignment))
            problems[alignment.pages[0].problem] += 1
            show(problems.total(), alignment.pages[0])
            if stopped.is_set():
                break
        seconds, frames = time.perf_counter() - began, problems.total()
        if not problems[None]:
            click.echo(f"{printable(video.label)}: {PROBLEMS[nearest_miss(problems)]}", err=True)
            raise click.exceptions.Exit(NOTHING_MATCHED)
    if video.damaged_frames:
        click.echo(f"{printable(video.label)}: damaged frames passed over: {video.damaged_frames}", err=True)
    if video.frame_count and frames + video.damaged_frames < WHOLE_SHARE * video.frame_count:
        click.echo(f"{printable(video.label)}: only {frames} of {video.frame_count} frames can be read", err=True)
    click.echo(f"Notes in {problems[None]} of {frames} frames, at {frames / seconds:.0f} frames a second", err=True)
    if output:
        click.echo(f"Wrote {click.format_filename(output)}", err=True)


@contextlib.contextmanager
def _status(frame_count: int | None) -> Iterator[Callable[[int, Page], None]]:
    """Yields a function of the frames done and the latest page, which shows them on a terminal with the frame rate."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress

    with Progress(
        BarColumn(20),
        MofNCompleteColumn(),
        "{task.fields[fps]:3.0f} fps",
        "{task.description}",
        console=Console(stderr=True),
        speed_estimate_period=2,
        transient=True,
        redirect_stdout=False,
        disable=not sys.stderr.isatty(),
    ) as bar:
        task = bar.add_task("", total=frame_count, fps=0)
        yield lambda done, page: bar.update(
            task, completed=done, description=_summary(page), fps=bar.tasks[0].speed or 0
        )


def _summary(page: Page) -> str:
    if page.problem:
        return PROBLEMS[page.problem]
    bars = [note.measure for system in page.systems for note in system.notes if note.measure is not None]
    notes = f"{sum(len(system.notes) for system in page.systems)} notes"
    return f"bars {min(bars)}-{max(bars)}, {notes}" if bars else notes
