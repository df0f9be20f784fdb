"""`scoregaze evaluate`"""

import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

from scoregaze.cli.terminal import printable, progress_bar
from scoregaze.errors import ScoregazeError

if TYPE_CHECKING:
    from scoregaze.evaluation import Evaluation

FIGURES = {
    "staves": "Staff detection",
    "measures": "Measure subsequence",
    "noteheads": "Note detection",
    "pitches": "MIDI alignment",
    "passage": "Passage",
    "systems": "Systems",
    "beats": "Beats",
}
SOME_UNREAD = 1


@click.command()
@click.argument("folder", type=Path)
@click.option("--method", default="default", metavar="NAME", help="default, greedy, crf or crf-pairwise.")
@click.option("--limit", type=click.IntRange(1), metavar="N", help="Score only so many cases, spread over the folder.")
@click.option("--json", "as_json", is_flag=True, help="Print the figures and their counts as JSON.")
def evaluate(folder: Path, method: str, limit: int | None, as_json: bool) -> None:
    """Score a method on a folder of truth files."""
    from scoregaze import evaluation, pipeline

    cases = evaluation.spread(evaluation.read_cases(folder), limit)
    with progress_bar("Scoring") as progress:
        scored = evaluation.evaluate(cases, lambda case: pipeline.align(case.source, case.midi, method), progress)
    if len(scored.errors) == len(cases):
        raise ScoregazeError(scored.errors[0])
    for error in scored.errors:
        click.echo(f"{printable(error)} (counted as missed)", err=True)
    if as_json:
        click.echo(json.dumps(scored.to_dict() | {"method": method}, indent=1))
    else:
        _print_tables(scored)
        click.echo(f"\n{method}: {len(cases)} case{'s' * (len(cases) > 1)}, {scored.seconds_per_page:.2f} s a page")
    if scored.errors:
        raise click.exceptions.Exit(SOME_UNREAD)


def _print_tables(scored: Evaluation) -> None:
    tables = {"End to end": scored.end_to_end, "As published": scored.as_published}
    tables = {title: counts for title, counts in tables.items() if counts}
    click.secho(" " * 20 + "".join(f"{title:>28}" for title in tables), bold=True)
    click.secho(" " * 20 + f"{'Precision':>13}{'Recall':>8}{'F':>7}" * len(tables), bold=True)
    for name, label in FIGURES.items():
        if counts := [table[name] for table in tables.values() if name in table and table[name].true]:
            cells = (f"{count.precision:>13.1f}{count.recall:>8.1f}{count.f_score:>7.1f}" for count in counts)
            click.echo(f"{label:<20}{''.join(cells)}")
