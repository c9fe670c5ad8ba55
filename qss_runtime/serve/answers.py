"""A job's updates as an HTTP answer: whole, as JSON lines, or as pieces of the page."""

from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import aclosing
from dataclasses import asdict

from fastapi.responses import Response, StreamingResponse

from qss_runtime.render.escape import json_line
from qss_runtime.render.html import Parts
from qss_runtime.request import Progress
from qss_runtime.results import Pair, Result
from qss_runtime.serve.failures import as_http
from qss_runtime.serve.jobs import Update

JSON_LINES = "application/x-ndjson"
Event = dict[str, object]


def json_response(value: object, status: int = 200) -> Response:
    return Response(json_line(value), status, media_type="application/json")


async def whole(updates: AsyncGenerator[Update, None]) -> Response:
    [result] = [update async for update in updates if isinstance(update, Result)]
    return json_response(result.to_dict())


def streamed(
    updates: AsyncGenerator[Update, None], describe: Callable[[Update], Event], opening: Sequence[Event] = ()
) -> Response:
    async def lines() -> AsyncGenerator[str, None]:
        for event in opening:
            yield json_line(event)
        try:
            async with aclosing(updates):
                async for update in updates:
                    yield json_line(describe(update))
        except Exception as error:  # noqa: BLE001  the status has gone, so the last line carries it
            failure = as_http(error)
            yield json_line({"event": "error", "status": failure.status_code, "detail": failure.detail})

    return StreamingResponse(lines(), media_type=JSON_LINES, headers={"x-accel-buffering": "no"})


def api_event(update: Update) -> Event:
    if isinstance(update, Progress):
        return {"event": "progress", **asdict(update)}
    if isinstance(update, Pair):
        return {"event": "pair", "pair": asdict(update)}
    return {"event": "result", "result": update.to_dict()}


def page_event(parts: Parts, update: Update) -> Event:
    if isinstance(update, Progress):
        return api_event(update)
    if isinstance(update, Pair):
        return {"event": "pair", "html": parts.pair(update)}
    return {"event": "result", "html": parts.notes(update.notes)}
