"""From the symbols that vision detects to a `PrintedScore`. It knows nothing of the reference."""
