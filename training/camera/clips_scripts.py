"""What happens in each clip."""

from training.camera.clips import TURN_SEC, Aim, Clip, Cover, Print

KEYS_Y = 230  # looking at the keys, in staff spaces under the centre of the music
SWING_SEC = 0.4

# When something begins in `practice` that a tracker must catch up with.
ARRIVAL_SEC, RETURN_SEC, TURNED_SEC, TURNED_BACK_SEC = 0.3, 2.8, 4 + TURN_SEC, 6 + TURN_SEC


def practice(spreads: list[list[Print]], space_px: float, **options: object) -> Clip:
    """The player looks up at the music, glances at the keys, turns the page, and turns back."""
    heights = [(0, KEYS_Y), (ARRIVAL_SEC, KEYS_Y), (ARRIVAL_SEC + SWING_SEC, 0), (2, 0), (2 + SWING_SEC, KEYS_Y)]
    heights += [(RETURN_SEC, KEYS_Y), (RETURN_SEC + SWING_SEC, 0), (7.5, 0)]
    aims = [Aim(time_sec, 0, y, space_px) for time_sec, y in heights]
    return Clip(spreads, aims, [(TURNED_SEC - TURN_SEC, 1), (TURNED_BACK_SEC - TURN_SEC, 0)], **options)


def covered(print_: Print, space_px: float, **options: object) -> Clip:
    """A hand lies on the page from the start and goes. Then a pencil comes, and the hand again."""
    covers = [Cover(-1, 1.5, -5, -15), Cover(2.5, 3.7, -20, -30, width=4), Cover(3.8, 5, 10, -5)]
    return Clip([[print_]], [Aim(0, space_px=space_px), Aim(5.5, space_px=space_px)], covers=covers, **options)


def leaning_in(print_: Print, space_px: float, **options: object) -> Clip:
    """From the whole page to a corner of it at three times the size, across, and back."""
    x, y = print_.size_spaces / 5
    aims = [(0, 0, 0, 1), (0.7, 0, 0, 1), (2, -x, -y, 3), (3.5, x, y, 3), (4.5, 0, 0, 1), (5, 0, 0, 1)]
    return Clip([[print_]], [Aim(*aim[:3], aim[3] * space_px) for aim in aims], **options)


def leaning_back(print_: Print, space_px: float, **options: object) -> Clip:
    """The page is first seen in part, from close by, and only at the end as a whole."""
    x, y = print_.size_spaces / 4
    aims = [(0, -x, -y, 3), (0.7, -x, -y, 3), (2, x, -y, 3), (3, x, 0, 3), (4, 0, 0, 1), (5, 0, 0, 1)]
    return Clip([[print_]], [Aim(*aim[:3], aim[3] * space_px) for aim in aims], **options)


def scanning(print_: Print, space_px: float, **options: object) -> Clip:
    """The gaze goes down a page that is taller than the frame, and then takes in all of it."""
    y = print_.size_spaces[1] / 6
    aims = [(0, 0, -y, 1), (0.7, 0, -y, 1), (2.2, 0, y, 1), (3, 0, y, 1), (4, 0, 0, 0.7)]
    return Clip([[print_]], [Aim(*aim[:3], aim[3] * space_px) for aim in aims], **options)
