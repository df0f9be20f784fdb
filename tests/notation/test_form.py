"""Bar numbers, ties, parts and the order of play, without pictures."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scoregaze.notation.form import believed_offsets, with_endings
from scoregaze.notation.reading import read_score
from scoregaze.notation.transcribing import transcribe
from scoregaze.repeats import Jump, order_of_play
from scoregaze.vision.vocabulary import Accidental, Kind
from tests.detections import mark, page
from tests.notation.writing import number, read, staff, voice

(PLAIN,) = read([staff("1", meter=(4, 4))]).bars
SIGNS = {"C": Jump.DA_CAPO, "S": Jump.DAL_SEGNO, "F": Jump.FINE, "T": Jump.TO_CODA, "%": Jump.SEGNO, "@": Jump.CODA}


def played(text):
    """A word is a bar: `(` and `)` are repeat signs, a digit opens an ending, and the rest are SIGNS."""
    words = text.split()
    bars = [
        replace(
            PLAIN,
            starts_piece=not index,
            repeat_start="(" in word,
            repeat_end=")" in word,
            signs=frozenset(SIGNS[sign] for sign in word if sign in SIGNS),
        )
        for index, word in enumerate(words)
    ]
    brackets = [next((int(sign) for sign in word if sign.isdigit()), None) for word in words]
    return "".join(map(str, order_of_play(with_endings(bars, brackets))))


@pytest.mark.parametrize(
    ("text", "order"),
    [
        ("- ) - )", "01012323"),
        ("- ( ) -", "012123"),
        ("- 1 ) 2 ( )", "0120345" + "45"),
        ("- 1) - -", "01023"),
        ("- 1) 2) 3", "010203"),
        ("- F - C", "012301"),
        ("- )F ( )C", "0101232301"),
        ("- % T S @ -", "01231245"),
        ("- % @ S @", "012314"),
        ("- 1) 2F C", "0102302"),
    ],
)
def test_repeats_endings_and_jumps_are_taken(text, order):
    assert played(text) == order


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.text("()12CSFT%@", min_size=1, max_size=3), min_size=1, max_size=10))
def test_any_jumble_of_signs_ends_and_plays_every_bar(words):
    order = played(" ".join(words))
    assert set(order) == set(map(str, range(len(words)))) and len(order) < 100


def test_a_pickup_is_bar_0_and_a_long_rest_counts_its_bars():
    bars = read([staff("4", "2 2", [number(Kind.MULTI_REST, 30, 12)], "2 2", "2 2", meter=(4, 4))]).bars
    assert [bar.number for bar in bars] == [0, 1, 2, 14, 15] and not any(bar.is_flagged for bar in bars)


def test_printed_numbers_are_followed_where_they_agree():
    systems = [[[*staff("2 2", "2 2"), number(Kind.BAR_NUMBER, 1, printed)]] for printed in (41, 43, 85, 47)]
    assert [bar.number for bar in read(*systems).bars] == list(range(41, 49))


def test_numbers_whose_first_digit_is_hidden_agree_with_the_count():
    believed = believed_offsets([1, 5, 9, 13, 17], [None, 5, 9, 3, 7], [True] * 5, is_anchored=True)
    assert believed == {1: 0, 2: 0, 3: 0, 4: 0}


def test_a_tie_carries_its_sharp_to_the_next_system():
    first, second = voice("2 2"), voice("2 2")
    first[1]["accidental"][:] = [one == Accidental.SHARP for one in Accidental]
    first[1]["ties_on"], second[0]["tied"] = 0.9, 0.4
    bars = read([staff(first, meter=(4, 4))], [staff(second)]).bars
    notes = [event.notes[0] for bar in bars for event in bar.voices[0].events]
    assert [(note.pitch, note.ties_on, note.is_tied) for note in notes] == [
        (71, False, False),
        (72, True, False),
        (72, False, True),
        (71, False, False),
    ]


def test_a_piano_introduction_keeps_its_part():
    singer = [mark(Kind.STAFF_START, 0), *staff("1")]
    piano = [
        [mark(Kind.STAFF_START, 0, braced_down=1), *staff("1")],
        [mark(Kind.STAFF_START, 0, braced_up=1), *staff("1", clef=Kind.F_CLEF)],
    ]
    transcription = read(piano, [singer, *piano])
    assert transcription.parts == (range(1), range(1, 3))
    assert [bar.staves for bar in transcription.bars] == [(1, 2), (0, 1, 2)]


def test_faint_print_is_flagged_and_stripes_without_clefs_are_not_read():
    music = staff("4 4 4 4", "2 2", meter=(4, 4))
    faint, stripes = (replace(page([marks]), problem="unreadable") for marks in (music, music[1:]))
    assert [bar.is_flagged for bar in transcribe(read_score([[faint, stripes]])).bars] == [True, True]
