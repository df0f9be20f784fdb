import contextlib
import http.server
import json
import signal
import struct
import subprocess
import sys
import threading
import time

import av
import cv2
import numpy as np
import pytest

from scoregaze.io.video import Video
from tests.cli.test_command import run
from tests.tracking.test_tracker import piece, still
from training.camera.made import HEAD_SPACES

FRAMES = 12


def write_video(path, frames, codec="mp4v"):
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*codec), 30, frames[0].shape[1::-1])
    for frame in frames:
        writer.write(frame)
    writer.release()
    return path


@pytest.fixture(scope="module")
def frames():
    clip = still(0)
    return [clip.frame(index) for index in range(FRAMES)]


@pytest.fixture
def midi(tmp_path):
    (tmp_path / "piece.mid").write_bytes(piece()[1])
    return tmp_path / "piece.mid"


@pytest.fixture
def video(tmp_path, frames):
    return write_video(tmp_path / "a.mp4", frames).rename(tmp_path / "Видео 100%d.MP4")


def share_found(entry, index):
    truth = still(0).truth(index)
    places = np.array([(note["x"], note["y"]) for system in entry["pages"][0]["systems"] for note in system["notes"]])
    return np.mean(np.linalg.norm(truth.heads_px[:, None] - places, axis=2).min(axis=1) < HEAD_SPACES * truth.spaces_px)


def test_json_lines_to_a_pipe_and_to_a_file(video, midi, tmp_path):
    piped = run("track", video, midi)
    entries = [json.loads(line) for line in piped.stdout.splitlines()]
    assert [(entry["frame"], entry["time"]) for entry in entries] == [(n, round(n / 30, 3)) for n in range(FRAMES)]
    assert share_found(entries[-1], FRAMES - 1) > 0.95
    assert f"Notes in {FRAMES} of {FRAMES} frames" in piped.stderr
    assert run("track", midi, video, "-o", tmp_path / "out.jsonl").exit_code == 0
    assert (tmp_path / "out.jsonl").read_text() == piped.stdout


def write_with_a_beep(path, frames, beep_sec):
    with av.open(path, "w") as file:
        picture = file.add_stream("ffv1", 30, width=frames[0].shape[1], height=frames[0].shape[0])
        sound = file.add_stream("pcm_s16le", 22050, layout="mono")
        times = np.arange(22050 * len(frames) // 30) / 22050
        samples = av.AudioFrame.from_ndarray(np.float32([(times > beep_sec) * np.sin(3000 * times)]), "flt", "mono")
        samples.sample_rate, samples.pts = 22050, 0
        for stream, parts in ((picture, map(av.VideoFrame.from_ndarray, frames)), (sound, [samples])):
            for part in (*parts, None):
                file.mux(stream.encode(part))
    return path


@pytest.mark.parametrize(("ending", "codecs"), [(".mp4", ["h264", "aac"]), (".AVI", ["mjpeg", "pcm_s16le"])])
def test_an_overlay_video_has_the_notes_and_the_sound(frames, midi, tmp_path, ending, codecs):
    source = write_with_a_beep(tmp_path / "odd size.mkv", [frame[:-1, :-1].copy() for frame in frames], 0.2)
    output = tmp_path / f"out{ending}"
    assert run("track", source, midi, "-o", output).exit_code == 0
    capture = cv2.VideoCapture(str(output))
    shown = [capture.read()[1] for _ in range(FRAMES + 1)]
    columns, rows = still(0).truth(FRAMES - 1).heads_px.astype(int).T
    assert shown[-1] is None and np.mean(np.ptp(shown[-2][rows, columns], axis=1) > 40) > 0.8
    with av.open(output) as file:
        assert [stream.cctx.name for stream in file.streams] == codecs
        assert file.streams.video[0].cctx.format.name.endswith("420p")
        mono = av.AudioResampler("flt", "mono")
        heard = np.hstack([part.to_ndarray()[0] for frame in file.decode(audio=0) for part in mono.resample(frame)])
    assert np.flatnonzero(np.abs(heard) > 0.3)[[0, -1]] / 48000 == pytest.approx([0.2, FRAMES / 30], abs=0.01)


@pytest.mark.parametrize(("matrix", "stored"), [((0, 1, -1, 0), np.rot90), ((0, 1, 1, 0), cv2.transpose)])
def test_a_phones_tag_that_turns_or_mirrors(frames, midi, tmp_path, matrix, stored):
    path = write_video(tmp_path / "phone.mp4", [stored(frame).copy() for frame in frames[:2]])
    data, (a, b, c, d) = bytearray(path.read_bytes()), (entry << 16 for entry in matrix)
    struct.pack_into(">9i", data, data.rindex(b"tkhd") + 44, a, b, 0, c, d, 0, 0, 0, 1 << 30)
    path.write_bytes(data)
    assert share_found(json.loads(run("track", path, midi).stdout.splitlines()[0]), 0) > 0.95


def test_damaged_frames_are_passed_over(frames, midi, tmp_path):
    path = write_video(tmp_path / "damaged.avi", frames, "MJPG")
    data = bytearray(path.read_bytes())
    with av.open(path) as file:
        for packet in list(file.demux())[4:6]:
            data[packet.pos : packet.pos + packet.size] = bytes(packet.size)
    path.write_bytes(data)
    done = run("track", path, midi)
    entries = [json.loads(line) for line in done.stdout.splitlines()]
    kept = [index for index in range(FRAMES) if index not in (4, 5)]
    assert [(entry["frame"], entry["time"]) for entry in entries] == [(n, round(n / 30, 3)) for n in kept]
    assert "damaged frames passed over: 2" in done.stderr and share_found(entries[-1], FRAMES - 1) > 0.95


def test_a_recording_that_breaks_off_gives_what_it_has(frames, midi, tmp_path):
    path = write_video(tmp_path / "cut.avi", frames, "MJPG")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    done = run("track", path, midi)
    assert done.exit_code == 0 and "of 12 frames can be read" in done.stderr and 4 <= len(done.stdout.splitlines()) <= 7


def test_no_music_keeps_the_old_output(midi, tmp_path):
    blank, output = write_video(tmp_path / "a.mp4", [np.zeros((96, 128, 3), np.uint8)] * 3), tmp_path / "out.mp4"
    output.write_text("old")
    done = run("track", blank, midi, "-o", output)
    assert done.exit_code == 1 and "no staves seen" in done.stderr
    assert output.read_text() == "old" and len(list(tmp_path.iterdir())) == 3


def test_bad_input_gets_one_line(video, midi, tmp_path):
    for arguments, cause in [
        ((tmp_path / "none.mp4", midi), "cannot be opened"),
        ((video, video), "MIDI"),
        ((99, midi), "no such camera"),
        ((video, midi, "-o", video), "is an input"),
        ((video, midi, "-o", tmp_path / "out.gif"), "the ending must be"),
    ]:
        done = run("track", *arguments)
        assert (done.exit_code, done.stderr.count("\n")) == (2, 1) and cause in done.stderr


def test_the_decoders_own_complaints_are_not_shown(video, midi):
    video.write_bytes(video.read_bytes()[:5000])
    done = subprocess.run([sys.executable, "-m", "scoregaze", "track", video, midi], capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1) and "not a video" in done.stderr


@contextlib.contextmanager
def streaming(frame):
    """A network camera on this machine. Yields its host and port."""
    jpeg = cv2.imencode(".jpg", frame)[1].tobytes()

    class Camera(http.server.BaseHTTPRequestHandler):
        def log_message(self, *_):
            pass

        def do_GET(self):
            if self.path != "/video":
                return self.send_error(404)
            self.send_response(200)
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
            self.end_headers()
            with contextlib.suppress(OSError):
                while True:
                    head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}\r\n\r\n"
                    self.wfile.write(head.encode() + jpeg + b"\r\n")
                    time.sleep(1 / 30)

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Camera) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def camera(frames, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with streaming(frames[0]) as address:
        yield address


def test_a_slow_reader_of_a_stream_gets_the_newest_frame(camera):
    with contextlib.closing(Video(f"http://{camera}/video").frames()) as shots:
        first = next(shots)
        time.sleep(1)
        assert next(shots).index > first.index + 3


def test_a_streams_password_is_not_repeated(camera, midi):
    done = run("track", f"http://me:secret@{camera}/none?token=secret", midi)
    assert done.exit_code == 2 and f"{camera}/none: no video" in done.stderr and "secret" not in done.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_a_stream_is_answered_as_it_arrives_until_ctrl_c(camera, midi):
    command = [sys.executable, "-m", "scoregaze", "track", f"http://{camera}/video", midi]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        entries = (json.loads(process.stdout.readline()) for _ in range(900))
        found = next((entry for entry in entries if entry["pages"][0]["systems"]), None)
        process.send_signal(signal.SIGINT)
        _, messages = process.communicate(timeout=30)
    assert process.returncode == 0 and "Notes in" in messages
    assert share_found(found, 0) > 0.95
