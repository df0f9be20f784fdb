"""Writes files so that no input is overwritten, and an existing output is replaced whole or not at all."""

import contextlib
import os
import secrets
from collections.abc import Iterable, Iterator
from pathlib import Path

from scoregaze.errors import ScoregazeError


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a scratch path with the same ending, which takes the place of `path` if the block succeeds."""
    target = path.resolve()
    scratch = target.with_name(f".{secrets.token_hex(6)}{path.suffix}")
    try:
        yield scratch
        with scratch.open("r+b") as written:
            os.fsync(written.fileno())
        if target.exists():
            scratch.chmod(target.stat().st_mode)
        scratch.replace(target)
    except OSError as error:
        raise ScoregazeError(f"{path}: cannot be written ({error.strerror or error})") from error
    finally:
        with contextlib.suppress(OSError):
            scratch.unlink()


def link_from(path: Path, target: Path) -> str:
    """How a file at `path` names `target`: relative to its own folder, with forward slashes."""
    target, folder = target.resolve(), path.resolve().parent
    return Path(os.path.relpath(target, folder) if target.anchor == folder.anchor else target).as_posix()


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise ScoregazeError(f"{folder}: cannot be made a folder ({error.strerror})") from error


class Outputs:
    """The files of one run."""

    def __init__(self, inputs: Iterable[Path]) -> None:
        self._inputs = list(inputs)

    def check(self, path: Path) -> None:
        if not path.parent.is_dir():
            raise ScoregazeError(f"{path}: its folder does not exist")
        if path.is_dir():
            raise ScoregazeError(f"{path}: is a folder")
        if path.exists() and any(given.exists() and path.samefile(given) for given in self._inputs):
            raise ScoregazeError(f"{path}: is an input, and will not be overwritten")

    @contextlib.contextmanager
    def writing(self, *paths: Path) -> Iterator[list[Path]]:
        """Scratch paths for these. None is replaced until all are written."""
        for path in paths:
            self.check(path)
        with contextlib.ExitStack() as stack:
            yield [stack.enter_context(replacing(path)) for path in paths]
