"""Links a `PrintedScore` with a `Reference`: `model` scores paths, `search` finds the best, and `bars` and `notes`
read times and notes off it.

Places along a system are in staff spaces, and times in quarter notes. A position counts the onsets that have gone by.
"""
