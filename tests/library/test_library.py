import shutil
from dataclasses import replace

import numpy as np
import pytest

import scoregaze
from scoregaze.example import MIDI, PHOTO
from scoregaze.library import index
from tests.aligning.test_engravings import QUARTET
from tests.cli.test_command import run
from training.camera.made import engrave
from training.music.compose import random_score
from training.music.score import Score, midi_bytes


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "music" / "Petzold").mkdir(parents=True)
    for seed in range(12):
        (tmp_path / "music" / f"study {seed}.mid").write_bytes(midi_bytes(random_score(seed, 12).perform()[0]))
    shutil.copy(MIDI, tmp_path / "music" / "Petzold" / "Minuet.MID")
    return tmp_path / "music"


def found(library, source):
    return [match.midi.name for match in library.identify(source)]


def test_finds_the_piece_or_none(folder):
    library = scoregaze.Library(folder)
    assert found(library, PHOTO) == ["Minuet.MID"]
    assert found(library, engrave(random_score(7, 12))[0].photographed(1).pixels) == ["study 7.mid"]
    assert found(library, engrave(random_score(99, 12))[0].pixels) == []
    assert library.find(np.zeros((90, 90), np.uint8)).problem == "no-staves"


def test_finds_one_players_part_in_a_transposed_ensemble(folder):
    whole = random_score(70, 24, QUARTET)
    (folder / "quartet.mid").write_bytes(
        midi_bytes([replace(sound, pitch=sound.pitch + 3) for sound in whole.perform()[0]])
    )
    viola = Score([QUARTET[2]], [replace(bar, staves=[bar.staves[2]]) for bar in whole.bars])
    assert found(scoregaze.Library(folder), engrave(viola)[0].pixels) == ["quartet.mid"]


def test_follows_added_changed_and_removed_files(folder):
    library = scoregaze.Library(folder)
    (folder / "Petzold" / "Minuet.MID").unlink()
    assert found(library, PHOTO) == []
    shutil.copy(MIDI, folder / "study 3.mid")
    assert found(library, PHOTO) == ["study 3.mid"]
    shutil.copy(MIDI, folder / "copy.midi")
    assert sorted(found(library, PHOTO)) == ["copy.midi", "study 3.mid"]


def test_the_index_is_kept_and_a_damaged_one_is_built_anew(folder, tmp_path):
    read = []
    for _ in range(2):
        scoregaze.Library(folder, lambda done, total: read.append(done))
    assert read == list(range(1, 14))
    (cached,) = (tmp_path / "xdg_cache_home" / "scoregaze").iterdir()
    cached.write_bytes(cached.read_bytes()[:200])
    assert found(scoregaze.Library(folder), PHOTO) == ["Minuet.MID"]


def test_a_large_folder_is_read_by_worker_processes(folder, monkeypatch):
    monkeypatch.setattr(index, "LEAST_PARALLEL_FILES", 2)
    assert found(scoregaze.Library(folder), PHOTO) == ["Minuet.MID"]


def test_the_commands_name_the_piece_and_unreadable_files(folder):
    (folder / "broken.mid").write_bytes(MIDI.read_bytes()[:500])
    identified, aligned = run("identify", PHOTO, folder), run("align", folder, PHOTO)
    assert identified.stdout.split()[:3] == [str(folder / "Petzold" / "Minuet.MID"), "bars", "1-32"]
    assert "broken.mid: the MIDI file is cut off" in identified.stderr
    assert "29-32" in aligned.stdout
    shutil.rmtree(folder / "Petzold")
    assert run("identify", PHOTO, folder).exit_code == 1
