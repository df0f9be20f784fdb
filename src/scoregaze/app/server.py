"""Listens: on loopback for this machine, and if asked, over HTTPS with a token for other devices."""

import contextlib
import errno
import secrets
import socket
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import uvicorn
from starlette.types import ASGIApp

from scoregaze.app.cameras import Cameras
from scoregaze.app.guard import Guard
from scoregaze.app.pieces import Pieces
from scoregaze.app.routes import application
from scoregaze.errors import ScoregazeError

LOOPBACK = "127.0.0.1"
USUAL_PORT = 8440  # the browser keeps settings and permissions by port, so it pays to stay on one
SHUTDOWN_SEC = 2


@dataclass(frozen=True)
class Addresses:
    local: str
    lan: str | None  # with the token


@contextlib.contextmanager
def serving(pieces: Pieces, port: int | None = None, lan_address: str | None = None) -> Iterator[Addresses]:
    """Serves in the background until the block ends. With no port given, any will do if the usual one is taken."""
    with contextlib.ExitStack() as stack:
        app = application(pieces, stack.enter_context(contextlib.closing(Cameras())))
        listener = stack.enter_context(_listen(LOOPBACK, USUAL_PORT if port is None else port, port is None))
        port = listener.getsockname()[1]
        origins = [f"http://{host}:{port}".removesuffix(":80") for host in (LOOPBACK, "localhost")]
        stack.enter_context(_running(Guard(app, origins), listener))
        lan = None
        if lan_address:
            from scoregaze.app.lan import certificate

            listener = stack.enter_context(_listen(lan_address, port, or_any=True))
            origin = f"https://{lan_address}:{listener.getsockname()[1]}".removesuffix(":443")
            token = secrets.token_urlsafe(16)
            pem = certificate(pieces.store.folder, lan_address)
            stack.enter_context(_running(Guard(app, [origin], token), listener, pem))
            lan = f"{origin}/?token={token}"
        yield Addresses(origins[0] + "/", lan)


def _listen(address: str, port: int, or_any: bool) -> socket.socket:
    try:
        listener = socket.create_server((address, port))
    except OSError as error:
        if or_any and error.errno == errno.EADDRINUSE:
            return _listen(address, 0, or_any=False)
        cause = "the port is in use" if error.errno == errno.EADDRINUSE else str(error.strerror).partition(" (")[0]
        raise ScoregazeError(f"{address}:{port}: cannot listen there ({cause})") from error
    # Otherwise an answer's body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


@contextlib.contextmanager
def _running(app: ASGIApp, listener: socket.socket, pem: Path | None = None) -> Iterator[None]:
    server = uvicorn.Server(
        uvicorn.Config(
            app,
            lifespan="off",
            ws="none",
            log_level="error",
            proxy_headers=False,
            ssl_certfile=pem,
            timeout_graceful_shutdown=SHUTDOWN_SEC,
        )
    )
    thread = threading.Thread(target=server.run, args=([listener],), name="scoregaze-server", daemon=True)
    thread.start()
    try:
        yield
    finally:
        server.should_exit = True
        thread.join()
