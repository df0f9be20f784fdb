"""Simulated video with exact truth: a head-worn camera before music on a piano's desk.

The world is a plane, measured in staff spaces. It is filmed with perspective, a rolling shutter, motion blur,
changing exposure and grain. The paper in it is bent, breathes a little, and can be turned over or covered.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from training.camera import clutter, lens
from training.camera.ageing import noise
from training.camera.lens import View

FPS = 30
READOUT_SEC = 0.025  # from the top row to the bottom one
SHUTTER_SEC = 0.012
GRID_PX = 8
DESK_SPACES = 1024
DESK_PX_PER_SPACE = 2
TURN_SEC = 0.5


@dataclass(frozen=True)
class Print:
    """A page, or a photo of one, with the truth about its heads."""

    reflectance: np.ndarray  # uint8
    space_px: float
    heads_px: np.ndarray
    pitches: np.ndarray

    @property
    def size_spaces(self) -> np.ndarray:
        return np.array(self.reflectance.shape[::-1]) / self.space_px

    @cached_property
    def halvings(self) -> list[np.ndarray]:
        halvings = [np.maximum(self.reflectance, 1)]  # 0 stands for no paper
        for _ in range(4):
            halvings.append(cv2.pyrDown(halvings[-1]))
        return halvings


@dataclass(frozen=True)
class Aim:
    """Where the camera looks at one time, from the centre of the music, and how large a staff space is."""

    time_sec: float
    x: float = 0
    y: float = 0
    space_px: float = 6


@dataclass(frozen=True)
class Cover:
    """A hand or a pencil, which reaches in from below to a point of the music and stays there for a while."""

    start_sec: float
    end_sec: float
    x: float
    y: float
    width: float = 32


@dataclass(frozen=True)
class Truth:
    """The heads of all prints that lie open. One under a cover or at an edge is neither seen nor hidden."""

    heads_px: np.ndarray
    spaces_px: np.ndarray
    pitches: np.ndarray
    keys: np.ndarray  # one number for each printed head
    seen: np.ndarray
    hidden: np.ndarray
    smear_spaces: float


@dataclass
class Clip:
    spreads: Sequence[Sequence[Print]]  # each one print, or the two of an open book
    aims: Sequence[Aim]
    turns: Sequence[tuple[float, int]] = ()  # when a turn starts, and to which spread
    covers: Sequence[Cover] = ()
    size_px: tuple[int, int] = (1920, 1080)
    seed: int = 0
    unrest: float = 1  # of the head, the paper and the light
    roll_rad: float = 0

    def __post_init__(self) -> None:
        rng = np.random.default_rng(self.seed)
        self._sways = np.stack([rng.uniform(0.5, 1.5, (8, 3)) * (1, 3, 12), rng.uniform(0, 7, (8, 3))])
        self._desk = self._make_desk(rng)
        self._light = lens.illuminate(rng, np.ones(self.size_px[::-1], np.float32), 6)
        self._light /= self._light.max()
        self._grain = rng.normal(0, 2.5, (self.size_px[1] + 64, self.size_px[0] + 64)).astype(np.float32)
        self._bends = [View.random(rng, (1000, 1300), (0, 0), (0, 0), 1, 0, severity=0.7) for _ in range(2)]
        xs, ys = ((np.arange(side // GRID_PX) + 0.5) * GRID_PX for side in self.size_px)
        self._grid_px = np.stack(np.meshgrid(xs, ys), axis=-1)

    def __len__(self) -> int:
        return round(self.aims[-1].time_sec * FPS)

    def __iter__(self) -> Iterator[np.ndarray]:
        return map(self.frame, range(len(self)))

    def frame(self, index: int) -> np.ndarray:
        time_sec, rng = index / FPS, np.random.default_rng([self.seed, index])
        world = self._to_world(self._grid_px, time_sec)
        scene = self._sample(self._desk, (world + DESK_SPACES / 2) * DESK_PX_PER_SPACE, cv2.BORDER_REFLECT)
        for print_, side, shown in self._open_prints(time_sec):
            times = int(np.clip(np.log2(print_.space_px / self._aim(time_sec)[2] / 0.9), 0, 4))
            on_print = (self._to_print(world, print_, side, time_sec) - 0.5) / 2**times + 0.5
            paper = self._sample(print_.halvings[times], on_print, cv2.BORDER_CONSTANT)
            in_sight = cv2.resize(shown(world).astype(np.uint8), self.size_px, interpolation=cv2.INTER_NEAREST)
            cv2.copyTo(paper, cv2.min(paper, in_sight), scene)
        if any(cover.start_sec < time_sec < cover.end_sec for cover in self.covers):
            depth = cv2.resize(self._depth_under_cover(world, time_sec).clip(-9, 9).astype(np.float32), self.size_px)
            scene = np.where(depth > 0, 90 + 6 * depth, scene * (1 - 0.03 * (depth + 9))).astype(np.uint8)
        smear_px = self._smear_px(time_sec)
        if (reach := int(np.abs(smear_px).max() / 2 + 0.5)) > 0:
            streak = np.zeros((2 * reach + 1, 2 * reach + 1), np.float32)
            np.add.at(
                streak,
                tuple(np.rint(reach + np.linspace(-0.5, 0.5, 64)[:, None] * smear_px).astype(int).T[::-1]),
                1 / 64,
            )
            scene = cv2.filter2D(scene, -1, streak)
        exposure = 0.9 * np.exp(0.25 * self._sway(time_sec)[6])
        left, top = rng.integers(64, size=2)
        light = cv2.multiply(cv2.GaussianBlur(scene, (0, 0), 0.65), self._light, scale=exposure, dtype=cv2.CV_32F)
        grey = cv2.add(light, self._grain[top : top + len(light), left : left + light.shape[1]], dtype=cv2.CV_8U)
        return cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)

    def truth(self, index: int) -> Truth:
        time_sec, parts = index / FPS, []
        prints = [print_ for spread in self.spreads for print_ in spread]
        for print_, side, shown in self._open_prints(time_sec):
            points_px = self._locate(print_, side, time_sec)
            world = self._to_world(points_px, time_sec)
            spaces_px = 1 / np.linalg.norm(self._to_world(points_px + np.array([0, 1]), time_sec) - world, axis=1)
            inside = np.minimum(points_px, self.size_px - points_px).min(axis=1) / spaces_px
            clear = -self._depth_under_cover(world, time_sec)
            around = np.array([shown(world + np.array([dx, 0])) for dx in (-4, 4)])
            seen, hidden = around.all(axis=0) & (inside > 2) & (clear > 2), ~around.any(axis=0) | (inside < -1)
            keys = 10_000 * [other is print_ for other in prints].index(True) + np.arange(len(world))
            parts.append((points_px, spaces_px, print_.pitches, keys, seen, hidden))
        smear_spaces = float(np.hypot(*self._smear_px(time_sec)) / self._aim(time_sec)[2])
        return Truth(*map(np.concatenate, zip(*parts, strict=True)), smear_spaces)

    def _make_desk(self, rng: np.random.Generator) -> np.ndarray:
        """Clutter, with a keyboard under the music."""
        side = DESK_SPACES * DESK_PX_PER_SPACE
        desk = 0.8 * clutter.backdrop(rng, clutter.texture(rng), (side, side), zoom=1.5)
        top = round((DESK_SPACES / 2 + self.spreads[0][0].size_spaces[1] / 2 + 50) * DESK_PX_PER_SPACE)
        key = 13 * DESK_PX_PER_SPACE
        desk[top : top + 6 * key] = 0.85 + 0.01 * noise(rng, (6 * key, side))
        for number, x in enumerate(range(0, side, key)):
            desk[top : top + 6 * key, x] = 0.2
            if number % 7 not in (0, 3):
                desk[top : top + 4 * key, x - key // 3 : x + key // 3] = 0.06
        return cv2.convertScaleAbs(desk, alpha=255)

    def _sway(self, time_sec: float) -> np.ndarray:
        """Eight quantities that wander about 0 by about 1, with a tremor."""
        return self.unrest * np.sin(self._sways[0] * time_sec + self._sways[1]) @ (0.8, 0.3, 0.04)

    def _aim(self, time_sec: float) -> np.ndarray:
        times = [aim.time_sec for aim in self.aims]
        whole, part = divmod(np.interp(time_sec, times, np.arange(len(times))), 1)
        eased = whole + part**2 * (3 - 2 * part)
        values = np.array([(aim.x, aim.y, aim.space_px) for aim in self.aims])
        return np.array([np.interp(eased, np.arange(len(times)), column) for column in values.T])

    def _homography(self, time_sec: float) -> np.ndarray:
        """From the frame, about its centre, to the world."""
        (x, y, space_px), sway = self._aim(time_sec), self._sway(time_sec)
        roll, zoom = self.roll_rad + 0.04 * sway[2], space_px * np.exp(0.02 * sway[3])
        lean = (0.05 * sway[4:6] + (0.03, -0.12)) / max(self.size_px)
        lens = np.array([[np.cos(roll), np.sin(roll), 0], [-np.sin(roll), np.cos(roll), 0], [*(zoom * lean), zoom]])
        return np.array([[1, 0, x + 30 * sway[0] / space_px], [0, 1, y + 18 * sway[1] / space_px], [0, 0, 1]]) @ lens

    def _to_world(self, points_px: np.ndarray, time_sec: float) -> np.ndarray:
        centred = (points_px - np.array(self.size_px) / 2).reshape(1, -1, 2)
        top, bottom = (
            cv2.perspectiveTransform(centred, self._homography(time_sec + lag * READOUT_SEC)) for lag in (-0.5, 0.5)
        )
        return (top + (bottom - top) * (centred[..., 1:] / self.size_px[1] + 0.5).clip(0, 1)).reshape(points_px.shape)

    def _smear_px(self, time_sec: float) -> np.ndarray:
        opened, closed = (self._homography(time_sec + lag * SHUTTER_SEC)[:, 2] for lag in (-0.5, 0.5))
        return (closed[:2] / closed[2] - opened[:2] / opened[2]) * self._aim(time_sec)[2]

    def _to_print(self, world: np.ndarray, print_: Print, side: int, time_sec: float) -> np.ndarray:
        """`side` is 0 for a lone page, and -1 or 1 for the left or right of a spine."""
        width, height = print_.size_spaces
        from_spine = (world + np.array([0 if side else width / 2, height / 2])) * 1000 / width
        bend = self._bends[side < 0]
        breath = bend.waves * (1 + 0.3 * self._sway(time_sec)[7], 1, 1, 1)
        bent = View(np.eye(3), bend.page_size_px, bend.curl, bend.curl_width, breath).to_page(from_spine)
        return (bent * width / 1000 + (width * (side < 0), 0)) * print_.space_px

    def _locate(self, print_: Print, side: int, time_sec: float) -> np.ndarray:
        """Where the print's heads are in the frame: the way back is known, so undoing the error converges."""
        to_frame = np.linalg.inv(self._homography(time_sec))
        world = print_.heads_px / print_.space_px - print_.size_spaces * (0.5 - side / 2, 0.5)
        for _ in range(12):
            points_px = cv2.perspectiveTransform(world[None], to_frame)[0] + np.array(self.size_px) / 2
            reached = self._to_print(self._to_world(points_px, time_sec), print_, side, time_sec)
            world = world + 0.8 * (print_.heads_px - reached) / print_.space_px
        return points_px

    def _open_prints(self, time_sec: float) -> list[tuple[Print, int, Callable[[np.ndarray], np.ndarray]]]:
        """Each with a test of where in the world it shows. In a turn, a blank fold sweeps from right to left."""
        begun = [(-TURN_SEC, 0), (-TURN_SEC, 0), *(turn for turn in self.turns if turn[0] <= time_sec)]
        (_, old), (start_sec, new) = begun[-2:]
        half = sum(print_.size_spaces[0] for print_ in self.spreads[new]) / 2 + 15
        done = (time_sec - start_sec) / TURN_SEC
        fold = half * (1 - 2 * done)
        layers = [(new, lambda world: np.full(world.shape[:-1], True))]
        if done < 1:
            layers = [(old, lambda world: world[..., 0] < fold - 10), (new, lambda world: world[..., 0] > fold + 10)]
        return [
            (print_, 2 * place - 1 if len(self.spreads[spread]) > 1 else 0, shown)
            for spread, shown in layers
            for place, print_ in enumerate(self.spreads[spread])
        ]

    def _depth_under_cover(self, world: np.ndarray, time_sec: float) -> np.ndarray:
        """In staff spaces, and negative outside."""
        depth = np.full(world.shape[:-1], -99.0)
        for cover in self.covers:
            if (present_sec := min(time_sec - cover.start_sec, cover.end_sec - time_sec)) > 0:
                arm = np.array([0.5, 0.866])
                offset = (
                    world - (cover.x, cover.y) - arm * (200 * max(1 - present_sec / 0.3, 0) ** 2 + np.sin(5 * time_sec))
                )
                aside = offset - np.maximum(offset @ arm, 0)[..., None] * arm
                depth = np.maximum(depth, cover.width / 2 - np.linalg.norm(aside, axis=-1))
        return depth

    def _sample(self, picture: np.ndarray, places_px: np.ndarray, border: int) -> np.ndarray:
        where = cv2.resize((places_px - 0.5).astype(np.float32), self.size_px)
        return cv2.remap(picture, where, None, cv2.INTER_LINEAR, borderMode=border)
