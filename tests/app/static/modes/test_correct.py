"""Correcting the reading, in a real browser."""

import cv2
from playwright.sync_api import expect

from scoregaze.app.pieces import Pieces
from scoregaze.app.server import serving
from scoregaze.app.store import Store
from tests.app.driving import MARKUP
from tests.app.hearing import BAR_SEC, assert_hears, in_file
from tests.app.song import BARS, LEFT_HAND, RIGHT_HAND
from tests.app.stored import first_bars, ok, paint_out, store_old_piece
from training.camera.made import engrave
from training.music.compose import random_score
from training.music.score import midi_bytes


def test_corrections_loops_and_names_outlive_the_server(pieces, visitor):
    with serving(pieces, 0) as addresses:
        user, piece = visitor(), pieces.open_example()
        user.open(addresses.local, piece)
        user.drag(user.middle(2), user.middle(3))
        user.press("Bars 2–3")  # noqa: RUF001
        user.press("Keep…")
        user.page.get_by_label("Name", exact=True).fill(MARKUP)
        user.press("Save")
        expect(user.page.get_by_text(f"Kept “{MARKUP}”")).to_be_visible()
        user.press("More")
        user.press("Correct the reading")
        moved, removed = user.heads(2)[0], user.heads(4)[0]
        there = moved | {"x": moved["x"] + 48}
        with user.page.expect_response(lambda response: response.request.method == "POST"):
            user.drag(moved, there)
        user.tap(removed)
        user.press("Remove")
        expect(user.page.get_by_role("button", name="Restore")).to_be_visible()
        user.tap(user.middle(7))  # lets go of the head
        user.tap(user.middle(7))
        user.press("Renumber")
        user.page.get_by_label("Number of this bar").fill("8")
        user.press("Save")
        expect(user.page.get_by_text("This line is now bars 7")).to_be_visible(timeout=20_000)

    with serving(Pieces(Store(pieces.store.folder)), 0) as addresses:
        user = visitor()
        user.page.goto(addresses.local)
        user.press("More for Minuet in G")
        user.press("Rename")
        user.page.get_by_label("Title").fill(MARKUP)
        user.press("Save")
        user.page.get_by_role("link", name=MARKUP).click()
        user.look(addresses.local)
        second = user.sheet["systems"][1]
        assert (second["first_measure"], second["numbering"]) == (7, "pinned")
        user.tap(there)
        assert user.heard(1) == [(0, moved["pitch"])]
        user.tap(removed)  # now only a place in its bar
        user.press("Pause")
        user.press("Loop")
        user.press(MARKUP)
        expect(user.page.get_by_role("button", name="Stop looping")).to_be_visible()
        user.press("More")
        with user.page.expect_download() as download:
            user.press("Save or send")
            user.press("Save: A page for any browser")
        saved = download.value.path().read_text()
        assert '"removed":true' in saved and MARKUP not in saved
        user.press("Close")
        user.press("More")
        user.press("Delete")
        user.press("Delete")
        expect(user.page.get_by_text("Tap the paper to hear it")).to_be_visible()
        user.press(f"Erase {MARKUP}")
        user.press("Erase")
        expect(user.page.get_by_text("Deleted pieces")).to_have_count(0)
        assert not any((pieces.store.folder / "pieces").iterdir())


def test_a_system_that_fits_two_places_moves_to_the_bar_that_is_given(address, pieces, visitor, tmp_path):
    passage, between = random_score(1, bars=4), random_score(2, bars=6)
    whole = random_score(1, bars=4)
    passage.bars[-1].right = between.bars[-1].right = whole.bars[-1].right = between.bars[0].right
    whole.bars = [*passage.bars, *between.bars, *passage.bars]
    (tmp_path / "whole.mid").write_bytes(midi_bytes(whole.perform()[0]))
    cv2.imwrite(str(tmp_path / "passage.png"), engrave(passage, pageWidth=2600, pageHeight=700)[0].pixels)
    user = visitor()
    user.open(address, pieces.open_files([tmp_path / "passage.png", tmp_path / "whole.mid"]))
    before = user.sheet["systems"][0]
    bar = 11 if before["start"] == 0 else 1
    user.correct()
    user.pin(1, bar)
    user.look(address)
    assert user.sheet["systems"][0]["start"] != before["start"]


def test_quick_nudges_add_up_and_two_tabs_keep_each_others_corrections(user, address, visitor):
    other = visitor()
    other.open(address, piece := user.page.url.partition("#")[2])
    for one, line, bar in [(user, 2, 56), (other, 4, 87)]:
        one.correct()
        one.pin(line, bar)
    user.tap(user.heads(2)[0])
    user.page.evaluate("for (let i = 0; i < 8; i++) dispatchEvent(new KeyboardEvent('keydown', {key: 'ArrowRight'}))")
    user.page.keyboard.press("Delete")
    other.tap(other.heads(4)[0])
    other.press("Remove")
    for one in (user, other):
        expect(one.page.get_by_role("button", name="Remove", exact=True)).to_have_count(0, timeout=20_000)
    kept = ok(address, "GET", f"/api/pieces/{piece}")
    assert sorted((head["along"], head["removed"]) for head in kept["heads"]) == [(0, True), (2, True)]
    assert first_bars(kept) == [51, 56, 61, 87, 93, 99]


def test_a_piece_of_the_first_format_opens_with_its_pins_heads_and_loops_in_force(pieces, address, visitor):
    user = visitor()
    user.open(address, store_old_piece(pieces))
    assert [system["first_measure"] for system in user.sheet["systems"]] == [1, 6, 11, 117, 123, 129]
    user.press("Check")
    expect(user.page.get_by_text("Used for line 4.")).to_be_visible()
    user.press("Yes")
    expect(user.page.get_by_text("All your corrections are in use.")).to_be_visible()
    user.press("Close")
    user.press("Done")
    moved, removed = user.heads(2)[0], user.heads(4)[0]
    user.tap(moved | {"x": moved["x"] + 3 * moved["size"]})
    assert user.heard(1) == [(0, 59)]
    user.tap(removed)  # now only a place in its bar, so the bar plays
    user.press("Pause")
    user.forget_sounds()
    user.press("Loop")
    user.press("The run")
    expect(user.page.get_by_role("button", name="Bars 3\N{EN DASH}4")).to_be_visible()
    assert_hears(user, in_file(2 * BAR_SEC, 3 * BAR_SEC))


def test_corrections_that_no_longer_apply_are_shown_and_can_be_removed(pieces, address, visitor):
    piece = store_old_piece(pieces)
    Pieces(pieces.store).read(piece)
    paint_out(pieces, piece, 3)
    (head, *_) = ok(address, "GET", f"/api/pieces/{piece}")["heads"]
    ok(address, "POST", f"/api/pieces/{piece}/heads", head | {"x": 5})
    user = visitor()
    user.open(address, piece)
    expect(user.page.get_by_role("alert")).to_contain_text("2 of your corrections")
    user.press("Check")
    expect(user.page.locator(".item small")).to_contain_text(["line is no longer found", "no note is found"])
    user.press("Remove: Bar 117, on minuet.jpg")
    expect(user.page.locator(".item")).to_have_count(1)


def test_a_wrong_length_makes_its_bar_unsure_and_the_quiz_avoids_it(singer, song):
    user = singer(390, 800, midi=None)
    head = next(one for one in user.heads(4) if one["staff"] == LEFT_HAND)
    flagged = "spied.session.music.bars.flatMap(({number, sent}) => sent.flagged ? number : [])"
    unsure = user.page.evaluate(flagged)
    user.correct()
    user.tap(head)
    user.page.get_by_label("Length").select_option("Whole")
    user.until(f"{flagged}.includes(4)")
    assert user.heard(2)  # the head, and then its bar
    user.tap(user.middle(4))
    user.forget_sounds()
    user.press(f"Next of {len(unsure) + 1} unsure")
    assert min([4, *unsure]) in user.bars_in_view() and user.heard(1)
    asked = """async () => {
      const {askable} = await import("./modes/questions.js");
      return askable(spied.session.music.heads).map(({bar}) => bar.number);
    }"""
    assert set(user.page.evaluate(asked)) == set(range(1, BARS + 1)) - {4, *unsure}
    user.tap(head)
    user.press("Tie or triplet")
    user.page.get_by_label("One of a triplet").click()
    user.until("spied.session.piece.heads[0].triplet")
    user.press("Restore")
    user.until(f"!{flagged}.includes(4)")


def test_a_key_a_meter_and_a_repeat_are_chosen_for_a_bar_and_heard(singer, song):
    user = singer(midi=None)
    bar = "spied.session.music.bars[0]"
    user.correct()

    def choose(act, outcome):
        user.page.evaluate(f"spied.session.mode.tap({{bar: {bar}}})")
        user.forget_sounds()
        act()
        user.until(outcome)

    signs = f"{bar}.system.sent.signs[0]"
    choose(lambda: user.page.get_by_label("Key", exact=True).select_option("4 flats"), f"{signs}.key === -4")
    wanted = sorted(pitch - (pitch % 12 == 2) for pitch in song.pitches(1, RIGHT_HAND, LEFT_HAND))
    assert (
        sorted(pitch for _, pitch in user.heard(len(wanted)))
        == wanted
        != sorted(song.pitches(1, RIGHT_HAND, LEFT_HAND))
    )
    choose(lambda: user.page.get_by_label("Meter").select_option("2/2"), f"{signs}.meter[1] === 2")
    choose(user.page.get_by_label("A repeat ends here").click, f"{bar}.passes.length === 2")
    choose(lambda: user.press("Restore"), f"{bar}.passes.length === 1 && {signs}.key === -3")
