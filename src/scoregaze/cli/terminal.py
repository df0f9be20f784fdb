"""What the commands print, and how they are stopped."""

import contextlib
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import click

from scoregaze.problems import PROBLEMS, SAME_ARRANGEMENT

if TYPE_CHECKING:
    from scoregaze.result import Alignment, System

NOTHING_MATCHED, INTERRUPTED = 1, 130


def printable(text: str) -> str:
    """A name from a user's file, on one line and without terminal control codes."""
    return "".join(character if character.isprintable() else "?" for character in text)


@contextlib.contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """Yields a function of (done, total). The bar shows on a terminal, for more than one item."""
    with contextlib.ExitStack() as stack:
        bar = None

        def report(done: int, total: int) -> None:
            nonlocal bar
            if total > 1 and sys.stderr.isatty():
                if bar is None:
                    from rich.console import Console
                    from rich.progress import Progress

                    bar = stack.enter_context(Progress(console=Console(stderr=True), transient=True))
                    bar.add_task(label)
                bar.update(bar.task_ids[0], completed=done, total=total)

        yield report


@contextlib.contextmanager
def stopping() -> Iterator[threading.Event]:
    """Makes Ctrl-C, or being told to end, a request to stop. As an exception, it can get lost in a library."""
    stopped = threading.Event()
    with contextlib.ExitStack() as stack:
        for number in (signal.SIGINT, signal.SIGTERM):
            stack.callback(signal.signal, number, signal.signal(number, lambda *_: stopped.set()))
        yield stopped


@contextlib.contextmanager
def interruptible() -> Iterator[None]:
    """Makes being told to end the same as Ctrl-C, so that what is under way is cleared up."""
    usual = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, usual)


def clock(seconds: float) -> str:
    minutes, tenths = divmod(round(10 * seconds), 600)
    return f"{minutes}:{tenths / 10:04.1f}"


def bar_range(first: int | None, last: int | None) -> str:
    return "-".join(dict.fromkeys("?" if bar is None else str(bar) for bar in (first, last)))


def _row(system: System) -> str:
    bars = bar_range(system.first_measure, system.last_measure)
    if system.start is None or system.end is None:
        return f"{bars:<9} not in the file"
    others = ", ".join(clock(other.start) for other in system.other_readings)
    row = f"{bars:<9} {clock(system.start):>7} {clock(system.end):>7} {len(system.notes):>6} {system.confidence:>11.0%}"
    flagged = sorted({bar.number for bar in system.measures if bar.flagged and bar.number is not None})
    return row + (f"  or from {others}" if others else f"  look at {_ranges(flagged)}" if flagged else "")


def print_alignment(alignment: Alignment) -> None:
    """The table of systems. If there is none to show, says why and exits."""
    if alignment.matched:
        click.secho(
            f"{'Page':>4} {'System':>6}  {'Bars':<9} {'From':>7} {'To':>7} {'Notes':>6} {'Confidence':>11}", bold=True
        )
    unmatched: dict[tuple[str, str], list[int]] = {}
    for number, page in enumerate(alignment.pages, 1):
        if page.problem:
            unmatched.setdefault((page.source, page.problem), []).append(number)
        else:
            for place, system in enumerate(page.systems, 1):
                click.echo(f"{number:>4} {place:>6}  {_row(system)}")
    if (closeness := alignment.closeness) is not None:
        remark = "" if closeness >= SAME_ARRANGEMENT else ": the file is another arrangement, or lacks some staves"
        click.echo(f"Print and file have {closeness:.0%} of their notes in common{remark}")
    for (source, problem), numbers in unmatched.items():
        pages = f" (page{'s' * (len(numbers) > 1)} {_ranges(numbers)})" if len(alignment.pages) > 1 else ""
        click.echo(f"{printable(source)}{pages}: {PROBLEMS[problem]}", err=True)
    if not alignment.matched:
        raise click.exceptions.Exit(NOTHING_MATCHED)


def _ranges(numbers: list[int]) -> str:
    firsts = [number for number in numbers if number - 1 not in numbers]
    lasts = [number for number in numbers if number + 1 not in numbers]
    return ", ".join(
        str(first) if first == last else f"{first}-{last}" for first, last in zip(firsts, lasts, strict=True)
    )
