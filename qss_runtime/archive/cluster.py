"""Joining a Ray cluster, or starting one that stays on this machine."""

import logging
import os
import secrets
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch
from urllib.parse import urlsplit

from qss_runtime.errors import ModelError, UsageError

LOCAL = "local"


@contextmanager
def connected(address: str) -> Iterator[None]:
    """Ray reads its settings on import, so call this before anything imports it."""
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    os.environ["RAY_ENABLE_UV_RUN_RUNTIME_ENV"] = (
        "0"  # it would upload the working folder, transcripts and all
    )
    if address == LOCAL:
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # on every system: listen on loopback only
        os.environ["RAY_AUTH_MODE"] = "token"
        os.environ["RAY_AUTH_TOKEN"] = secrets.token_hex(32)
    elif address != "auto":
        _check_reachable(address)

    import ray

    quiet: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}
    try:
        if address == LOCAL:
            # Even with the dashboard and usage reporting off, this process asks cloud metadata addresses
            # which cloud it is in. Ray has no setting against that, and actors do not need the process.
            with patch("ray._private.node.Node.start_api_server"):
                ray.init(LOCAL, include_dashboard=False, object_store_memory=2**29, **quiet)
        else:
            ray.init(address, **quiet)
    except (ConnectionError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
        raise ModelError(f"cannot use the Ray cluster at {address}: {error}") from error
    try:
        yield
    finally:
        ray.shutdown()


def _check_reachable(address: str) -> None:
    """Ray itself would keep trying for many minutes."""
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
        if not parts.hostname or not parts.port:
            raise ValueError(address)
    except ValueError:
        raise UsageError(f"--ray takes HOST:PORT, auto or {LOCAL}, not {address!r}") from None
    try:
        socket.create_connection((parts.hostname, parts.port), timeout=10).close()
    except (OSError, UnicodeError) as error:
        raise ModelError(f"no Ray cluster answers at {address}: start one, or use --ray {LOCAL}") from error
