"""The HTTP interface. Every handler runs in a worker thread, so a slow request holds up no other."""

import json
import mimetypes
from collections.abc import Callable
from typing import Any

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from scoregaze.app.edits import MAX_NAME_CHARACTERS
from scoregaze.app.live import Cameras
from scoregaze.app.shelf import Shelf, describe
from scoregaze.app.standalone import STATIC, standalone_page
from scoregaze.app.store import NotFoundError
from scoregaze.app.view import ShownPage
from scoregaze.errors import ScoregazeError

MAX_FILE_BYTES = 200_000_000
MAX_FRAME_BYTES = 8_000_000
MAX_JSON_BYTES = 2_000_000
PIECE = "/api/pieces/{piece}"


class _Handlers:
    """Each takes the request, its body and the parts of its path, and returns a response or what to send as JSON."""

    def __init__(self, shelf: Shelf, cameras: Cameras) -> None:
        self._shelf, self._cameras = shelf, cameras

    def pieces(self, request: Request, body: bytes) -> Any:
        listed = [
            {"id": one.id, "title": one.title, "changed": one.changed, "pictures": len(one.pictures)}
            for one in self._shelf.store.records()
            if one.originals
        ]
        return {"pieces": listed, "library": self._shelf.identify is not None}

    def create(self, request: Request, body: bytes) -> Any:
        return self.piece(request, body, self._shelf.store.create().id)

    def example(self, request: Request, body: bytes) -> Any:
        return self.piece(request, body, self._shelf.open_example())

    def piece(self, request: Request, body: bytes, piece: str) -> Any:
        record, reading = self._shelf.read(piece)

        def address(page: ShownPage, leaf: int | None) -> str:
            flat = "" if leaf is None else f"/{leaf}"
            return f"/api/pieces/{piece}/pages/{page.key}{flat}?revision={reading.revision}"

        return describe(record, reading, address) | {"library": self._shelf.identify is not None}

    def change(self, request: Request, body: bytes, piece: str) -> Any:
        try:
            changes = json.loads(body)
        except (ValueError, RecursionError) as error:
            raise ScoregazeError("the request is not JSON") from error
        self._shelf.change(piece, changes)
        return self.piece(request, body, piece)

    def delete(self, request: Request, body: bytes, piece: str) -> Any:
        self._shelf.delete(piece)
        return {}

    def add(self, request: Request, body: bytes, piece: str) -> Any:
        added = self._shelf.add(piece, request.query_params.get("name", "")[:MAX_NAME_CHARACTERS] or "file", body)
        return self.piece(request, body, piece) | {"added": added.id}

    def remove(self, request: Request, body: bytes, piece: str, file: str) -> Any:
        self._shelf.remove(piece, file)
        return self.piece(request, body, piece)

    def image(self, request: Request, body: bytes, piece: str, page: str, leaf: int | None = None) -> Any:
        headers = {"cache-control": "private, max-age=3600"}
        return Response(self._shelf.image(piece, page, leaf), headers=headers, media_type="image/jpeg")

    def cover(self, request: Request, body: bytes, piece: str) -> Any:
        return Response(self._shelf.cover(piece), media_type="image/jpeg")

    def export(self, request: Request, body: bytes, piece: str) -> Any:
        return HTMLResponse(standalone_page(*self._shelf.read(piece)), headers={"content-disposition": "attachment"})

    def track(self, request: Request, body: bytes, piece: str, camera: str) -> Any:
        return self._cameras.update(self._shelf.midi_path(piece), camera, body)


def _json(value: Any, status: int = 200) -> Response:
    return Response(json.dumps(value, separators=(",", ":")), status, media_type="application/json")


async def _body(request: Request, limit_bytes: int) -> bytes:
    too_large = HTTPException(413, f"this is over the limit of {limit_bytes // 10**6} MB")
    if int(request.headers.get("content-length", 0)) > limit_bytes:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limit_bytes:
            raise too_large
    return bytes(body)


def _route(method: str, path: str, handle: Callable[..., Any], limit_bytes: int = MAX_JSON_BYTES) -> Route:
    def respond(request: Request, body: bytes) -> Response:
        answer = handle(request, body, **request.path_params)
        return answer if isinstance(answer, Response) else _json(answer)

    async def endpoint(request: Request) -> Response:
        return await run_in_threadpool(respond, request, await _body(request, limit_bytes))

    return Route(path, endpoint, methods=[method])


async def _refuse(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return _json({"error": error.detail}, error.status_code)
    return _json({"error": str(error)}, 404 if isinstance(error, NotFoundError) else 400)


def application(shelf: Shelf, cameras: Cameras) -> Starlette:
    mimetypes.add_type("text/javascript", ".js")  # the Windows registry may say otherwise, and modules then fail
    handlers = _Handlers(shelf, cameras)
    routes = [
        _route("GET", "/api/pieces", handlers.pieces),
        _route("POST", "/api/pieces", handlers.create),
        _route("POST", "/api/example", handlers.example),
        _route("GET", PIECE, handlers.piece),
        _route("PATCH", PIECE, handlers.change),
        _route("DELETE", PIECE, handlers.delete),
        _route("POST", PIECE + "/files", handlers.add, MAX_FILE_BYTES),
        _route("DELETE", PIECE + "/files/{file}", handlers.remove),
        _route("GET", PIECE + "/pages/{page}", handlers.image),
        _route("GET", PIECE + "/pages/{page}/{leaf:int}", handlers.image),
        _route("GET", PIECE + "/cover", handlers.cover),
        _route("GET", PIECE + "/export", handlers.export),
        _route("POST", PIECE + "/cameras/{camera}", handlers.track, MAX_FRAME_BYTES),
        Mount("/", StaticFiles(directory=STATIC, html=True)),
    ]
    refused = (ScoregazeError, HTTPException, ClientDisconnect)
    return Starlette(routes=routes, exception_handlers=dict.fromkeys(refused, _refuse))
