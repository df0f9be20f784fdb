"""The bundled example: Petzold's Minuet in G, as a simulated photo and a MIDI file that plays the repeats."""

from pathlib import Path

PHOTO = Path(__file__).with_name("minuet.jpg")
MIDI = Path(__file__).with_name("minuet.mid")
