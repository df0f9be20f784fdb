"""When each chord and rest of a bar starts, and how long it lasts."""
