"""From the symbols that vision detects to a `PrintedScore`. It knows nothing of the reference.

Places along a staff or a system are in staff spaces. A step is half a space, counted up from the middle line, and a
degree counts white keys (see `spelling`). A belief is a probability; one over a half is taken for a yes unless a
constant says otherwise.
"""
