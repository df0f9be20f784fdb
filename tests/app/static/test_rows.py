"""A dense song of several pages on phones and tablets, in a real browser."""

from playwright.sync_api import expect

from scoregaze.app.server import serving
from tests.app.song import BARS
from tests.app.stored import first_bars, ok

# The heads with no name in their column, and the names that are cut, cover another or reach another staff's notes.
FAULTS = """async () => {
  const {noteName} = await import("./core/names.js");
  return spied.session.music.sheets.flatMap(({crop, labels, systems: [system]}) => {
    const [heads, names] = [system.bars.flatMap((bar) => bar.heads), labels.filter(({colour}) => colour === "name")];
    const isNamed = (head) => names.some(({text, staff, place}) =>
      text === noteName(head.name, "solfege") && staff === head.staff && Math.abs(place[0] - head.x) < 2 * system.space);
    const isCut = ({place: [x, y], width, size}) =>
      x - width / 2 < crop.left - 0.01 || x + width / 2 > crop.right + 0.01 || y - size / 2 < crop.top || y + size / 2 > crop.bottom;
    const covers = (one) => names.some((other) => other !== one &&
      Math.abs(one.place[0] - other.place[0]) < 0.45 * (one.width + other.width) && Math.abs(one.place[1] - other.place[1]) < 0.8 * one.size);
    const strays = ({staff, place: [, y], size}) => staff && heads.some((head) => head.staff > staff && head.y < y + size);
    return [...heads.filter((head) => !isNamed(head)).map(({name}) => name), ...names.filter((one) => isCut(one) || covers(one) || strays(one)).map(({text}) => text)];
  });
}"""  # noqa: E501
OVERFLOWS = """[...document.querySelectorAll(".bar button, .dock button")].some((one) => {
  const {left, right, width} = one.getBoundingClientRect();
  return width && (left < 0 || right > innerWidth);
})"""
TOP = "document.querySelector('.stand').scrollTop"


def test_every_name_is_whole_and_by_its_note_and_the_controls_fit(singer):
    user = singer(320, 640)
    user.press("Show")
    user.press("do re mi")
    user.press("Close")
    for enter in (lambda: user.mode("Play"), lambda: user.mode("Quiz"), user.correct, lambda: user.mode("Listen")):
        enter()
        assert not user.page.evaluate(OVERFLOWS)
    for width in (320, 820):
        user.page.set_viewport_size({"width": width, "height": 1000})
        user.until(f"spied.session.music.sheets[0].kind === '{'wrapped' if width < 600 else 'strip'}'")
        assert user.page.evaluate(FAULTS) == []
    head = user.heads(4)[0]  # whose staff has been moved down
    user.tap(head)
    assert user.heard(1) == [(0, head["pitch"])]


def test_a_wrapped_row_has_its_signs_and_its_number_is_its_own(singer, address):
    user = singer(390, 800)
    number, label, headers = user.page.evaluate("""() => {
      const {systems: [{bars}], labels, tiles} = spied.session.music.sheets[1];
      return [bars[0].number, labels[0].text, tiles.filter(({across}) => across).length];
    }""")
    assert number > 1 and (label, headers) == (str(number), 3)
    user.correct()
    user.tap(
        user.middle(number)
        | {"y": user.sheet["systems"][0]["staves"][2]["lines"][0][0][1] - 2 * user.heads(1)[0]["size"]}
    )
    user.press("Renumber")
    user.page.get_by_label("Number of this bar").fill("50")
    user.press("Save")
    user.page.get_by_text("This line is now").wait_for()
    assert first_bars(ok(address, "GET", f"/api/pieces/{user.page.url.partition('#')[2]}"))[0] == 51 - number
    user.press("Lines")
    expect(user.page.get_by_role("button", name="set by you")).to_contain_text("Page 1, line 1")


def test_the_place_outlasts_turning_the_phone_and_closing_the_piece(singer):
    user = singer(390, 800)
    user.go_to(BARS + 1)
    expect(user.page.get_by_role("alert")).to_contain_text(f"bars 1 to {BARS}")
    user.go_to(30)
    user.until(f"{TOP} > 1000")
    user.page.wait_for_timeout(100)
    for _ in range(2):
        user.turn_phone()
        assert min(abs(bar - 30) for bar in user.bars_in_view()) <= 1
    user.page.reload()
    user.wait_for_music()
    assert 30 in user.bars_in_view()


def test_scrolling_ahead_is_left_alone_and_a_resting_finger_does_nothing(singer):
    user = singer(390, 800, has_touch=True, is_mobile=True)
    devtools, (x, y) = user.page.context.new_cdp_session(user.page), user.locate(user.middle(1))
    for kind, points in (("Start", [{"x": x, "y": y}]), ("Move", [{"x": x + 18, "y": y + 3}]), ("End", [])):
        devtools.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
        user.page.wait_for_timeout(350)
    assert user.page.evaluate("[spied.session.loop, spied.strings.length]") == [None, 0]
    user.press("Play")
    user.page.mouse.move(200, 300)
    user.page.mouse.wheel(0, 1500)
    expect(user.page.get_by_role("button", name="Back to the music")).to_be_visible()
    assert user.page.evaluate(TOP) > 1000
    user.press("Back to the music")
    user.until(f"{TOP} < 600")


def test_a_page_says_that_it_is_loading_or_what_to_do(address, pieces, visitor, song):
    user, held = visitor(), []
    user.page.route("**/pages/*", lambda route: held.append(route))
    user.page.goto(f"{address}#{pieces.open_files([song.pdf, song.midi])}")
    said = "getComputedStyle(document.querySelector('.sheet') ?? document.body, '::after').content"
    user.until(f"{said}.includes('Loading')")
    user.page.wait_for_timeout(100)
    for route in held:
        route.abort()
    user.until(f"{said}.includes('reload')")


def test_a_phone_is_told_that_this_is_music_and_is_kept_awake_after_a_tap(address, pieces, visitor):
    user = visitor(390, 800)
    user.page.add_init_script("navigator.audioSession = {type: 'auto'}; spied.needsTap = true")
    user.page.goto(f"{address}#{pieces.open_example()}")
    user.press("Play")
    user.until("spied.wakeLocks === 1 && navigator.audioSession.type === 'playback'")


def test_a_double_click_makes_one_piece_and_a_saved_one_opens_again(address, pieces, visitor, tmp_path):
    user = visitor()
    user.page.goto(address)
    user.page.get_by_role("button", name="Try the example").dblclick()
    user.press("All pieces")
    with user.page.expect_download() as saved:
        user.press("Save all")
    saved.value.save_as(path := tmp_path / saved.value.suggested_filename)
    (listed,) = pieces.store.listed()
    pieces.store.delete(listed.record.id)
    user.choose_files("Choose files", [path])
    expect(user.page.get_by_role("heading", name="Minuet in G")).to_be_visible()


def test_the_pupils_file_shows_its_pages_without_scripts(address, pieces, visitor, song, tmp_path):
    (path := tmp_path / "pupil.html").write_bytes(
        ok(address, "GET", f"/api/pieces/{pieces.open_files([song.pdf])}/export")
    )
    page = visitor(java_script_enabled=False).page
    page.goto(path.as_uri())
    expect(page.get_by_role("img", name="Page 2")).to_be_visible()


def test_an_expired_link_says_what_to_do(pieces, visitor):
    with serving(pieces, 0, "127.0.0.1") as addresses:
        page = visitor(ignore_https_errors=True).page
        page.goto(addresses.lan + "old")
        expect(page.get_by_role("heading")).to_have_text("This link has expired")
