"""Compares an alignment with the truth about a score of our own."""

import scoregaze
from training.camera.made import engrave, sounds_right
from training.music.score import midi_bytes


def systems(alignment):
    return [system for page in alignment.pages for system in page.systems]


def paired(sheets, alignment):
    """The reported note, or None, for every printed head."""
    return {
        name: notes.get(name)
        for sheet, page in zip(sheets, alignment.pages, strict=True)
        for notes in [sheet.pair(page)]
        for name in sheet.heads_px
    }


def share(notes, heads, is_right):
    return sum(bool(is_right(note, heads[name])) for name, note in notes.items()) / len(notes)


def aligned(score, order=None, rewrite=None, meter="as printed", lead_in=0, style=None, **options):
    """Engraves a score and aligns it with its own performance. Returns the alignment, notes and true heads."""
    sounds, heads = score.perform(order, lead_in)
    sheets = engrave(score, **(style or {}))
    midi = midi_bytes(rewrite(sounds) if rewrite else sounds, score.meter if meter == "as printed" else meter)
    alignment = scoregaze.align([sheet.pixels for sheet in sheets], midi, **options)
    return alignment, paired(sheets, alignment), heads


def assert_all_right(notes, heads, at_least=0.98):
    assert share(notes, heads, sounds_right) >= at_least
    found = {name: note for name, note in notes.items() if note}
    assert share(found, heads, lambda note, head: (note.name, note.clef) == (head.name, head.clef)) >= at_least
    assert share(found, heads, lambda note, head: note.measure == head.bar) == 1
