"""The HTTP interface. Every handler runs in a worker thread, so a slow request holds up no other."""

import json
import mimetypes
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from typing import Any

import msgspec
from starlette.applications import Starlette
from starlette.background import BackgroundTask
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, HTMLResponse, Response, StreamingResponse
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from scoregaze.app import archives, performances
from scoregaze.app.aligned import AlignedPiece
from scoregaze.app.answers import describe, summarise
from scoregaze.app.cameras import Cameras
from scoregaze.app.edits import HeadRequest, Patch, PinRequest, RemovalRequest, checked
from scoregaze.app.listeners import ListenerRequest, Listeners
from scoregaze.app.pieces import Pieces
from scoregaze.app.record import MAX_NAME_CHARACTERS, BarCorrection, Loop, Original, Record
from scoregaze.app.recordings import Recordings
from scoregaze.app.standalone import STATIC, standalone_page
from scoregaze.app.store import DamagedError, NotFoundError, StorageError, Store
from scoregaze.app.view import ShownPage
from scoregaze.errors import ScoregazeError
from scoregaze.export.job import Job
from scoregaze.io.inputs import InputFile

MAX_FILE_BYTES = 200_000_000
MAX_UPLOAD_BYTES = 10**10
MAX_FRAME_BYTES = 8_000_000
MAX_JSON_BYTES = 2_000_000
CHUNK_BYTES = 1 << 20
READING_TYPES = {"musicxml": "application/vnd.recordare.musicxml+xml", "mid": "audio/midi"}
ATTACHMENT = {"content-disposition": "attachment"}
PIECE = "/api/pieces/{piece}"


class _Handlers:
    """Each takes the request, its body and the parts of its path, and returns a response or what to send as JSON."""

    def __init__(self, pieces: Pieces, cameras: Cameras) -> None:
        self._pieces, self._store, self._cameras = pieces, pieces.store, cameras
        self._listeners, self._recordings = Listeners(), Recordings(pieces)

    def pieces(self, request: Request, body: bytes) -> Any:
        self._store.purge_expired()
        listed = [one for one in self._store.listed() if one.record.stored_names]
        return {
            "pieces": [summarise(one) for one in listed if not one.is_deleted],
            "deleted": [summarise(one) for one in listed if one.is_deleted],
            "library": self._pieces.identify is not None,
        }

    def create(self, request: Request, body: bytes) -> Any:
        return self.piece(request, body, self._store.create().id)

    def example(self, request: Request, body: bytes) -> Any:
        return self.piece(request, body, self._pieces.open_example())

    def piece(self, request: Request, body: bytes, piece: str) -> Any:
        return self._answer(*self._pieces.read(piece))

    def patch(self, request: Request, body: bytes, piece: str) -> Any:
        return self._answer(*self._pieces.patch(piece, checked(body, Patch)))

    def pin(self, request: Request, body: bytes, piece: str) -> Any:
        return self._answer(*self._pieces.pin(piece, checked(body, PinRequest)))

    def correct_head(self, request: Request, body: bytes, piece: str) -> Any:
        return self._answer(*self._pieces.correct_head(piece, checked(body, HeadRequest)))

    def correct_bar(self, request: Request, body: bytes, piece: str) -> Any:
        return self._answer(*self._pieces.correct_bar(piece, checked(body, BarCorrection)))

    def add_loop(self, request: Request, body: bytes, piece: str) -> Any:
        return self._answer(*self._pieces.add_loop(piece, checked(body, Loop)))

    def remove(self, request: Request, body: bytes, piece: str) -> Any:
        return self._answer(*self._pieces.remove(piece, checked(body, RemovalRequest)))

    def undo(self, request: Request, body: bytes, piece: str, removal: str) -> Any:
        return self._answer(*self._pieces.undo(piece, removal))

    def forget(self, request: Request, body: bytes, piece: str, removal: str) -> Any:
        return self._answer(*self._pieces.forget(piece, removal))

    def repair(self, request: Request, body: bytes, piece: str) -> Any:
        return self._answer(*self._pieces.repair(piece))

    def delete(self, request: Request, body: bytes, piece: str) -> Any:
        self._store.delete(piece)
        self._store.purge_expired()
        return {}

    def undelete(self, request: Request, body: bytes, piece: str) -> Any:
        self._store.undelete(piece)
        return {}

    def purge(self, request: Request, body: bytes, piece: str) -> Any:
        self._store.purge(piece)
        return {}

    def add_file(self, request: Request, body: bytes, piece: str) -> Any:
        name = _file_name(request)
        return self._answer(*self._pieces.add(piece, name, body)) | {"added": Original.of(name, body).id}

    def match(self, request: Request, body: bytes, piece: str) -> Any:
        return {"matched": self._pieces.matches(piece, _file_name(request), body)}

    def remove_file(self, request: Request, body: bytes, piece: str, file: str) -> Any:
        return self._answer(*self._pieces.remove_file(piece, file))

    def image(self, request: Request, body: bytes, piece: str, page: str, sheet: int | None = None) -> Any:
        headers = {"cache-control": "private, max-age=3600"}
        return Response(self._pieces.image(piece, page, sheet), headers=headers, media_type="image/jpeg")

    def cover(self, request: Request, body: bytes, piece: str) -> Any:
        return Response(self._pieces.cover(piece), media_type="image/jpeg")

    def export(self, request: Request, body: bytes, piece: str) -> Any:
        return HTMLResponse(standalone_page(*self._pieces.read(piece)), headers=ATTACHMENT)

    def export_reading(self, request: Request, body: bytes, piece: str, ending: str) -> Any:
        if ending not in READING_TYPES:
            raise NotFoundError(f"the reading is saved as {' or '.join(READING_TYPES)}")
        reading = self._pieces.reading(piece)
        content = (
            reading.to_musicxml().encode(errors="replace") if ending == "musicxml" else Job.of(reading).midi.read()
        )
        return Response(content, media_type=READING_TYPES[ending], headers=ATTACHMENT)

    def performances(self, request: Request, body: bytes, piece: str) -> Any:
        return msgspec.to_builtins({"performances": performances.kept(self._store, piece)})

    def add_performance(self, request: Request, body: bytes, piece: str) -> Any:
        performances.keep(self._store, piece, checked(body, performances.Performance))
        return self.performances(request, body, piece)

    def archive(self, request: Request, body: bytes, piece: str | None = None) -> Any:
        chosen = [piece] if piece else [one.record.id for one in self._store.listed() if not one.is_deleted]
        stream = archives.pack(self._store, chosen, is_personal=not piece or "personal" in request.query_params)
        chunks = iter(lambda: stream.read(CHUNK_BYTES), b"")
        return StreamingResponse(chunks, 200, ATTACHMENT, "application/zip", BackgroundTask(stream.close))

    def unpack(self, request: Request, body: Path) -> Any:
        return {"pieces": archives.unpack(self._store, body, _file_name(request))}

    def track(self, request: Request, body: bytes, piece: str, camera: str) -> Any:
        return self._cameras.update(*self._pieces.for_cameras(piece), camera, body)

    def open_listener(self, request: Request, body: bytes, piece: str) -> Any:
        return {"id": self._listeners.open(lambda: self._pieces.alignment(piece), checked(body, ListenerRequest))}

    def listen(self, request: Request, body: bytes, listener: str) -> Any:
        return msgspec.to_builtins(self._listeners.update(listener, body, request.query_params))

    def close_listener(self, request: Request, body: bytes, listener: str) -> Any:
        self._listeners.close(listener)
        return {}

    def add_recording(self, request: Request, body: Path, piece: str) -> Any:
        name = _file_name(request)
        if not body.stat().st_size:
            raise ScoregazeError(f"{name}: the file is empty")
        added = self._recordings.add(piece, InputFile.of(body, "").named(name))
        return self.piece(request, b"", piece) | {"added": added.id}

    def recording_times(self, request: Request, body: bytes, piece: str, recording: str) -> Any:
        return Response(self._recordings.times(piece, recording), media_type="application/json")

    def recording_sound(self, request: Request, body: bytes, piece: str, recording: str) -> Any:
        return FileResponse(self._recordings.sound(piece, recording), media_type="audio/mp4")

    def _answer(self, record: Record, aligned: AlignedPiece) -> dict[str, Any]:
        def address(page: ShownPage, sheet: int | None) -> str:
            flat = "" if sheet is None else f"/{sheet}"
            return f"/api/pieces/{record.id}/pages/{page.key}{flat}?revision={aligned.revision}"

        return describe(record, aligned, address) | {"library": self._pieces.identify is not None}


def _file_name(request: Request) -> str:
    return request.query_params.get("name", "")[:MAX_NAME_CHARACTERS] or "file"


def _json(value: Any, status: int = 200) -> Response:
    return Response(json.dumps(value, separators=(",", ":")), status, media_type="application/json")


async def _chunks(request: Request, limit_bytes: int) -> AsyncIterator[bytes]:
    too_large, size = HTTPException(413, f"this is over the limit of {limit_bytes // 10**6:,} MB"), 0
    if int(request.headers.get("content-length", 0)) > limit_bytes:
        raise too_large
    async for chunk in request.stream():
        if (size := size + len(chunk)) > limit_bytes:
            raise too_large
        yield chunk


def _respond(handle: Callable[..., Any], request: Request, body: bytes | Path) -> Response:
    answer = handle(request, body, **request.path_params)
    return answer if isinstance(answer, Response) else _json(answer)


def _route(method: str, path: str, handle: Callable[..., Any], limit_bytes: int = MAX_JSON_BYTES) -> Route:
    async def endpoint(request: Request) -> Response:
        body = b"".join([chunk async for chunk in _chunks(request, limit_bytes)])
        return await run_in_threadpool(_respond, handle, request, body)

    return Route(path, endpoint, methods=[method])


def _upload_route(path: str, handle: Callable[..., Any], store: Store) -> Route:
    """For a body that may not fit in memory."""

    async def endpoint(request: Request) -> Response:
        with store.scratch() as body:
            with body.open("wb") as stream:
                async for chunk in _chunks(request, MAX_UPLOAD_BYTES):
                    await run_in_threadpool(stream.write, chunk)
            return await run_in_threadpool(_respond, handle, request, body)

    return Route(path, endpoint, methods=["POST"])


async def _refuse(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return _json({"error": error.detail}, error.status_code)
    if isinstance(error, DamagedError):
        return _json({"error": str(error), "damaged": True}, 400)
    status = 404 if isinstance(error, NotFoundError) else 507 if isinstance(error, StorageError) else 400
    return _json({"error": str(error)}, status)


def application(pieces: Pieces, cameras: Cameras) -> Starlette:
    mimetypes.add_type("text/javascript", ".js")  # the Windows registry may say otherwise, and modules then fail
    handlers = _Handlers(pieces, cameras)
    routes = [
        _route("GET", "/api/pieces", handlers.pieces),
        _route("POST", "/api/pieces", handlers.create),
        _route("POST", "/api/example", handlers.example),
        _route("GET", PIECE, handlers.piece),
        _route("PATCH", PIECE, handlers.patch),
        _route("DELETE", PIECE, handlers.delete),
        _route("POST", "/api/deleted/{piece}/undo", handlers.undelete),
        _route("DELETE", "/api/deleted/{piece}", handlers.purge),
        _route("POST", PIECE + "/repair", handlers.repair),
        _route("POST", PIECE + "/pins", handlers.pin),
        _route("POST", PIECE + "/heads", handlers.correct_head),
        _route("POST", PIECE + "/bars", handlers.correct_bar),
        _route("GET", PIECE + "/performances", handlers.performances),
        _route("POST", PIECE + "/performances", handlers.add_performance),
        _route("GET", PIECE + "/reading.{ending}", handlers.export_reading),
        _route("GET", PIECE + "/archive", handlers.archive),
        _route("GET", "/api/archive", handlers.archive),
        _upload_route("/api/archive", handlers.unpack, pieces.store),
        _route("POST", PIECE + "/loops", handlers.add_loop),
        _route("POST", PIECE + "/removals", handlers.remove),
        _route("POST", PIECE + "/removals/{removal}/undo", handlers.undo),
        _route("DELETE", PIECE + "/removals/{removal}", handlers.forget),
        _route("POST", PIECE + "/match", handlers.match, MAX_FILE_BYTES),
        _route("POST", PIECE + "/files", handlers.add_file, MAX_FILE_BYTES),
        _route("DELETE", PIECE + "/files/{file}", handlers.remove_file),
        _route("GET", PIECE + "/pages/{page}", handlers.image),
        _route("GET", PIECE + "/pages/{page}/{sheet:int}", handlers.image),
        _route("GET", PIECE + "/cover", handlers.cover),
        _route("GET", PIECE + "/export", handlers.export),
        _route("POST", PIECE + "/cameras/{camera}", handlers.track, MAX_FRAME_BYTES),
        _route("POST", PIECE + "/listeners", handlers.open_listener, MAX_FRAME_BYTES),
        _route("POST", "/api/listeners/{listener}", handlers.listen),
        _route("DELETE", "/api/listeners/{listener}", handlers.close_listener),
        _upload_route(PIECE + "/recordings", handlers.add_recording, pieces.store),
        _route("GET", PIECE + "/recordings/{recording}", handlers.recording_times),
        _route("GET", PIECE + "/recordings/{recording}/sound", handlers.recording_sound),
        Mount("/", StaticFiles(directory=STATIC, html=True)),
    ]
    refused = (ScoregazeError, HTTPException, ClientDisconnect)
    return Starlette(routes=routes, exception_handlers=dict.fromkeys(refused, _refuse))
