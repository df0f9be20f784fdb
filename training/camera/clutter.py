"""What lies around sheet music, and what might be taken for it: wood, keys, stripes, ruled paper, prose."""

import functools

import cv2
import numpy as np

from training.camera.ageing import TYPEFACES, lettering, noise, random_word

SIDE_PX = 512


def _wood(rng: np.random.Generator) -> np.ndarray:
    rings = np.arange(SIDE_PX, dtype=np.float32)[:, None] + rng.uniform(0, 14) * noise(
        rng, (SIDE_PX, SIDE_PX), rng.uniform(80, 300)
    )
    fibres = cv2.resize(noise(rng, (int(SIDE_PX / rng.uniform(1, 4)), 12)), (SIDE_PX, SIDE_PX))
    return 1 + rng.uniform(0, 0.25) * np.sin(rings * rng.uniform(0.2, 2.2)) + rng.uniform(0, 0.2) * fibres


def _keys(rng: np.random.Generator) -> np.ndarray:
    picture, width = _wood(rng) * rng.uniform(0.1, 0.8), int(rng.uniform(6, 45))
    top = int(rng.uniform(100, 300))
    picture[top : top + 6 * width] = 1.6
    for key, x in enumerate(range(0, SIDE_PX, width)):
        picture[top : top + 6 * width, x : x + 1 + width // 20] = 0.3
        if key % 7 not in (0, 3):
            picture[top : top + 4 * width, max(x - width // 3, 0) : x + width // 3] = 0.1
    return picture


def _stripes(rng: np.random.Generator) -> np.ndarray:
    period = rng.uniform(2.5, 20)
    rows = np.arange(4 * SIDE_PX) / 4
    lines = rows % period < period * rng.uniform(0.1, 0.6)
    if rng.random() < 0.5:
        count = rng.choice((1, 2, 3, 8, 11, 16))
        lines &= rows // period % (count + rng.integers(2, 8)) < count
    profile = (1 - rng.uniform(0.2, 0.9) * lines.reshape(-1, 4).mean(axis=1)).astype(np.float32)
    return profile[:, None] * (profile if rng.random() < 0.25 else np.ones(SIDE_PX, np.float32))


def _cloth(rng: np.random.Generator) -> np.ndarray:
    return 1 + sum(rng.uniform(0, 0.2) * noise(rng, (SIDE_PX, SIDE_PX), grain_px) for grain_px in (1.5, 5, 20, 90))


def _things(rng: np.random.Generator) -> np.ndarray:
    picture = _cloth(rng) if rng.random() < 0.5 else np.ones((SIDE_PX, SIDE_PX), np.float32)
    for _ in range(rng.integers(1, 25)):
        corners = (rng.uniform(0, SIDE_PX, 2) + rng.normal(0, rng.uniform(10, 150), (4, 2))).astype(np.int32)
        if rng.random() < 0.5:
            cv2.fillPoly(picture, [corners], rng.uniform(0.1, 1.6))
        else:
            cv2.polylines(picture, [corners], False, rng.uniform(0.1, 1.6), int(rng.integers(1, 8)))
    return cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.6, 2))


def _prose(rng: np.random.Generator, many_typefaces: bool) -> np.ndarray:
    picture = np.ones((2 * SIDE_PX, 2 * SIDE_PX), np.float32)
    size_px, typeface = rng.uniform(9, 50), rng.choice(TYPEFACES)
    line = lettering(" ".join(random_word(rng) for _ in range(60)), typeface if many_typefaces else None, size_px)
    for top in range(0, len(picture) - len(line), int(size_px * rng.uniform(1.1, 2.4))):
        words = np.roll(line, rng.integers(line.shape[1]), axis=1)[:, : rng.integers(SIDE_PX, 2 * SIDE_PX)]
        picture[top : top + len(line), : words.shape[1]] *= 1 - 0.85 * words
    return cv2.resize(picture, (SIDE_PX, SIDE_PX), interpolation=cv2.INTER_AREA)


def texture(rng: np.random.Generator, many_typefaces: bool = False) -> np.ndarray:
    """A square of some surface, as reflectance around 1."""
    makers = (
        _wood,
        _wood,
        _keys,
        _stripes,
        _cloth,
        _things,
        _things,
        functools.partial(_prose, many_typefaces=many_typefaces),
    )
    return np.clip(makers[rng.integers(len(makers))](rng), 0.02, 1.7).astype(np.float32)


def backdrop(rng: np.random.Generator, surface: np.ndarray, size_px: tuple[int, int], zoom: float = 1) -> np.ndarray:
    turn_deg = rng.normal(0, 8) if rng.random() < 0.7 else rng.uniform(0, 360)
    placing = cv2.getRotationMatrix2D((SIDE_PX / 2, SIDE_PX / 2), turn_deg, zoom * rng.uniform(0.9, 1.6))
    placing[:, 2] -= rng.uniform(0, SIDE_PX / 2, 2)
    return np.minimum(
        cv2.warpAffine(surface, placing, size_px, borderMode=cv2.BORDER_REFLECT) * rng.uniform(0.08, 0.95), 1.1
    )
