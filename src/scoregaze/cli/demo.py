"""`scoregaze demo`"""

from pathlib import Path

import click

from scoregaze.cli.align import align
from scoregaze.cli.serve import has_browser, open_pieces, run_server
from scoregaze.example import MIDI, PHOTO


@click.command()
@click.option("-o", "--output", type=Path, metavar="FILE", help="Write the result here, and open no page.")
@click.pass_context
def demo(context: click.Context, output: Path | None) -> None:
    """Open the bundled example in the practice page. With no browser, write its overlay."""
    import tempfile

    click.echo("Minuet in G by Christian Petzold, in a simulated photo")
    if output is None and has_browser():
        pieces = open_pieces()
        run_server(pieces, pieces.open_example())
    else:
        output = output or Path(tempfile.mkdtemp(prefix="scoregaze-")) / "demo.jpg"
        context.invoke(align, files=(PHOTO, MIDI), pins={}, output=output)
