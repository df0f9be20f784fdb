"""The map from a sheet of paper to a frame: a smooth bend, and then a homography."""

from dataclasses import dataclass, field

import cv2
import numpy as np

SPACE = 3.0  # paper units to a staff space
NODE_GAP = 20 * SPACE  # between the Gaussian bumps that make up the bend
STIFFNESS = 0.03
FLAT_TOLERANCE = 1.5 * SPACE  # how far the bend may take a match from the homography
BENT_TOLERANCE = 0.35 * SPACE
TRUSTED_ERRORS = BENT_TOLERANCE * np.array([3, 1.5, 1.5])  # in each round of fitting the bend
RANSAC_TRIES = 100
LEAST_MATCHES = 8
PERSPECTIVE_SPREAD = 8 * SPACE  # matches in a narrower band say nothing about perspective
WORST_FORESHORTENING = 3.0


def project(homography: np.ndarray, points: np.ndarray) -> np.ndarray:
    return cv2.perspectiveTransform(points.reshape(1, -1, 2).astype(float), homography).reshape(points.shape)


def _bumps(along: np.ndarray, nodes: np.ndarray) -> np.ndarray:
    return np.exp(-(((along[:, None] - nodes) / NODE_GAP) ** 2))


@dataclass(frozen=True)
class Bend:
    nodes_x: np.ndarray = field(default_factory=lambda: np.zeros(1))
    nodes_y: np.ndarray = field(default_factory=lambda: np.zeros(1))
    weights: np.ndarray = field(default_factory=lambda: np.zeros((2, 1, 1)))  # (x and y, rows, columns)

    def at(self, points: np.ndarray) -> np.ndarray:
        across, down = _bumps(points[:, 0], self.nodes_x), _bumps(points[:, 1], self.nodes_y)
        return np.einsum("knc,nc->nk", down @ self.weights, across)

    def on_grid(self, xs: np.ndarray, ys: np.ndarray) -> np.ndarray:
        return np.moveaxis(_bumps(ys, self.nodes_y) @ self.weights @ _bumps(xs, self.nodes_x).T, 0, -1)

    @classmethod
    def fit(cls, points: np.ndarray, shifts: np.ndarray, trusted: np.ndarray) -> tuple[Bend, np.ndarray]:
        """The bend that most of the shifts agree on, and which of them do."""
        nodes_x, nodes_y = (
            NODE_GAP * np.arange(np.floor(along.min() / NODE_GAP), np.ceil(along.max() / NODE_GAP) + 1)
            for along in points.T
        )
        basis = _bumps(points[:, 1], nodes_y)[:, :, None] * _bumps(points[:, 0], nodes_x)[:, None]
        basis = basis.reshape(len(points), -1)
        trust = trusted.astype(float)
        for tolerance in TRUSTED_ERRORS:
            weighed = basis.T * trust
            weights = np.linalg.solve(weighed @ basis + STIFFNESS * np.eye(len(weighed)), weighed @ shifts)
            errors = np.hypot(*(basis @ weights - shifts).T)
            trust = np.maximum(1 - (errors / tolerance) ** 2, 0) ** 2
        return cls(nodes_x, nodes_y, weights.T.reshape(2, len(nodes_y), -1)), errors < BENT_TOLERANCE


@dataclass(frozen=True)
class Warp:
    homography: np.ndarray
    bend: Bend = field(default_factory=Bend)

    def to_frame(self, points: np.ndarray) -> np.ndarray:
        return project(self.homography, points + self.bend.at(points))

    def grid_to_frame(self, xs: np.ndarray, ys: np.ndarray) -> np.ndarray:
        return project(self.homography, np.stack(np.meshgrid(xs, ys), axis=-1) + self.bend.on_grid(xs, ys))

    def to_paper(self, points_px: np.ndarray) -> np.ndarray:
        points = bent = project(np.linalg.inv(self.homography), points_px)
        for _ in range(4):  # the bend is slight, so this converges
            points = bent - self.bend.at(points)
        return points

    def is_mirrored(self, point: np.ndarray) -> bool:
        return bool(np.linalg.det(self._steps_px(point)) < 0)

    def zoom(self, point: np.ndarray) -> float:
        """Pixels for each unit of paper there, or 0 if no camera sees a page that way."""
        steps = self._steps_px(point)
        area = abs(steps[0, 0] * steps[1, 1] - steps[0, 1] * steps[1, 0])
        is_plausible = 0 < np.sum(steps**2) < area * (WORST_FORESHORTENING + 1 / WORST_FORESHORTENING)
        return float(np.sqrt(area)) if is_plausible else 0

    def _steps_px(self, point: np.ndarray) -> np.ndarray:
        here, *beside = project(self.homography, point + np.array([(0, 0), (1, 0), (0, 1)]))
        return np.array(beside) - here

    def moved(self, shift_px: np.ndarray) -> Warp:
        return Warp(np.array([[1, 0, shift_px[0]], [0, 1, shift_px[1]], [0, 0, 1]]) @ self.homography, self.bend)

    def refit(self, points: np.ndarray, found: np.ndarray) -> tuple[Warp, np.ndarray] | None:
        """The warp that takes `points` to where this one takes `found`, and which of the matches agree with it."""
        if len(points) < LEAST_MATCHES:
            return None
        targets = found + self.bend.at(found)
        if np.linalg.eigvalsh(np.cov(points.T))[0] > PERSPECTIVE_SPREAD**2:
            step, trusted = cv2.findHomography(points, targets, cv2.USAC_FAST, FLAT_TOLERANCE, maxIters=RANSAC_TRIES)
        else:
            step, trusted = cv2.estimateAffine2D(points, targets, None, cv2.RANSAC, FLAT_TOLERANCE, RANSAC_TRIES)
            step = None if step is None else np.vstack([step, (0, 0, 1)])
        centre = points.mean(axis=0)
        if step is None or not Warp(step).zoom(centre) or Warp(step).is_mirrored(centre):
            return None
        bend, agrees = Bend.fit(points, project(np.linalg.inv(step), targets) - points, trusted.ravel())
        homography = self.homography @ step
        return Warp(homography / np.linalg.norm(homography), bend), agrees
