"""`scoregaze batch`"""

from collections import Counter
from pathlib import Path

import click

from scoregaze.cli.terminal import INTERRUPTED, NOTHING_MATCHED, interruptible, progress_bar


@click.command()
@click.argument("source", type=Path, metavar="FOLDER|LIST.csv")
@click.option(
    "-o", "--output", type=Path, required=True, metavar="FOLDER", help="Where the results go. Run again to resume."
)
@click.option(
    "--workers", type=click.IntRange(1, 1024), metavar="N", help="Processes to use.  [default: one for each core]"
)
@click.option("--scheduler", metavar="ADDRESS", help="Send the work, and the files, to this Dask cluster.")
def batch(source: Path, output: Path, workers: int | None, scheduler: str | None) -> None:
    """Align a folder or CSV list of pictures and MIDI files. A picture without a MIDI file is read by itself."""
    from scoregaze.batch import run_batch
    from scoregaze.batch.journal import Journal
    from scoregaze.batch.pairs import read_pairs
    from scoregaze.batch.work import FAILED, UNMATCHED

    pairs, journal = read_pairs(source), Journal(output, source)
    try:
        with interruptible(), progress_bar("Aligning") as progress:
            run_batch(pairs, journal, workers, scheduler, progress)
    except KeyboardInterrupt:
        click.echo("Stopped. Run the same command again to resume.", err=True)
        raise click.exceptions.Exit(INTERRUPTED) from None
    counts = Counter(outcome.status for outcome in journal.summarise(pairs))
    for status, count in counts.most_common():
        click.echo(f"{count:>7}  {status}")
    click.echo(f"Wrote {click.format_filename(journal.summary)}", err=True)
    if counts[FAILED] or counts[UNMATCHED]:
        raise click.exceptions.Exit(NOTHING_MATCHED)
