import shutil

import pytest
from playwright.sync_api import sync_playwright

from scoregaze.app.pieces import Pieces
from scoregaze.app.server import serving
from scoregaze.app.store import Store
from tests.app.driving import User, film, launch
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
        users.append(User(browser.new_context(viewport={"width": width, "height": height}, **options)))
        return users[-1]

    yield make
    for user in users:
        user.page.context.close()
    assert [error for user in users for error in user.errors] == []


@pytest.fixture
def pieces(tmp_path):
    return Pieces(Store(tmp_path / "data"))


@pytest.fixture
def address(pieces):
    with serving(pieces, 0) as addresses:
        yield addresses.local


@pytest.fixture
def user(address, pieces, visitor):
    """With the example open."""
    user = visitor()
    user.open(address, pieces.open_example())
    return user
