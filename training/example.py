"""Encodes, engraves and photographs the example that ships in the package."""

import cv2
import numpy as np

from scoregaze.example import MIDI, PHOTO
from training.camera.ageing import lettering, stamp
from training.camera.scenes import photograph
from training.engraving.verovio_pages import Engraving
from training.music.score import Bar, Part, Score, midi_bytes
from training.music.score_mei import mei_of

# The Minuet in G from Anna Magdalena Bach's notebook of 1725, with the left hand as a single voice.
BARS = """
D5:4 G4:8 A4:8 B4:8 C5:8     | G3+B3+D4:2 A3:4
D5:4 G4:4 G4:4               | B3:2.
E5:4 C5:8 D5:8 E5:8 F#5:8    | C4:2.
G5:4 G4:4 G4:4               | B3:2.
C5:4 D5:8 C5:8 B4:8 A4:8     | A3:2.
B4:4 C5:8 B4:8 A4:8 G4:8     | G3:2.
F#4:4 G4:8 A4:8 B4:8 G4:8    | D4:4 B3:4 G3:4
B4:8g A4:2.                  | D4:4 D3:8 C4:8 B3:8 A3:8
D5:4 G4:8 A4:8 B4:8 C5:8     | B3:2 A3:4
D5:4 G4:4 G4:4               | G3:4 B3:4 G3:4
E5:4 C5:8 D5:8 E5:8 F#5:8    | C4:2.
G5:4 G4:4 G4:4               | B3:4 C4:8 B3:8 A3:8 G3:8
C5:4 D5:8 C5:8 B4:8 A4:8     | A3:2 F#3:4
B4:4 C5:8 B4:8 A4:8 G4:8     | G3:2 B3:4
A4:4 B4:8 A4:8 G4:8 F#4:8    | C4:4 D4:4 D3:4
G4:2.                        | G3:2 G2:4
B5:4 G5:8 A5:8 B5:8 G5:8     | G3:2.
A5:4 D5:8 E5:8 F#5:8 D5:8    | F#3:2.
G5:4 E5:8 F#5:8 G5:8 D5:8    | E3:4 G3:4 E3:4
C#5:4 B4:8 C#5:8 A4:4        | A3:2 A2:4
A4:8 B4:8 C#5:8 D5:8 E5:8 F#5:8 | A3:2.
G5:4 F#5:4 E5:4              | B3:4 D4:4 C#4:4
F#5:4 A4:4 C#5:4             | D4:4 F#3:4 A3:4
D5:2.                        | D4:4 D3:4 C4:4
D5:4 G4:8 F#4:8 G4:4         | B3:4 D4:4 B3:4
E5:4 G4:8 F#4:8 G4:4         | C4:4 E4:4 C4:4
D5:4 C5:4 B4:4               | B3:4 A3:4 G3:4
A4:8 G4:8 F#4:8 G4:8 A4:4    | D4:2 r:4
D4:8 E4:8 F#4:8 G4:8 A4:8 B4:8 | D3:2 F#3:4
C5:4 B4:4 A4:4               | E3:4 G3:4 F#3:4
B4:8 D5:8 G4:4 F#4:4         | G3:4 B2:4 D3:4
B3+D4+G4:2.                  | G3:4 D3:4 G2:4
"""
ORDER = [*range(16)] * 2 + [*range(16, 32)] * 2
STYLE = (
    {
        "font": "Leipzig",
        "pageWidth": 1960,
        "header": "none",
        "pageHeight": 2720,
        "spacingLinear": 0.27,
        "spacingStaff": 8,
        "spacingSystem": 8,
        "minLastJustification": 0,
    }
    | {f"pageMargin{side}": 120 for side in ("Left", "Right", "Bottom")}
    | {"pageMarginTop": 330}
)
LAMPLIGHT_BGR = (0.88, 0.96, 1.0)
SEED = 2


def minuet() -> Score:
    bars = [Bar(line.split("|")) for line in BARS.strip().splitlines()]
    bars[15].right, bars[16].left, bars[31].right = "rptend", "rptstart", "rptend"
    return Score((Part("treble", 1), Part("bass", 1)), bars, (3, 4))


if __name__ == "__main__":
    score = minuet()
    MIDI.write_bytes(midi_bytes(score.perform(ORDER)[0], score.meter))
    page = Engraving(mei_of(score), STYLE).page_with_heads(1, "C059", space_px=20)[0]
    ink = 1 - page.pixels / np.float32(255)
    stamp(ink, lettering("Minuet in G", "C059-Bold.otf", 92), ink.shape[1] / 2, 170)
    stamp(ink, lettering("Christian Petzold", "C059-Italic.otf", 44), ink.shape[1] - 320, 280)
    page.pixels = (255 - 255 * ink).astype(np.uint8)
    grey, _ = photograph(np.random.default_rng(SEED), page, (1500, 2000), space_px=11.5, turn_rad=0.025, blur_px=0.55)
    exposed = np.minimum(grey[..., None] * (232 / np.percentile(grey, 90)) * LAMPLIGHT_BGR, 255)
    cv2.imwrite(str(PHOTO), exposed.astype(np.uint8), (cv2.IMWRITE_JPEG_QUALITY, 78))
