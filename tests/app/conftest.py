import shutil

import pytest
from playwright.sync_api import sync_playwright

from scoregaze.app.aligned import Alignments
from scoregaze.app.pieces import Pieces
from scoregaze.app.server import serving
from scoregaze.app.store import Store
from tests.app.driving import User, film, launch
from tests.app.song import write_song
from tests.sounds import write_wav


@pytest.fixture(scope="package")
def camera_file(tmp_path_factory):
    return tmp_path_factory.mktemp("camera") / "example.mjpeg"


@pytest.fixture
def microphone(camera_file):
    """Sets what the microphone will hear."""
    return lambda sound: write_wav(camera_file.with_suffix(".wav"), sound)


@pytest.fixture(scope="package")
def browser(camera_file):
    if not shutil.which("chromium"):
        pytest.skip("Chromium is not on PATH")
    film(camera_file)
    with sync_playwright() as playwright:
        yield launch(playwright, camera_file)


@pytest.fixture
def visitor(browser):
    """Makes users, each with a browser profile of their own. No page may throw."""
    users = []

    def make(width=1200, height=900, **options):
        options.setdefault("reduced_motion", "reduce")  # or each press waits for a dialog to slide in
        users.append(User(browser.new_context(viewport={"width": width, "height": height}, **options)))
        return users[-1]

    yield make
    for user in users:
        user.page.context.close()
    assert [error for user in users for error in user.errors] == []


@pytest.fixture
def pieces(tmp_path):
    return Pieces(Store(tmp_path / "data"))


@pytest.fixture(scope="session")
def detections(tmp_path_factory):
    return Alignments(Store(tmp_path_factory.mktemp("unused")))._seen


@pytest.fixture
def known_pieces(pieces, detections):
    """The networks look at each file once in a test run."""
    pieces._alignments._seen = detections
    return pieces


@pytest.fixture
def address(pieces):
    with serving(pieces, 0) as addresses:
        yield addresses.local


@pytest.fixture
def user(address, known_pieces, visitor):
    """With the example open."""
    user = visitor()
    user.open(address, known_pieces.open_example())
    return user


@pytest.fixture(scope="session")
def song(tmp_path_factory):
    return write_song(tmp_path_factory.mktemp("song"))


@pytest.fixture(scope="session")
def page_images():
    """The song's, each drawn once."""
    return {}


@pytest.fixture
def singer(address, known_pieces, visitor, song, page_images):
    """Makes users who have the song open: with its MIDI file, with another, or with None."""

    draw = known_pieces.image
    known_pieces.image = lambda piece, key, sheet: (
        page_images.get(key) or page_images.setdefault(key, draw(piece, key, sheet))
    )

    def make(width=1200, height=900, midi=song.midi, **options):
        user = visitor(width, height, **options)
        user.open(address, known_pieces.open_files([song.pdf, *filter(None, [midi])]))
        return user

    return make
