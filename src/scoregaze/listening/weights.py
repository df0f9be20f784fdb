"""The follower's parameters. Scores and costs are natural logarithms of odds."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Weights:
    # Strikes
    missed: float = 0.2  # the odds of a chord's note that is not heard to start
    heard: float = 240.0  # and of one that surely is
    unexplained_cost: float = 1.1  # for each other note that starts
    slip: float = 0.08  # the share of that, for a note whose neighbour surely is
    onset_decay: float = 0.48  # from frame to frame
    skip_cost: float = 8.0
    # Sound, for each frame
    fit: float = 0.9  # if all that sounds is in the chord
    recall: float = 0.28  # if all of the chord sounds
    idle: float = 0.17  # if it is not this music
    # Timing, in logarithms of length
    spread: float = 0.22
    jitter_sec: float = 0.024
    odd_share: float = 0.036  # of lengths, which have a spread of 1 instead
    longest_late: float = 1.5  # a longer stop is no less likely
    entry_sec: float = 0.02
    drift: float = 0.065  # of the tempo, from chord to chord
    first_doubt: float = 0.6
    # Jumps
    jump_cost: float = 16.0
    rested_jump_cost: float = 7.8
    mid_bar_cost: float = 1.5
    far_cost: float = 1.0  # for each time that the distance grows by e
    ahead_cost: float = 2.0
    extra_cost: float = 3.7  # for a strike that is in no chord
    steadiness: float = 2.0  # by which a far place must be better before it is shown
    start_cost: float = 4.0  # from silence into the first chord
    alone_cost: float = 3.0  # for going to another row, such as one hand in place of both
