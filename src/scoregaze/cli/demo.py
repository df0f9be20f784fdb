"""`scoregaze demo`"""

from pathlib import Path

import click

from scoregaze.cli.align import align
from scoregaze.example import MIDI, PHOTO


@click.command()
@click.option(
    "-o", "--output", type=Path, metavar="FILE", help="Where to write the overlay.  [default: a temporary folder]"
)
@click.pass_context
def demo(context: click.Context, output: Path | None) -> None:
    """Align the bundled example and show the result."""
    import tempfile

    click.echo("Minuet in G by Christian Petzold, in a simulated photo")
    context.invoke(
        align, files=(PHOTO, MIDI), pins={}, output=output or Path(tempfile.mkdtemp(prefix="scoregaze-")) / "demo.jpg"
    )
