"""Makes the sound that the notes network learns from, and that the followers are tested on."""
