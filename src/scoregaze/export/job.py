"""What an export works from."""

from dataclasses import dataclass
from pathlib import Path

from scoregaze.export.files import Outputs
from scoregaze.pictures import Picture, open_documents
from scoregaze.result import Alignment


@dataclass(frozen=True)
class Job:
    alignment: Alignment
    sources: list[Path]
    midi: Path
    outputs: Outputs

    def pictures(self) -> list[Picture]:
        """One for each page of the alignment."""
        return [picture for document in open_documents(self.sources) for picture in document]
