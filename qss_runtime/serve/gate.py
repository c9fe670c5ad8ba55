"""What stands before every route: who may call, how much they may send, and how many may wait."""

import json
from hmac import compare_digest
from urllib.parse import urlsplit

import anyio
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from qss_runtime.serve.failures import as_http
from qss_runtime.serve.metrics import Metrics
from qss_runtime.serve.settings import Settings, is_loopback

_PUBLIC = {"/", "/healthz", "/openapi.json"}
_HEADERS = [
    (b"cache-control", b"no-store"),
    (b"x-content-type-options", b"nosniff"),
    (b"content-security-policy", b"frame-ancestors 'none'"),
]
_CLIENT_LEFT = 499
_DRAIN_SECONDS = 5


class Gate:
    """ASGI middleware. A request takes its place before its body is read, which is what bounds memory."""

    def __init__(self, app: ASGIApp, *, settings: Settings, places: int, metrics: Metrics) -> None:
        self._app = app
        self._settings = settings
        self._free = places
        self._metrics = metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        status = _CLIENT_LEFT
        arriving = scope["method"] == "POST"

        async def listen() -> Message:
            nonlocal arriving
            message = await receive()
            arriving = message.get("more_body", False)
            return message

        async def respond(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        try:
            self._check_caller(scope["path"], Headers(scope=scope))
            if scope["method"] == "POST":
                await self._admit(scope, listen, respond)
            else:
                await self._app(scope, receive, respond)
        except ClientDisconnect:
            pass
        except HTTPException as refusal:
            await _refuse(refusal, respond)
            # Closing a connection on a body that is still arriving would reset it, and lose the answer.
            with anyio.move_on_after(_DRAIN_SECONDS):
                while arriving:
                    await listen()
            await send({"type": "http.response.body"})
        finally:
            self._metrics.requests.labels(getattr(scope.get("route"), "path", "none"), status).inc()

    def _check_caller(self, path: str, headers: Headers) -> None:
        host, origin, token = headers.get("host", ""), headers.get("origin"), self._settings.token
        try:
            local = is_loopback(urlsplit(f"//{host}").hostname or "")
            # Behind a proxy that rewrites Host, the browser's own word settles it.
            own = (
                origin is None
                or urlsplit(origin).netloc == host
                or headers.get("sec-fetch-site") == "same-origin"
            )
        except ValueError:
            raise HTTPException(400, "the Host or Origin header is malformed") from None
        if not own:
            raise HTTPException(403, "a page from another origin cannot use this service")
        if token is None and not local:
            raise HTTPException(403, "without a token this service answers only as localhost or 127.0.0.1")
        if token is not None and path not in _PUBLIC:
            scheme, _, given = headers.get("authorization", "").partition(" ")
            if scheme.lower() != "bearer" or not compare_digest(given.strip().encode(), token.encode()):
                raise HTTPException(401, "send Authorization: Bearer TOKEN", {"WWW-Authenticate": "Bearer"})

    async def _admit(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        self._check_size(int(request.headers.get("content-length", 0)))
        if not self._free:
            raise HTTPException(429, "the server is busy: try again shortly", {"Retry-After": "5"})
        self._free -= 1
        try:
            await self._run_while_connected(scope, await self._read(request), receive, send)
        finally:
            self._free += 1

    def _check_size(self, size: int) -> None:
        if size > self._settings.max_body:
            raise HTTPException(413, f"a request can have at most {self._settings.max_body / 2**20:g} MiB")

    async def _read(self, request: Request) -> bytes:
        body = bytearray()
        with anyio.move_on_after(self._settings.upload_limit):
            async for chunk in request.stream():
                body += chunk
                self._check_size(len(body))
            return bytes(body)
        raise HTTPException(408, f"the request took more than {self._settings.upload_limit:g} s to arrive")

    async def _run_while_connected(self, scope: Scope, body: bytes, receive: Receive, send: Send) -> None:
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def replay() -> Message:
            if not unread:
                await anyio.sleep_forever()
            return unread.pop()

        async def cancel_on_disconnect() -> None:
            await receive()  # after the body, it can only be the disconnection
            tasks.cancel_scope.cancel()

        failure = None
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(cancel_on_disconnect)
            try:
                await self._app(scope, replay, send)
            except Exception as error:  # noqa: BLE001  the server would log its message
                failure = as_http(error)
            tasks.cancel_scope.cancel()
        if failure:
            raise failure


async def _refuse(refusal: HTTPException, send: Send) -> None:
    """Send the whole answer, but leave the connection open."""
    body = json.dumps({"detail": refusal.detail}).encode()
    headers = Headers(
        {"content-type": "application/json", "content-length": str(len(body)), **(refusal.headers or {})}
    )
    await send({"type": "http.response.start", "status": refusal.status_code, "headers": headers.raw})
    await send({"type": "http.response.body", "body": body, "more_body": True})
