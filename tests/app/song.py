"""A dense song of several pages, engraved into a PDF. The voice rests in the first two bars."""

from dataclasses import dataclass
from pathlib import Path

from tests.app.stored import pdf_of
from training.camera.made import engrave
from training.music.compose import random_score
from training.music.score import Part, Sound, midi_bytes

BARS, BAR_SEC = 40, 2
VOICE, RIGHT_HAND, LEFT_HAND = range(3)


@dataclass(frozen=True)
class Song:
    pdf: Path
    midi: Path
    sounds: list[Sound]

    def pitches(self, bar, *staves):
        """In order of time."""
        own = [one for one in self.sounds if one.start // 4 == bar - 1 and one.staff in staves]
        return [one.pitch for one in sorted(own, key=lambda one: (one.start, one.pitch))]

    def keys(self, *bars, staves=(VOICE, RIGHT_HAND, LEFT_HAND), from_sec=0):
        """These bars, played one after another without a fault."""
        return sorted(
            [from_sec + BAR_SEC * (place + one.start % 4 / 4), one.pitch]
            for place, bar in enumerate(bars)
            for one in self.sounds
            if one.start // 4 == bar - 1 and one.staff in staves
        )

    def file(self, folder, sounds):
        (path := folder / "other.mid").write_bytes(midi_bytes(sounds))
        return path


def write_song(folder):
    score = random_score(8, BARS, [Part("treble", -3), Part("treble", -3), Part("bass", -3)])
    score.has_piano = True
    for bar in score.bars[:2]:
        bar.staves = ["r:1", *bar.staves[1:]]
    song = Song(folder / "song.pdf", folder / "song.mid", score.perform()[0])
    song.pdf.write_bytes(pdf_of(*(sheet.pixels for sheet in engrave(score))))
    song.midi.write_bytes(midi_bytes(song.sounds))
    return song
