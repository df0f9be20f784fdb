"""The piece: from a MIDI file to notes, onsets and bars. Nothing here knows of pixels."""
