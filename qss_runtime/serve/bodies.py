"""Parsing a JSON body, after a cheap check that parsing it will be cheap too."""

import json
from collections.abc import Callable, Coroutine
from typing import Any

import anyio
from fastapi import HTTPException, Request, Response
from fastapi.routing import APIRoute

_MAX_VALUES = 10_000


class BoundedRoute(APIRoute):
    """FastAPI would parse any JSON on the event loop, where millions of small values take seconds."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_bounded(request: Request) -> Response:
            return await handle(_BoundedRequest(request.scope, request.receive))

        return handle_bounded


class _BoundedRequest(Request):
    async def json(self) -> Any:
        return await anyio.to_thread.run_sync(_parse, await self.body())


def _parse(body: bytes) -> Any:
    text = body.decode(json.detect_encoding(body))
    if _has_too_many_values(text):
        raise HTTPException(
            422, f'the body has over {_MAX_VALUES:,} JSON values: send the transcript as one string in "text"'
        )
    return json.loads(text)


def _has_too_many_values(text: str) -> bool:
    """Marks inside strings do not count, since a transcript may itself be JSON."""
    pieces = text.replace("\\\\", "").replace('\\"', "").split('"', 2 * _MAX_VALUES)
    between_strings = "".join(pieces[::2])
    return sum(map(between_strings.count, ",[{")) > _MAX_VALUES
