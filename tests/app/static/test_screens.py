"""Bringing, removing and repairing pieces and their files, in a real browser."""

import re

import numpy as np
from playwright.sync_api import expect

from scoregaze.app.server import serving
from scoregaze.example import MIDI
from tests.app.driving import MARKUP, png, upload
from tests.app.stored import first_bars, made_up_files, ok, pdf_of
from training.camera.made import engrave
from training.music.compose import random_score
from training.music.score import midi_bytes


def test_each_file_gets_a_verdict_and_pages_sort_themselves(address, visitor):
    score = random_score(3, bars=14)
    first, second = engrave(score, pageHeight=1100)[:2]
    user = visitor()
    user.page.goto(address)
    blank = np.full((600, 800), 230, np.uint8)
    files = [png("b.png", second.pixels), png(MARKUP, blank), png("a.png", first.pixels), upload("x.jpg", b"text")]
    user.choose_files("Choose files", files)
    expect(user.page.get_by_role("alert")).to_contain_text("x.jpg: not a picture or PDF", timeout=20_000)
    expect(user.page.get_by_role("link", name="Mutopia Project")).to_be_visible()
    user.choose_files("Choose", [upload("made_up.mid", midi_bytes(score.perform()[0]))])
    expect(user.page.locator(".tile strong")).to_have_text(["a.png", "b.png", MARKUP], timeout=20_000)
    expect(user.page.locator(".tile span")).to_contain_text(["Bars 1", "Bars", "No staves seen"])
    user.press("Practise")
    expect(user.page.locator(".sheet")).to_have_count(2)
    expect(user.page.get_by_role("heading")).to_have_text("Made up")


def test_a_photo_is_taken_with_the_camera(address, visitor):
    user = visitor()
    user.page.goto(address)
    user.choose_files("Choose files", [MIDI])
    expect(user.page.get_by_text("minuet.mid")).to_be_visible()
    user.press("Take photos")
    user.press("Take photo")
    expect(user.page.get_by_role("status")).to_contain_text("Bars 1", timeout=20_000)


def files_by_title(address):
    return {piece["title"]: piece["files"] for piece in ok(address, "GET", "/api/pieces")["pieces"]}


def test_another_pieces_files_dropped_on_an_open_piece_leave_it_alone(user, address, tmp_path):
    user.drop(made_up_files(tmp_path, 1, "air"))
    user.press("Open as a new piece")
    expect(user.page).to_have_title("Air", timeout=20_000)
    assert files_by_title(address) == {"Minuet in G": ["minuet.jpg", "minuet.mid"], "Air": ["air.png", "air.mid"]}


def test_two_pieces_dropped_at_once_each_get_their_own_pages(address, visitor, tmp_path):
    (air_page, air), (jig_page, jig) = made_up_files(tmp_path, 1, "air"), made_up_files(tmp_path, 2, "jig")
    user = visitor()
    user.page.goto(address)
    user.choose_files("Choose files", [jig_page, air, air_page, jig.rename(tmp_path / "jig.dat")])
    expect(user.page.get_by_text("Added 2 pieces.")).to_be_visible(timeout=20_000)
    assert files_by_title(address) == {"Air": ["air.png", "air.mid"], "Jig": ["jig.png", "jig.dat"]}


def test_one_page_of_a_pdf_is_removed_and_put_back_with_its_corrections(pieces, address, visitor):
    score, piece = random_score(3, bars=14), pieces.store.create().id
    path, book = f"/api/pieces/{piece}", pdf_of(*(sheet.pixels for sheet in engrave(score, pageHeight=1100)[:2]))
    ok(address, "POST", f"{path}/files?name=a.mid", midi_bytes(score.perform()[0]))
    first, second = (page["key"] for page in ok(address, "POST", f"{path}/files?name=a.pdf", book)["pages"])
    pins = [{"page": second, "system": 0, "bar": 90}, {"page": first, "system": 0, "bar": 40}]
    ok(address, "PATCH", path, {"pins": pins})
    user = visitor()
    user.page.goto(f"{address}#{piece}/pages")
    user.press("Remove a.pdf, page 1")
    expect(user.page.locator(".tile strong")).to_have_text(["a.pdf, page 2"])
    left = ok(address, "GET", path)
    assert left["pins"] == pins[:1] and first_bars(left)[0] == 90
    user.page.reload()
    user.press("Put back a.pdf, page 1")
    expect(user.page.locator(".tile span")).to_contain_text(["Bars 40", "Bars 90"])


def test_a_damaged_piece_is_repaired_and_a_deleted_one_comes_back(pieces, address, visitor):
    (pieces.store.folder_of(pieces.open_example()) / "piece.json").write_text("")
    user = visitor()
    user.page.goto(address)
    expect(user.page.locator(".item")).to_contain_text(re.compile("Minuet in G: damaged.*minuet.jpg, minuet.mid"))
    user.press("Repair")
    user.press("More for Minuet in G")
    user.press("Delete")
    user.press("Delete")
    expect(user.page.locator(".tile")).to_have_count(0)
    user.press("Undo")
    expect(user.page.get_by_role("link", name="Minuet in G")).to_be_visible()


def test_pages_without_a_file_are_put_in_order_and_a_wrong_page_says_what_to_do(address, pieces, visitor, tmp_path):
    (air_page, air), (jig_page, _) = made_up_files(tmp_path, 1, "air"), made_up_files(tmp_path, 2, "jig")
    user = visitor(320, 640)
    user.page.goto(f"{address}#{pieces.open_files([air_page, jig_page])}/pages")
    user.press("Move jig.png earlier")
    expect(user.page.locator(".tile strong")).to_have_text(["jig.png", "air.png"])
    user.choose_files("Choose", [air])
    expect(user.page.locator(".tile .bad")).to_contain_text("Remove this page, or replace", timeout=20_000)


def test_a_stopped_camera_or_server_says_what_to_do(known_pieces, visitor):
    user = visitor()
    with serving(known_pieces, 0) as addresses:
        user.open(addresses.local, known_pieces.open_example())
        user.press("Live camera")
        user.until("document.querySelector('.advice')?.hidden")
        user.page.evaluate("document.querySelector('video').srcObject.getTracks()[0].dispatchEvent(new Event('ended'))")
        expect(user.page.get_by_role("alert")).to_contain_text("close it and open it again")
        user.press("Live camera")
    user.press("More")
    user.press("Past performances")
    expect(user.page.get_by_role("alert").last).to_contain_text("Start “scoregaze serve” on the computer")
    user.errors.clear()
