"""`qss-serve`."""

import re
from pathlib import Path
from typing import Any

import click

from qss_runtime.command import (
    SETTINGS,
    method_options,
    model_options,
    reporting_errors,
    require_extra,
    say,
    stopping_at_once,
)
from qss_runtime.errors import UsageError
from qss_runtime.request import Device, Options
from qss_runtime.serve.settings import Settings, is_loopback

_DEFAULT = Settings()
_TOKEN = re.compile(r"[!-~]{16,}")


@click.command(context_settings={**SETTINGS, "show_default": True})
@click.option("--host", default="127.0.0.1", help="Any address but loopback needs a token.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, metavar="N", help="0 takes a free one.")
@click.option(
    "--token", envvar="QSS_TOKEN", show_envvar=True, help="What clients must send as a bearer token."
)
@click.option(
    "--queue",
    type=click.IntRange(0),
    default=_DEFAULT.queue,
    metavar="N",
    help="Requests that may wait. Any more get 429.",
)
@click.option(
    "--max-body",
    type=click.IntRange(1),
    default=_DEFAULT.max_body >> 20,
    metavar="MIB",
    help="The largest request. A larger one gets 413.",
)
@click.option(
    "--time-limit",
    type=click.IntRange(1),
    default=_DEFAULT.time_limit,
    metavar="SECONDS",
    help="How long a job may run.",
)
@model_options
@method_options
@click.version_option(package_name="qss")
def main(
    *,
    host: str,
    port: int,
    token: str | None,
    queue: int,
    max_body: int,
    time_limit: int,
    model: Path | None,
    device: Device,
    threads: int | None,
    **method: Any,
) -> None:
    """Serve the web page and the HTTP API."""
    with reporting_errors():
        if token is None and not is_loopback(host):
            raise UsageError(
                f"other machines can reach '{host}', so it needs a token: set QSS_TOKEN or --token"
            )
        if token is not None and not _TOKEN.fullmatch(token):
            raise UsageError(
                "a token needs at least 16 ASCII characters and no spaces: try openssl rand -hex 16"
            )
        settings = Settings(
            options=Options(**method),
            token=token,
            max_body=max_body << 20,
            queue=queue,
            time_limit=time_limit,
        )
        from qss_runtime.archive.job import ModelChoice

        with require_extra("serve"):
            from qss_runtime.serve import server
            from qss_runtime.serve.app import create_app

        with server.listen(host, port) as listener:
            with stopping_at_once():
                summarizer = ModelChoice(model=model, device=device, threads=threads).open(progress=True)
                summarizer.load()
            app = create_app(summarizer, settings)
            say(f"Serving {summarizer.model_name} on {summarizer.device} at {server.url(listener)}")
            server.serve(app, listener)
