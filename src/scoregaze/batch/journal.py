"""The output folder of a batch: a JSON file for each pair, the journal that lets a run resume, and the summary."""

import contextlib
import hashlib
import json
import os
from dataclasses import astuple, fields
from pathlib import Path

import msgspec

from scoregaze.batch.pairs import Pair
from scoregaze.batch.work import FAILED, Outcome
from scoregaze.export.table import write_rows
from scoregaze.io.outputs import Outputs, make_folder

FORMAT = 1
MAX_STEM_CHARACTERS = 50


class _JournalEntry(msgspec.Struct):
    format: int
    result: str  # the file's name
    stamps: list[int]
    outcome: Outcome


class Journal:
    def __init__(self, folder: Path, source: Path) -> None:
        make_folder(folder)
        self.folder, self.summary = folder, folder / "summary.csv"
        self._path, self._outputs = folder / "journal.jsonl", Outputs([source])
        self._outputs.check(self.summary)
        self._entries: dict[str, _JournalEntry] = {}
        for line in self._path.read_bytes().splitlines() if self._path.exists() else []:
            with contextlib.suppress(ValueError):  # an interruption may cut a line short
                entry = msgspec.convert(json.loads(line), _JournalEntry)
                self._entries[entry.result] = entry

    def result(self, pair: Pair) -> Path:
        """Named after the picture, and told apart from its namesakes by both paths."""
        paths = b"\0".join(os.fsencode(path.resolve()) for path in (pair.picture, pair.midi) if path)
        return self.folder / f"{pair.picture.stem[:MAX_STEM_CHARACTERS]}-{hashlib.sha256(paths).hexdigest()[:10]}.json"

    def is_done(self, pair: Pair) -> bool:
        """Whether it was aligned, and neither file has changed since."""
        result = self.result(pair)
        entry = self._entries.get(result.name)
        return bool(entry and entry.outcome.status != FAILED and entry.stamps == stamps(pair) and result.exists())

    def record(self, pair: Pair, read_at: list[int], outcome: Outcome, alignment: str | None) -> None:
        result = self.result(pair)
        if alignment:
            with self._outputs.writing(result) as (scratch,):
                scratch.write_text(alignment, encoding="utf-8")
        entry = self._entries[result.name] = _JournalEntry(FORMAT, result.name, read_at, outcome)
        with self._path.open("a", encoding="utf-8") as journal:
            # On a line of its own, even after one that was cut short.
            journal.write("\n" + json.dumps(msgspec.to_builtins(entry)))

    def summarise(self, pairs: list[Pair]) -> list[Outcome]:
        results = [self.result(pair).name for pair in pairs]
        outcomes = [self._entries[result].outcome for result in results]
        rows = [
            (str(pair.picture), str(pair.midi or ""), *astuple(outcome), "" if outcome.status == FAILED else result)
            for pair, outcome, result in zip(pairs, outcomes, results, strict=True)
        ]
        with self._outputs.writing(self.summary) as (scratch,):
            write_rows(scratch, ("picture", "midi", *(field.name for field in fields(Outcome)), "result"), rows)
        return outcomes


def stamps(pair: Pair) -> list[int]:
    """Sizes and times of change."""
    try:
        stats = [path.stat() for path in (pair.picture, pair.midi) if path]
    except OSError:
        return []
    return [part for stat in stats for part in (stat.st_size, stat.st_mtime_ns)]
