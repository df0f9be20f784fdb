"""Lets in only requests that come from our own page, or that hold the token."""

import secrets
from collections.abc import Collection

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

COOKIE = "__Host-scoregaze"
EXPIRED_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>scoregaze</title>
<h1>This link has expired</h1>
<p>A link lasts until scoregaze is stopped. On the computer, run <code>scoregaze serve --lan</code> and scan the QR code
that it shows. Your pieces are still there.</p>
</html>
"""
HEADERS = {
    "content-security-policy": "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "cache-control": "no-cache",
}


class Guard:
    """Checking Host stops DNS rebinding. Checking Origin stops other sites in the user's browser."""

    def __init__(self, app: ASGIApp, origins: Collection[str], token: str | None = None) -> None:
        self._app, self._origins, self._token = app, origins, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        await (self._turn_away(Request(scope)) or self._app)(scope, receive, send_with_headers)

    def _turn_away(self, request: Request) -> Response | None:
        origin = f"{request.scope['scheme']}://{request.headers.get('host')}"
        if origin not in self._origins:
            return _refusal("this server does not answer to that host name")
        is_foreign = request.headers.get("sec-fetch-site") in ("cross-site", "same-site")
        if request.headers.get("origin", origin) != origin or (is_foreign and request.scope["path"] != "/"):
            return _refusal("requests from other sites are refused")
        if self._token is None:
            return None
        if request.scope["path"] == "/" and self._is_token(request.query_params.get("token")):
            # The token moves to a cookie, out of the address bar.
            welcome = RedirectResponse("/", 303)
            welcome.set_cookie(COOKIE, self._token, secure=True, httponly=True)
            return welcome
        bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
        if self._is_token(bearer) or self._is_token(request.cookies.get(COOKIE)):
            return None
        if "text/html" in request.headers.get("accept", ""):
            return HTMLResponse(EXPIRED_PAGE, 401)
        return _refusal("this link has expired: scan the QR code that `scoregaze serve --lan` shows", 401)

    def _is_token(self, given: str | None) -> bool:
        return bool(given and self._token and secrets.compare_digest(given.encode(), self._token.encode()))


def _refusal(why: str, status: int = 403) -> Response:
    return JSONResponse({"error": why}, status)
