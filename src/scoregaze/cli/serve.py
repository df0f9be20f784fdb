"""`scoregaze serve`"""

import ipaddress
import os
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING

import click

from scoregaze.cli.identify import open_library
from scoregaze.cli.terminal import stopping
from scoregaze.errors import ScoregazeError

if TYPE_CHECKING:
    from scoregaze.app.pieces import Identify, Pieces

WAKING_SEC = 0.2  # a signal that another thread takes wakes nobody


def has_browser() -> bool:
    """Whether a window can be opened. Without a display, Python would start a text browser in the terminal."""
    return sys.platform in ("darwin", "win32") or any(map(os.environ.get, ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY")))


def open_pieces(identify: Identify | None = None) -> Pieces:
    from scoregaze.app.pieces import Pieces
    from scoregaze.app.store import Store, default_folder

    return Pieces(Store(default_folder()), identify)


def run_server(
    pieces: Pieces, piece: str | None, port: int | None = None, browser: bool = True, lan_address: str | None = None
) -> None:
    """Until Ctrl+C."""
    import threading
    import webbrowser

    from scoregaze.app.server import serving
    from scoregaze.example import MIDI, PHOTO
    from scoregaze.pipeline import align
    from scoregaze.processes import short_pauses

    align(PHOTO, MIDI)  # loads the networks now, and not while the user waits for their first photo
    with serving(pieces, port, lan_address) as addresses, stopping() as stopped, short_pauses():
        place = f"#{piece}" if piece else ""
        click.echo(f"The practice page is at {addresses.local}{place} (Ctrl+C stops it)")
        if addresses.lan:
            import segno

            click.echo(f"On a phone or headset, open {addresses.lan}{place}")
            click.echo("Its browser warns once of the certificate, which this machine signed itself.")
            segno.make(addresses.lan + place, error="l").terminal(compact=True, border=2)
            sys.stdout.flush()
        if browser and has_browser():
            # Some browsers return only when they are closed.
            threading.Thread(target=webbrowser.open, args=(addresses.local + place,), daemon=True).start()
        while not stopped.is_set():
            time.sleep(WAKING_SEC)


def _identifier(folder: Path) -> Identify:
    library = open_library(folder)
    return lambda seen: next((match.midi for match in library.find_seen([seen]).matches), None)


@click.command()
@click.argument("files", nargs=-1, type=Path, metavar="[PICTURE...] [MIDI|FOLDER]")
@click.option("--port", type=click.IntRange(0, 65535), metavar="N", help="[default: 8440, or any if that is taken]")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@click.option("--lan", is_flag=True, help="Also serve phones and headsets on this network, over HTTPS with a token.")
@click.option("--address", type=ipaddress.IPv4Address, metavar="IP", help="With --lan: which of this machine's.")
def serve(
    files: tuple[Path, ...], port: int | None, no_browser: bool, lan: bool, address: ipaddress.IPv4Address | None
) -> None:
    """Open the practice page: tap the paper to hear it, read it, and play against it.

    With a folder of MIDI files, each photo finds its own.
    """
    if address and (not lan or address.is_unspecified):
        raise click.UsageError("--address goes with --lan, and names one address of this machine")
    folders, paths = [path for path in files if path.is_dir()], [path for path in files if not path.is_dir()]
    if len(folders) > 1:
        raise ScoregazeError(f"{', '.join(map(str, folders))}: give one folder only")
    lan_address = None
    if lan:
        from scoregaze.app.lan import own_address

        lan_address = str(address or own_address())
    pieces = open_pieces(_identifier(folders[0]) if folders else None)
    run_server(pieces, pieces.open_files(paths) if paths else None, port, not no_browser, lan_address)
