"""Keeps a training supplied with examples, which other processes draw while it learns."""

import itertools
import os
import zlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

from training.camera.scenes import SceneExamples
from training.networks.strips import StripExamples

CHUNK_EXAMPLES = 128
CHUNKS_BETWEEN_LISTINGS = 12


class _Drawing(IterableDataset):
    """Each process has its own share of the pages, and takes up new ones as they are engraved."""

    def __init__(self, examples: type[SceneExamples | StripExamples], folders: dict[Path, float], seed: int) -> None:
        self.examples, self.folders, self.seed = examples, folders, seed

    def __iter__(self) -> Iterator[list[np.ndarray]]:
        worker = get_worker_info()
        assert worker
        cv2.setNumThreads(1)
        os.nice(10 * (worker.num_workers > 2))  # many of them must not hold up the training itself
        rng = np.random.default_rng([self.seed, worker.id])
        examples, pages = self.examples(rng), {folder: {} for folder in self.folders}
        while True:
            for folder, own in pages.items():
                for path in sorted(set(folder.glob("*.npz")) - set(own)):
                    if zlib.crc32(path.name.encode()) % worker.num_workers == worker.id:
                        own[path] = self.examples.source.load(path)
            sizes = [np.sqrt([len(page.marks) for page in own.values()]) for own in pages.values()]
            shares = np.concatenate(
                [share * own / own.sum() for share, own in zip(self.folders.values(), sizes, strict=True)]
            )
            listed = [page for own in pages.values() for page in own.values()]
            for _ in range(CHUNKS_BETWEEN_LISTINGS):
                chosen = rng.choice(len(listed), (CHUNK_EXAMPLES, 2), p=shares / shares.sum())
                drawn = [examples.draw(listed[page], listed[facing]) for page, facing in chosen]
                yield [np.stack(part) for part in zip(*drawn, strict=True)]


def batches(
    examples: type[SceneExamples | StripExamples],
    folders: dict[Path, float],
    size: int,
    fresh: int,
    remembered: int,
    workers: int,
    device: torch.device,
) -> Iterator[list[Tensor]]:
    """Batches from the last examples drawn, with `fresh` or more new for each: a GPU learns faster than they come."""
    drawing = _Drawing(examples, folders, int(torch.randint(2**31, ())))
    chunks = iter(
        DataLoader(
            drawing, None, num_workers=workers, pin_memory=device.type == "cuda", prefetch_factor=4, in_order=False
        )
    )
    store: list[Tensor] = []
    drawn, fetcher = 0, ThreadPoolExecutor(1)
    coming = fetcher.submit(next, chunks)
    for step in itertools.count(1):
        while drawn < max(step * fresh, size) or (device.type == "cuda" and coming.done()):
            chunk = coming.result()
            coming = fetcher.submit(next, chunks)
            store = store or [part.new_empty((remembered, *part.shape[1:]), device=device) for part in chunk]
            for stored, part in zip(store, chunk, strict=True):
                stored[drawn % remembered :][:CHUNK_EXAMPLES].copy_(part, non_blocking=True)
            drawn += CHUNK_EXAMPLES
        chosen = torch.randint(min(drawn, remembered), (size,), device=device)
        yield [stored[chosen] for stored in store]
