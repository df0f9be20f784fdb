"""A simulated camera: where a bent page lands in the picture, and what lens and sensor do to it."""

from dataclasses import dataclass

import cv2
import numpy as np

from training.camera.ageing import noise


@dataclass(frozen=True)
class View:
    """The map between a picture and a bent page whose spine is at x = 0."""

    homography: np.ndarray  # from the picture to the plane of the desk
    page_size_px: tuple[int, int]
    curl: np.ndarray  # how the paper near the spine is lifted, fanned and foreshortened
    curl_width: float  # as a share of the page's width
    waves: np.ndarray  # rows of (height, frequency along, frequency down, phase), in page widths

    @classmethod
    def random(
        cls,
        rng: np.random.Generator,
        page_size_px: tuple[int, int],
        aim_px: tuple[float, float],
        picture_size_px: tuple[int, int],
        zoom: float,
        turn_rad: float,
        severity: float = 1,
    ) -> View:
        """Puts the page's point `aim_px` in the picture's centre, `zoom` times its size there."""
        cos, sin = np.cos(turn_rad), np.sin(turn_rad)
        centred = np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, zoom]]) @ _shift(
            -picture_size_px[0] / 2, -picture_size_px[1] / 2
        )
        reach_px = max(*page_size_px, max(picture_size_px) / zoom)
        tilt = np.eye(3)
        tilt[0, :2] += severity * rng.normal(0, (0.1, 0.1))
        tilt[2, :2] = severity * rng.uniform(-0.35, 0.35, 2) / reach_px
        curl = severity * rng.choice((0, 1)) * rng.uniform((-0.03, -0.06, 0), (0.03, 0.06, 0.07))
        waves = np.c_[
            severity * rng.uniform(0, 0.012) / np.arange(1, 4) ** 1.3,
            rng.uniform(2, 7, 3) * np.arange(1, 4),
            rng.normal(0, 3, 3),
            rng.uniform(0, 7, 3),
        ]
        return cls(_shift(*aim_px) @ tilt @ centred, page_size_px, curl, rng.uniform(0.1, 0.3), waves)

    def to_page(self, points_px: np.ndarray) -> np.ndarray:
        width, height = self.page_size_px
        plane = cv2.perspectiveTransform(points_px.reshape(1, -1, 2).astype(np.float64), self.homography).reshape(
            points_px.shape
        )
        x, y = plane[..., 0] / width, plane[..., 1] / width
        near_spine = np.exp(-np.abs(x) / self.curl_width)
        down = near_spine * (self.curl[0] + self.curl[1] * (y - height / width / 2))
        for size, along, across, phase in self.waves:
            down += size * np.sin(along * x + across * y + phase)
        return np.stack([x + np.sign(x) * self.curl[2] * (1 - near_spine), y + down], axis=-1) * width

    def to_picture(self, points_px: np.ndarray) -> np.ndarray:
        inverse = np.linalg.inv(self.homography)
        plane = points_px.reshape(1, -1, 2).astype(np.float64)
        for _ in range(30):  # the bend is slight, so undoing the remaining error converges
            guess = cv2.perspectiveTransform(plane, inverse)
            plane = plane + 0.7 * (points_px.reshape(1, -1, 2) - self.to_page(guess))
        return guess.reshape(points_px.shape)


def _shift(x: float, y: float) -> np.ndarray:
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1.0]])


def illuminate(rng: np.random.Generator, reflectance: np.ndarray, space_px: float) -> np.ndarray:
    """Uneven light, at times with the edge of a shadow."""
    light = 1 + rng.uniform(0, 0.1) * noise(rng, reflectance.shape, 50 * space_px)
    if rng.random() < 0.3:
        light *= 1 - rng.uniform(0.1, 0.55) * np.clip(
            noise(rng, reflectance.shape, 60 * space_px) * rng.uniform(2, 14), 0, 1
        )
    return reflectance * light * rng.uniform(0.3, 1)


def expose(rng: np.random.Generator, light: np.ndarray, blur_px: float, grain: float = 1) -> np.ndarray:
    """From light, 0 to 1, to the grey pixels of a JPEG."""
    light = cv2.GaussianBlur(light.astype(np.float32), (0, 0), blur_px)
    if rng.random() < 0.3:
        shake = np.zeros((9, 9), np.float32)
        path = 4 + np.linspace(-1, 1, 9)[:, None] * np.clip(rng.normal(0, 1.2 * blur_px, 2), -4, 4)
        np.add.at(shake, tuple(np.rint(path).astype(int).T), 1 / 9)
        light = cv2.filter2D(light, -1, shake)
    light = cv2.pow(np.clip(light, 1e-3, 1), rng.uniform(0.6, 1.2))
    light += (
        grain * rng.uniform(0, 0.045) * float(light.mean()) ** 0.5 * noise(rng, light.shape, rng.choice((1, 1, 1.6)))
    )
    if rng.random() < 0.35:
        light += rng.uniform(0.3, 1.5) * (light - cv2.GaussianBlur(light, (0, 0), rng.uniform(1, 2)))
    pixels = np.clip(light * 255, 0, 255).astype(np.uint8)
    jpeg = cv2.imencode(".jpg", pixels, (cv2.IMWRITE_JPEG_QUALITY, int(rng.uniform(40, 95))))[1]
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE))
