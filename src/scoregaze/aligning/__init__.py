"""Where what was seen meets the piece: a linear-chain CRF over columns of heads and the file's onsets.

Places along a system are in staff spaces, and times in quarter notes. A position counts the onsets that have gone by.
Scores and costs are log likelihood ratios against "this is other music". A belief is a probability, and one over a
half is taken for a yes unless a constant says otherwise.
"""
