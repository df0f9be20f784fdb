"""What an export works from."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from scoregaze.io.outputs import Outputs
from scoregaze.io.pictures import Picture, open_documents
from scoregaze.result import Alignment, Page


@dataclass(frozen=True)
class Job:
    alignment: Alignment
    sources: list[Path]
    midi: Path
    outputs: Outputs

    def pages(self) -> list[tuple[Page, Picture]]:
        pictures = [picture for document in open_documents(self.sources) for picture in document]
        return list(zip(self.alignment.pages, pictures, strict=True))


def one_file(write: Callable[[Job, Path], None]) -> Callable[[Job, Path], list[Path]]:
    """Gives a writer a scratch path beside the real one, which is replaced only if all goes well."""

    def write_safely(job: Job, path: Path) -> list[Path]:
        with job.outputs.writing(path) as (scratch,):
            write(job, scratch)
        return [path]

    return write_safely
