"""The routes."""

from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from functools import partial
from importlib.metadata import version
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import anyio
from fastapi import APIRouter, Depends, FastAPI, Form
from fastapi import Request as HttpRequest
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, Response
from fastapi.security import HTTPBearer
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.formparsers import MultiPartParser

from qss_runtime import align
from qss_runtime.errors import UsageError
from qss_runtime.read import check_summarisable, read_stream, read_text
from qss_runtime.render import html
from qss_runtime.request import Request
from qss_runtime.serve import answers
from qss_runtime.serve.bodies import BoundedRoute
from qss_runtime.serve.gate import Gate
from qss_runtime.serve.jobs import Jobs
from qss_runtime.serve.metrics import Metrics
from qss_runtime.serve.schemas import ALIGN_BODY, Answer, Ask, Health, Problem, Suggest, Upload
from qss_runtime.serve.settings import Settings
from qss_runtime.turns import Turn

if TYPE_CHECKING:
    from qss_runtime.summarizer import Summarizer

Value = TypeVar("Value")
UploadForm = Annotated[Upload, Form(media_type="multipart/form-data")]

_REFUSALS = {
    400: "The body cannot be parsed",
    401: "The token is missing or wrong",
    403: "Another origin, or an unknown host name",
    408: "The body arrived too slowly",
    413: "The body is too large",
    422: "The document or a field cannot be used",
    429: "The queue is full",
    504: "The job passed its time limit",
}
_ANSWER: dict[int | str, dict[str, Any]] = {200: {"model": Answer, "content": {answers.JSON_LINES: {}}}}


def create_app(summarizer: "Summarizer", settings: Settings) -> FastAPI:
    """The service, around a model that is ready."""
    MultiPartParser.spool_max_size = 0  # never: by default a large upload is copied to the disk
    metrics = Metrics()
    service = _Service(Jobs(summarizer, time_limit=settings.time_limit, metrics=metrics), settings)
    page = html.app()

    app = FastAPI(
        title="QSS",
        summary="Suggested questions, short answers and their evidence for meeting transcripts",
        version=version("qss"),
        lifespan=service.lifespan,
        # The documentation pages load scripts from the network, and the telemetry records rejected input.
        docs_url=None,
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        exception_handlers={RequestValidationError: _invalid},
    )
    app.add_middleware(
        Gate, settings=settings, places=settings.queue + summarizer.batch_size, metrics=metrics
    )

    @app.get("/", include_in_schema=False)
    async def index() -> Response:
        return HTMLResponse(page)

    @app.get("/healthz")
    async def health() -> Health:
        """Answers once the model is ready, also while it works."""
        return Health(status="ok", model=summarizer.model_name, device=summarizer.device)

    @app.get("/metrics", include_in_schema=False)
    async def prometheus() -> Response:
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)

    api = APIRouter(
        route_class=BoundedRoute,
        responses={status: {"model": Problem, "description": cause} for status, cause in _REFUSALS.items()},
        dependencies=[Depends(HTTPBearer())] if settings.token else [],  # for OpenAPI: the gate checks it
    )
    api.post("/v1/suggest", responses=_ANSWER)(service.suggest)
    api.post("/v1/ask", responses=_ANSWER)(service.ask)
    api.post("/v1/upload", responses=_ANSWER)(service.upload)
    api.post("/v1/align", response_model=list[dict[str, Any]], openapi_extra=ALIGN_BODY)(service.align)
    api.post("/page", include_in_schema=False)(service.page)
    app.include_router(api)
    return app


class _Service:
    def __init__(self, jobs: Jobs, settings: Settings) -> None:
        self._jobs = jobs
        self._options = settings.options
        self._readers = anyio.CapacityLimiter(2)
        self._aligner = anyio.CapacityLimiter(1)

    @asynccontextmanager
    async def lifespan(self, _app: FastAPI) -> AsyncIterator[None]:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self._jobs.work)
            yield
            tasks.cancel_scope.cancel()

    async def suggest(self, body: Suggest) -> Response:
        """Suggest questions, and answer each."""
        turns = await self._read(partial(read_text, body.text))
        request = Request(turns, k=body.k, overview=body.overview, options=self._options, source=body.source)
        return await self._answer(request, stream=body.stream)

    async def ask(self, body: Ask) -> Response:
        """Answer your own questions, one pair for each. `summary` is null for one that is not discussed."""
        turns = await self._read(partial(read_text, body.text))
        request = Request(
            turns,
            questions=tuple(body.questions),
            overview=body.overview,
            options=self._options,
            source=body.source,
        )
        return await self._answer(request, stream=body.stream)

    async def upload(self, form: UploadForm) -> Response:
        """Suggest questions for a file or, with `questions`, answer those."""
        request, _ = await self._uploaded(form)
        return await self._answer(request, stream=form.stream)

    async def align(self, request: HttpRequest, ignore_count: bool = False) -> Response:
        """Pair batched questions with their answers: the rows of the minutes, with `QAID` filled in."""
        if request.headers.get("content-type", "").lower().startswith("multipart/"):
            raise UsageError("send the minutes as the body itself, not in a form")
        minutes = await request.body()

        def aligned() -> str:
            return align.render(align.align(minutes, use_count=not ignore_count), "json")

        rows = await anyio.to_thread.run_sync(aligned, limiter=self._aligner)
        return Response(rows.encode(errors="replace"), media_type="application/json")

    async def page(self, form: UploadForm) -> Response:
        request, turns = await self._uploaded(form)
        parts = html.Parts(request.source, turns)
        opening: list[answers.Event] = []
        if not request.questions:
            opening.append({"event": "document", "html": await self._in_thread(parts.document)})
        updates = self._jobs.updates(request, streaming=True)
        return answers.streamed(updates, partial(answers.page_event, parts), opening)

    async def _uploaded(self, form: Upload) -> tuple[Request, Sequence[Turn]]:
        if form.k and form.questions:
            raise UsageError("there is one pair for each question: leave out k")
        turns = await self._read(partial(read_stream, form.file.file))
        request = Request(
            turns,
            k=form.k,
            questions=tuple(form.questions),
            overview=form.overview,
            options=self._options,
            source=form.file.filename,
        )
        return request, turns

    async def _read(self, read: Callable[[], Sequence[Turn]]) -> Sequence[Turn]:
        """Before the queue, so that a document that cannot be used is refused at once."""
        turns = await self._in_thread(read)
        await self._in_thread(partial(check_summarisable, turns))
        return turns

    async def _in_thread(self, work: Callable[[], Value]) -> Value:
        return await anyio.to_thread.run_sync(work, limiter=self._readers)

    async def _answer(self, request: Request, *, stream: bool) -> Response:
        updates = self._jobs.updates(request, streaming=stream)
        return answers.streamed(updates, answers.api_event) if stream else await answers.whole(updates)


async def _invalid(_request: HttpRequest, error: RequestValidationError) -> Response:
    """FastAPI's own answer would send the whole transcript back."""
    causes = [
        f"{'.'.join(map(str, fault['loc'][1:])) or 'body'}: {fault['msg']}" for fault in error.errors()[:5]
    ]
    if isinstance(error.body, bytes):
        causes = ["send JSON, with the header Content-Type: application/json"]
    elif error.errors()[0]["type"] == "json_invalid":
        causes = [f"the body is not JSON: {error.errors()[0]['ctx']['error']}"]
    return answers.json_response({"detail": "; ".join(causes)}, 422)
