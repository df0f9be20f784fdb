"""Every number in the model's score. Costs and bonuses are natural logs of odds."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Parameters:
    # A column's heads against an onset's notes
    missing_head: float = 0.09  # the chance that a head that was clearly seen is not in the reference
    tied_excuse: float = 0.9  # the chance that a tied head has no onset of its own
    small_excuse: float = 0.35  # the same, for a grace note
    least_chance: float = 0.045  # of finding a head's pitch in an onset picked at random
    chord_temper: float = 0.4  # the notes of a chord are far from independent
    unseen_note_cost: float = 0.8
    shown_gain: float = 1.2  # so that a head that is nearly sure shows its note in full
    long_grace_cost: float = 2.5
    shared_onset_cost: float = 0.8  # for a second column on one onset
    shared_onset_spaces: float = 2.4  # from the first, at most
    shared_evidence_share: float = 0.5

    # Onsets without a column. A plain note has weight 1.
    skipped_onset_cost: float = 2.3
    ornament_weight: float = 0.12
    repeated_weight: float = 0.55
    skipped_tremolo_cost: float = 0.7  # repeated chords are often printed as one, with a stroke through its stem
    stroke_trust_power: float = 0.2
    skipped_roll_share: float = 0.3
    skipped_spread_cost: float = 0.25
    rolled_presence: float = 0.6  # of a note in the other onsets of its rolled chord
    early_in_roll_cost: float = 8.0  # a chord takes the last onset of its roll, so that no other column takes the rest
    least_rolled_heads: float = 2.2

    # Spacing
    spacing_power: float = 0.45  # the gap between columns grows with about this power of the time between them
    spacing_weight: float = 1.4
    spacing_slack: float = 0.25
    spacing_cap: float = 0.8
    accidental_spaces: float = 0.8
    narrowest_spaces: float = 1.2
    crowding_cost: float = 1.5  # after Chen and Duan: for a long note with a short gap
    long_quarters: float = 0.9
    crowded_spaces: float = 1.9

    # Barlines
    barline_bonus: float = 0.9  # for a printed bar and one of the grid that open together
    true_grid_cost: float = 2.0  # for one that opens without the other, once the grid is known to be true

    # Jumps between phrases: forward, by what is printed there, and to anywhere
    repeat_cost: float = 0.0  # the reference plays the repeat that is printed here
    out_of_sight_cost: float = 2.0  # the picture's edge hides the end of one system or the start of the next
    double_bar_cost: float = 7.0  # a da capo, a coda, or repeat dots that were not seen
    forward_cost: float = 14.0
    anywhere_cost: float = 24.0
    backward_cost: float = 90.0  # in its place, unless a new piece or picture starts
    new_sheet_share: float = 0.7
    lateness_cost: float = 4e-4  # for each onset: among equal paths the earliest wins
    leap_cost: float = 2e-4  # and the first time through a repeat beats the second

    opening_bonus: float = 4.0  # for a system with a meter sign at the reference's start
    meterless_opening_bonus: float = 1.0
    faint_bonus: float = 0.4  # for each column of faint print, which often fits badly where it belongs
    closing_bonus: float = 3.0  # for a double barline at its end
    same_system_bonus: float = 1.5  # the rest of a system is seldom other music, unless it is a first ending
    pin_bonus: float = 30.0
    near_pin_bonus: float = 22.0
    astray_of_pin_cost: float = 0.05  # for each onset
    abutting_bonus: float = 8.0  # for a picture that goes on where another stops
    overlap_cost: float = 6.0  # for one that would show just what another does

    # Hypotheses: for a change along a staff where none was seen, and for each head
    clef_change_cost: float = 5.5
    octave_change_cost: float = 3.5
    transposition_cost: float = 7.0
    against_seen_clef_cost: float = 0.5
    against_usual_clef_cost: float = 0.05
    against_seen_octave_cost: float = 0.25
    misfit: float = 0.04  # the odds of a head whose pitch is not in its onset
    semitone_fit: float = 0.3
